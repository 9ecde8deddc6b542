#!/bin/sh
# Usage: install.sh DIR PROGRAM...
#
# Puts each program that is not on PATH into DIR: Pulumi's and the controllers are built
# from the versions that the go.mod files pin, the others come from conda-forge.
set -eu

dir=$1
shift
here=$(cd "$(dirname "$0")" && pwd)
sealed=github.com/bitnami/sealed-secrets

conda() { # program, packages, folder
	prefix=${3:-$dir/conda}
	if ! command -v micromamba >/dev/null; then
		echo "$1 is not on PATH or in KUBEBUILDER_ASSETS, and micromamba is not there to install it." >&2
		echo "Install one of the two and run this again." >&2
		exit 1
	fi
	echo "Installing $2 from conda-forge"
	verb=create
	[ -d "$prefix/conda-meta" ] && verb=install
	# shellcheck disable=SC2086 # It is a list of words.
	micromamba "$verb" -y -q -p "$prefix" --override-channels -c conda-forge $2
}

postgresql() { # program
	[ "$(id -u)" = 0 ] || { conda "$1" postgresql; return; }
	# PostgreSQL refuses root, cannot be moved, and another account may have no way into $dir.
	open=$(mktemp -d -t readafter-postgresql.XXXXXX)
	chmod 755 "$open"
	(umask 022 && conda "$1" postgresql "$open/conda")
	mkdir -p "$dir/bin"
	ln -sf "$open/conda/bin/initdb" "$open/conda/bin/postgres" "$open/conda/bin/psql" "$dir/bin"
}

cli() { # module folder, output file
	version=$(go -C "$1" list -m -f '{{.Version}}' github.com/pulumi/pulumi/pkg/v3)
	echo "Building the Pulumi CLI $version: up to 10 minutes the first time"
	go -C "$1" build -o "$2" \
		-ldflags "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$version" \
		github.com/pulumi/pulumi/pkg/v3/cmd/pulumi
}

provider() { # output file
	echo "Building the Kubernetes provider: up to 15 minutes the first time"
	module=github.com/pulumi/pulumi-kubernetes/provider/v4
	go -C "$here/provider" mod download "$module"
	source=$(go -C "$here/provider" list -m -f '{{.Dir}}' "$module")
	mkdir -p "$(dirname "$1")"
	install -m 644 "$source/cmd/pulumi-resource-kubernetes/schema.json" "$1.schema.json"
	go -C "$here/provider" build -ldflags '-s -w' -o "$1" .
}

bridge() { # output file
	echo "Building Pulumi's Terraform bridge: up to 10 minutes the first time"
	package=github.com/pulumi/pulumi-terraform-bridge/v3/dynamic
	go -C "$here/bridge" build -ldflags "-s -w -X $package/version.version=v1.0.0" -o "$1" "$package"
}

controller() { # package, output file, then a module and the folder of its CRDs, which go beside the program
	echo "Building $(basename "$2"): up to 5 minutes the first time"
	go -C "$here/controllers" build -ldflags '-s -w' -o "$2" "$1"
	[ $# = 4 ] || return 0
	source=$(go -C "$here/controllers" list -m -f '{{.Dir}}' "$3")
	mkdir -p "$2.crds"
	install -m 644 "$source/$4"/*.yaml "$2.crds"
}

terraform() { # program
	conda "$1" "$1"
	mkdir -p "$dir/bin"
	find "$dir/conda/plugins" -type f -name "${1}_v*" -exec ln -f {} "$dir/bin/$1" \;
}

moto() {
	# Its Python and its own programs stay off PATH.
	conda moto_server "moto flask flask-cors" "$dir/moto"
	mkdir -p "$dir/bin"
	ln -sf "$dir/moto/bin/moto_server" "$dir/bin"
}

for program; do
	command -v "$program" >/dev/null && continue
	case $program in
	etcd | golangci-lint) conda "$program" "$program" ;;
	terraform-provider-postgresql | terraform-provider-aws) terraform "$program" ;;
	moto_server) moto ;;
	cert-manager) controller ./certmanager "$dir/bin/$program" github.com/cert-manager/cert-manager deploy/crds ;;
	sealed-secrets) controller "$sealed/cmd/controller" "$dir/bin/$program" "$sealed" helm/sealed-secrets/crds ;;
	kubeseal) controller "$sealed/cmd/kubeseal" "$dir/bin/$program" ;;
	initdb | postgres | psql) postgresql "$program" ;;
	kube-apiserver | kube-controller-manager) conda "$program" kubernetes-server=1.34 ;;
	kubectl) conda "$program" kubernetes-client=1.34 ;;
	pulumi) cli "$here/.." "$dir/bin/pulumi" ;;
	pulumi-resource-kubernetes) provider "$dir/bin/$program" ;;
	pulumi-resource-terraform-provider) bridge "$dir/bin/$program" ;;
	pulumi-resource-notes | pulumi-resource-files) go -C "$here/bridge" build -ldflags '-s -w' -o "$dir/bin/$program" "./${program##*-}" ;;
	old-cli) [ -x "$dir/old/bin/pulumi" ] || cli "$here/provider" "$dir/old/bin/pulumi" ;;
	*)
		echo "install.sh does not know how to get $program" >&2
		exit 1
		;;
	esac
done
