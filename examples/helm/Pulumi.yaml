name: helm
runtime: go
