#!/bin/sh
# Usage: dist.sh FOLDER VERSION OS/ARCH...
#
# Builds the plugin for each platform, and packs it as "pulumi plugin install" expects. It also writes their checksums.
set -eu

folder=$1 version=${2#v}
shift 2
if ! echo "$version" | grep -Eq '^[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$'; then
	echo "\"$version\" is not a version: tag the commit, or give one, as in make dist VERSION=1.2.3" >&2
	exit 1
fi
here=$(cd "$(dirname "$0")" && pwd)
name=pulumi-resource-readafter
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$folder"
cp "$here/../../LICENSE" "$work"

for platform; do
	os=${platform%/*} arch=${platform#*/} program=$name
	[ "$os" != windows ] || program=$name.exe
	# Without cgo, the program needs no C library of any version.
	CGO_ENABLED=${CGO_ENABLED:-0} GOOS=$os GOARCH=$arch go -C "$here" build -ldflags "-s -w -X main.release=$version" -o "$work/$program" .
	tar -C "$work" -czf "$folder/$name-v$version-$os-$arch.tar.gz" "$program" LICENSE
done

cd "$folder"
sum="shasum -a 256"
command -v sha256sum >/dev/null && sum=sha256sum
$sum "$name-v$version"-*.tar.gz >"$name-v$version-checksums.txt"
