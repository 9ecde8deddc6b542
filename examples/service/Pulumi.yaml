name: service
runtime: go
