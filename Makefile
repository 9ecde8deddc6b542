# Debug information and optimising the generated Kubernetes SDK cost minutes of
# a cold build, and no test needs either.
export GOFLAGS += -gcflags=all=-dwarf=false '-gcflags=github.com/pulumi/pulumi-kubernetes/sdk/...=-N -l -dwarf=false'

TOOLS := $(CURDIR)/.tools
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(PATH):$(TOOLS)/bin:$(TOOLS)/conda/bin

.PHONY: tools old-cli
tools:
	@internal/e2e/tools/install.sh $(TOOLS) etcd kube-apiserver kube-controller-manager kubectl pulumi pulumi-resource-kubernetes
old-cli:
	@internal/e2e/tools/install.sh $(TOOLS) old-cli
