#!/usr/bin/env bash
# Fuzzes the parsers, one target after another, and fails if an input breaks one.
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]. With 0 seconds, it only replays what is kept.
# BENCH_FUZZER names a fuzzer that is already built.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(
    text answers replies batches journal tables benchmarks editions routes pages captures recordings tasks computer
)

# The folders whose strings and field names make a target's dictionary.
sources() {
    case $1 in
        text) echo text route cli decision money ;;
        answers) echo track agent ;;
        replies) echo protocol ;;
        journal) echo journal track protocol route money ;;
        tables) echo import predictions ;;
        editions) echo edition route money geometry track ;;
        pages) echo corpus browsing agent capture ;;
        batches) echo protocol ;;
        benchmarks) echo import/format predictions ;;
        routes) echo edition route protocol/sent.rs ;;
        captures) echo capture/live/sitemap.rs capture/live/storybook.rs capture/review corpus/category.rs ;;
        recordings) echo import/playwright import/appium ;;
        tasks) echo browsing corpus/tasks_file.rs ;;
        computer) echo agent/computer protocol ;;
        *) echo "error: unknown target $1" >&2 && exit 2 ;;
    esac
}

dictionary() {
    (cd src && grep -rhoE --include='*.rs' '"[]!#-[^-~ ]{1,32}"|\b[a-z][a-z0-9_]+: ' "$@") |
        sed -E 's/^([a-z0-9_]+): $/"\1"/' | sort -u
    printf '"%s"\n' 1e308 -1e308 1e-320 4294967295 18446744073709551615 79228162514264337593543950335 \
        nan inf null '\xef\xbb\xbf' '\xe2\x80\xa6' '\\ud83d' '\\u0000'
}

export LC_ALL=C
if [[ -z ${BENCH_FUZZER:-} ]]; then
    need_rust
    has c++ || install_packages g++
    has cargo-fuzz || cargo install --locked --debug cargo-fuzz
    # The fuzzer gets the versions that are shipped. There is no unsafe code for a sanitizer to watch.
    cp Cargo.lock fuzz/
    cp fuzz/manifest.toml fuzz/Cargo.toml
    RUSTC_WRAPPER="$PWD/fuzz/rustc.sh" cargo fuzz build --release --sanitizer none --codegen-units 256 \
        --target-dir "$cache/fuzz/target"
    BENCH_FUZZER="$cache/fuzz/target/$(rustc --print host-tuple)/release/parsers"
fi

# Many parsers read a file, which is quickest in memory.
scratch=$(mktemp -d "$([[ -w /dev/shm ]] && echo /dev/shm || echo "${TMPDIR:-/tmp}")/bench-fuzz.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

failed=0
for target in "${targets[@]}"; do
    words=$(sources "$target")
    kept="$cache/fuzz/$target"
    mkdir -p "$kept/corpus" "$kept/findings"
    # shellcheck disable=SC2086 # The list is to be split.
    dictionary $words >"$kept/dictionary"
    export BENCH_FUZZ_TARGET=$target
    BENCH_FUZZ_SEEDS="$kept/corpus" "$BENCH_FUZZER" 2>"$kept/log" || { cat "$kept/log" >&2 && exit 2; }

    # Earlier findings are tried again, and come back only if they still break something.
    find "$kept/findings" -name '*.txt' -delete
    find "$kept/findings" -type f -exec mv {} "$kept/corpus" \;
    options=(-fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 -max_total_time="$seconds")
    ((seconds)) || options=(-runs=0)
    (cd "$scratch" && TMPDIR=$scratch RAYON_NUM_THREADS=1 BENCH_FUZZ_FINDINGS="$kept/findings" "$BENCH_FUZZER" \
        "${options[@]}" -max_len=8192 -timeout=10 -dict="$kept/dictionary" \
        -artifact_prefix="$kept/findings/" "$kept/corpus") >"$kept/log" 2>&1 || failed=1

    echo "$target: $(grep '^#[0-9].*cov:' "$kept/log" | tail -n 1)"
    if find "$kept/findings" -type f ! -name '*.txt' | grep .; then failed=1; fi
done
exit "$failed"
