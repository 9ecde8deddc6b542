#!/bin/sh
# Usage: install.sh DIR PROGRAM...
#
# Puts what the tests of the plugin's languages need into DIR, unless it is on PATH.
set -eu

dir=$1
shift
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$dir/bin"

for program; do
	command -v "$program" >/dev/null && continue
	case $program in
	readafter-tsc) # The tests find Node's packages beside the compiler.
		echo "Installing Pulumi's packages for Node from npm"
		mkdir -p "$dir/node"
		cp "$here/typescript/package.json" "$here/typescript/package-lock.json" "$dir/node"
		npm ci --prefix "$dir/node" --ignore-scripts --no-audit --no-fund --loglevel error
		ln -sf "$dir/node/node_modules/typescript/bin/tsc" "$dir/bin/$program"
		;;
	readafter-python)
		echo "Installing Pulumi's packages for Python from PyPI"
		python3 -m venv "$dir/python"
		"$dir/python/bin/pip" install -q --no-compile --disable-pip-version-check -r "$here/python/requirements.txt"
		printf '#!/bin/sh\nexec "%s" "$@"\n' "$dir/python/bin/python" >"$dir/bin/$program"
		chmod +x "$dir/bin/$program"
		;;
	pulumi-language-yaml) # The CLI has compiled nearly all that this needs.
		go -C "$here/.." build -ldflags '-s -w' -o "$dir/bin/$program" "github.com/pulumi/pulumi-yaml/cmd/$program"
		;;
	*)
		echo "install.sh does not know how to get $program" >&2
		exit 1
		;;
	esac
done
