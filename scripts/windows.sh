#!/usr/bin/env bash
# Builds bench for Windows on Debian, and runs the pilot under Wine. Arguments go to cargo, such as --release.
# The standard library is built from source, since Debian and conda-forge have none for this target and compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_rust
has x86_64-w64-mingw32-gcc || install_packages --no-install-recommends gcc-mingw-w64-x86-64-win32
has wine || install_packages --no-install-recommends wine wine64

version=$(rustc --version | cut -d ' ' -f 2)
library=${RUST_SRC_PATH:-$cache/rust-src-$version/lib/rustlib/src/rust/library}
[[ -d $library ]] || "$(command -v micromamba || echo conda)" create --quiet --yes --override-channels \
    --channel conda-forge --prefix "$cache/rust-src-$version" "rust-src=$version"

target=x86_64-pc-windows-gnu
checkout=$PWD
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
startup=$CARGO_TARGET_DIR/startup
export CARGO_TARGET_DIR RUSTC_BOOTSTRAP=1
# Cargo has no other way to take the source from outside the toolchain.
export __CARGO_TESTS_ONLY_SRC_ROOT=$library
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="-L native=$startup" CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
mkdir -p "$startup"
for object in rsbegin rsend; do
    rustc --target $target --emit obj -o "$startup/$object.o" "$library/rtstartup/$object.rs"
done
flags=(--manifest-path "$checkout/Cargo.toml" --locked -Zbuild-std --target "$target" "$@")
cargo build "${flags[@]}"

export WINEPREFIX=${WINEPREFIX:-$cache/wine} WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
wine winecfg -v win10
# Rust takes its random numbers from a library of Windows 10 that Wine 8.0 lacks.
random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[[ -f $random ]] || x86_64-w64-mingw32-gcc -shared -o "$random" -x c - <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C

bench() { cargo run --quiet "${flags[@]}" -- "$@"; }
cd "$(mktemp -d)"
bench run --edition pilot --route chance
bench verify results/pilot
# These runs were made on Linux.
for run in "$checkout"/results/*; do bench verify "Z:$run"; done
echo "The pilot's results and report are in $PWD"
