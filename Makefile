# Debug information and optimising the generated Kubernetes SDK cost minutes of
# a cold build, and no test needs either.
export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false '-gcflags=github.com/pulumi/pulumi-kubernetes/sdk/...=-N -l -dwarf=false'

TOOLS := $(CURDIR)/.tools
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(PATH):$(TOOLS)/bin:$(TOOLS)/conda/bin

INSTALL := internal/e2e/tools/install.sh $(TOOLS)
INSTALL_FOR_LANGUAGES := internal/e2e/languages/install.sh $(TOOLS)
E2E := go -C internal/e2e
MODULES := . internal/e2e examples
TOOL_MODULES := internal/e2e/tools/provider internal/e2e/tools/bridge internal/e2e/tools/controllers

# The newest versions that CI tests. The go.mod files have the oldest.
NEWEST_SDK ?= v3.283.0
NEWEST_CLIENT_GO ?= v0.37.4

# make dist builds the plugin as this version, for these platforms.
VERSION ?= $(shell git describe --tags --exact-match 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

# TESTFLAGS go to go test. PROGRAMS is the size of make random, and SEED is its first seed.
TESTFLAGS ?=
PROGRAMS ?= 10000
SEED ?= 70001

.PHONY: demo test test-cluster test-all test-old-cli test-plugin build-newest test-newest try-latest bench random health fuzz lint
.PHONY: dist test-languages lint-languages tools fetched-tools built-tools linter

demo:
	@echo "The first compile of Pulumi's engine takes a few minutes."
	@$(E2E) run ./demo

test:
	go test $(TESTFLAGS) ./...
	$(E2E) test -timeout 30m $(TESTFLAGS) ./engine ./random ./life

test-cluster: tools
	go -C examples test $(TESTFLAGS) ./helm
	$(E2E) test -count 1 -timeout 45m -parallel 4 $(TESTFLAGS) ./manual ./cluster

test-all: test test-cluster
	$(E2E) test -count 1 -timeout 0 -parallel 4 -run 'TestLife$$' $(TESTFLAGS) ./cluster -life.all

lint-languages: fetched-tools
	readafter-python -m ruff check --no-cache examples/python internal/e2e/languages/python
	NODE_PATH=$(TOOLS)/node/node_modules $(TOOLS)/node/node_modules/.bin/eslint -c internal/e2e/languages/typescript/eslint.config.cjs \
		examples/typescript/*.ts internal/e2e/languages/typescript/*.ts

test-languages: tools lint-languages
	$(E2E) test -count 1 -timeout 0 -parallel 4 -run 'Language|Node|YAML|Inline|InPython|InstallingThePlugin|CSharp' $(TESTFLAGS) ./cluster -languages.all

dist:
	GOFLAGS=-trimpath cmd/pulumi-resource-readafter/dist.sh dist "$(VERSION)" $(PLATFORMS)

test-old-cli: tools
	@$(INSTALL) old-cli
	PATH="$(TOOLS)/old/bin:$$PATH" $(E2E) test -count 1 -timeout 30m -parallel 4 -run TestCore $(TESTFLAGS) ./cluster

test-plugin: tools
	$(E2E) test -count 1 -timeout 45m -tags plugin -run TestThePlugin $(TESTFLAGS) ./cluster

# This compiles what test-newest needs, and links and runs nothing. The analyzer imports neither the SDK nor client-go.
build-newest:
	internal/e2e/tools/modfile.sh . $(TOOLS)/newest/library.mod $(NEWEST_SDK) $(NEWEST_CLIENT_GO)
	go list -modfile=$(TOOLS)/newest/library.mod -export -test $$(go list ./... | grep -v vet) >/dev/null
	internal/e2e/tools/modfile.sh examples $(TOOLS)/newest/examples.mod $(NEWEST_SDK) $(NEWEST_CLIENT_GO)
	go -C examples list -modfile=$(TOOLS)/newest/examples.mod -export ./... >/dev/null

test-newest: tools build-newest
	GOFLAGS="$$GOFLAGS -modfile=$(TOOLS)/newest/library.mod" go test $(TESTFLAGS) $$(go list ./... | grep -v vet)
	$(E2E) test -count 1 -timeout 30m -parallel 4 -run TestCore $(TESTFLAGS) ./cluster -examples-modfile $(TOOLS)/newest/examples.mod

try-latest:
	$(MAKE) test-newest NEWEST_SDK=latest NEWEST_CLIENT_GO=latest

bench: tools
	go test -run '^$$' -bench 'Apply|All|Union' -benchtime 101x ./output
	go test -run '^$$' -bench Pulumix -benchtime 1x ./output
	go test -run '^$$' -bench 'Expand|Child' -benchtime 101x ./output/ref ./read/kube
	go test -run '^$$' -bench Refusal -benchtime 3x ./output/ref
	$(E2E) test -run '^$$' -bench 'Get$$' -benchtime 101x ./engine
	$(E2E) test -run '^$$' -bench ManyReads -benchtime 15x ./engine
	$(E2E) test -run '^$$' -timeout 0 -bench 'Node|PreviewOf|UpOf|Ready|Analyzer' -benchtime 5x ./cluster
	$(E2E) test -run '^$$' -timeout 0 -bench TenTimes -benchtime 3x ./cluster
	$(E2E) test -run '^$$' -timeout 0 -bench 'LargeStack|Crowd|Memory' -benchtime 1x ./cluster

random:
	$(E2E) test -v -count 1 -timeout 0 -run 'TestRandom|TestStock' ./random -seed $(SEED) -programs $(PROGRAMS) \
		-results $(TOOLS)/random/$$(git rev-parse HEAD)-$$(git diff HEAD | git hash-object --stdin)

health:
	@$(E2E) run ./health $(abspath $(OBJECTS))

fuzz:
	go test -run '^$$' -fuzz FuzzExpand -fuzztime 1m -fuzzminimizetime 20x ./output/ref
	go test -run '^$$' -fuzz FuzzExpr -fuzztime 1m -fuzzminimizetime 20x ./internal/k8s/expr
	go test -run '^$$' -fuzz FuzzOnly -fuzztime 1m -fuzzminimizetime 20x ./internal/absence
	go test -run '^$$' -fuzz FuzzEncodedStruct -fuzztime 1m -fuzzminimizetime 20x ./internal/engine

lint: linter
	set -e; for module in $(MODULES); do go -C $$module vet ./...; done
	set -e; for module in $(MODULES) $(TOOL_MODULES); do (cd $$module && golangci-lint run); done

linter:
	@$(INSTALL) golangci-lint

tools: fetched-tools built-tools

fetched-tools:
	@$(INSTALL) etcd kube-apiserver kube-controller-manager kubectl initdb postgres psql \
		terraform-provider-postgresql terraform-provider-aws moto_server
	@$(INSTALL_FOR_LANGUAGES) readafter-tsc readafter-python

built-tools:
	@$(INSTALL) pulumi pulumi-resource-kubernetes pulumi-resource-terraform-provider pulumi-resource-notes pulumi-resource-files \
		cert-manager sealed-secrets kubeseal
	@$(INSTALL_FOR_LANGUAGES) pulumi-language-yaml
