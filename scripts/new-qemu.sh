#!/usr/bin/env bash
# Puts Debian 13's qemu in target/tools, unless the system's own has RVA23. It changes nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."

# qemu exits with 1 after this list.
if [[ -x target/tools/qemu-riscv64 || $(qemu-riscv64 -cpu help || true) == *rva23u64* ]]; then
    exit
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,parts} target/tools
# shellcheck disable=SC2016 # apt expands this itself.
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$state/sources.list"
apt=(apt-get -qq -o Dir::State="$state" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/parts")
(cd "$state" && "${apt[@]}" update && "${apt[@]}" download qemu-user && dpkg -x qemu-user*.deb .)
cp "$state/usr/bin/qemu-riscv64" target/tools/
