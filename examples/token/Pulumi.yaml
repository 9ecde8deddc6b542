name: token
runtime: go
