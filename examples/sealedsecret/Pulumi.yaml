name: sealedsecret
runtime: go
