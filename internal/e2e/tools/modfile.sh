#!/bin/sh
# Usage: modfile.sh MODULE FILE SDK CLIENT-GO
#
# Writes a copy of the go.mod in the folder MODULE to FILE, with those versions of Pulumi's SDK and of client-go.
# Either may be "latest". For client-go that means the newest release that the installed Go can build.
set -eu

module=$1 file=$2 sdk=$3 client=$4
export GOTOOLCHAIN=local
mkdir -p "$(dirname "$file")"
cp "$module/go.mod" "$file"
cp "$module/go.sum" "${file%.mod}.sum"
cd "$module"

if [ "$client" = latest ]; then
	for client in $(go list -m -versions k8s.io/client-go | tr ' ' '\n' | grep -E '^v0\.[0-9]+\.[0-9]+$' | sort -rV); do
		# Go refuses to download a module that needs a newer Go, and says so.
		if go mod download -modfile="$file" "k8s.io/client-go@$client"; then break; fi
	done
fi
go get -modfile="$file" "github.com/pulumi/pulumi/sdk/v3@$sdk" "k8s.io/client-go@$client" "k8s.io/api@$client" "k8s.io/apimachinery@$client"
go mod tidy -modfile="$file"
go list -modfile="$file" -m github.com/pulumi/pulumi/sdk/v3 k8s.io/client-go
