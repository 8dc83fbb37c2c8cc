#!/usr/bin/env bash
# Installs the test tools that are missing, then runs every test. Arguments select tests by name.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()

# need PACKAGE FILE: the package is missing unless FILE, a command or an absolute path, is there.
need() {
    [[ $2 == /* && -e $2 ]] || command -v "$2" >/dev/null || missing+=("$1")
}

need gcc-riscv64-linux-gnu riscv64-linux-gnu-gcc
need g++-riscv64-linux-gnu riscv64-linux-gnu-g++
need libc6-dev-riscv64-cross /usr/riscv64-linux-gnu/lib/libc.a
need gcc-riscv64-unknown-elf riscv64-unknown-elf-gcc
need picolibc-riscv64-unknown-elf /usr/lib/picolibc/riscv64-unknown-elf
need qemu-user qemu-riscv64
need clang clang
need clang-19 clang-19
need llvm-19 llvm-objdump-19
need lld-19 ld.lld-19
need lld ld.lld
need llvm llvm-dwp
need dwz dwz
need golang-go go
need gdb-multiarch gdb-multiarch
need csmith csmith
need libcsmith-dev /usr/include/csmith
need shellcheck shellcheck
need afl++ afl-fuzz
need chromium chromium
need lcov genhtml
need parallel parallel
need z3 z3
need valgrind valgrind

if ((${#missing[@]})); then
    if ! command -v apt-get >/dev/null; then
        echo "apt-get is not here; install the equivalents of these Debian packages: ${missing[*]}" >&2
        exit 1
    fi
    apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "installing ${missing[*]}" >&2
    "${apt[@]}" update -qq
    "${apt[@]}" install -y -qq --no-install-recommends "${missing[@]}"
fi

scripts/new-qemu.sh
target=riscv64gc-unknown-linux-gnu left_out=()
if [[ ! -d $(rustc --print sysroot)/lib/rustlib/$target ]] && ! rustup target add $target; then
    echo "Rust's library for $target is not here, so the test of a Rust guest is left out" >&2
    left_out=(--skip=a_rust_panic)
fi

cargo test --locked -- "${left_out[@]}" "$@"
cargo run --locked --quiet --example find_crash | grep open

# A term collection at every fork shows any term that is in use but not a root. These tests have
# each holder of terms between them, and few paths. The generated programs set the switch themselves.
holders=(merging:: pruning:: skipping:: inputs:: files:: findings:: world:: vectors:: search::
    cases_about_memory cases_about_the_world the_cases_hold_on_unknown_operands)
(($#)) || RVASE_STRESS_COLLECTOR=1 cargo test --locked --test cli -- "${holders[@]}"

# The README's commands install rvase, which no other test may run beside.
cargo test --locked --test cli -- --ignored --skip=zig "$@"
