password: from-the-chart
level: info
flags: [from-the-chart]
