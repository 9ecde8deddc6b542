name: loadbalancer
runtime: go
