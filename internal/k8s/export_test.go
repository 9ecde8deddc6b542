package k8s

var RestConfig = restConfig
