// Package cluster tests the library with the real Pulumi CLI, the real Kubernetes
// provider and a real API server. Run it with make test-cluster, which gets them.
package cluster
