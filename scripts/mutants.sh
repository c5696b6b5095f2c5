#!/usr/bin/env bash
# Mutation-tests what makes a figure or spends money, and fails on a survivor that scripts/mutants/harmless.txt does not explain.
# Usage: scripts/mutants.sh values|scoring|race|strategies|bills|batches [ARGUMENT OF CARGO MUTANTS...]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

# Each mutant is a build, so it is made in a copy that has only the modules that it needs.
values=(geometry money stats testing)
modules=("${values[@]}" browsing corpus digest embedded error figure files http_client journal protocol race route schedule score strategy text track)
targets=(--lib)
case ${1:-} in
values)
    modules=("${values[@]}")
    files=('src/{geometry,money,stats}/*.rs')
    tests=(geometry:: money:: stats:: --skip simulation::)
    ;;
scoring)
    modules+=(baseline decision summary)
    files=(
        src/journal/history.rs
        'src/{decision,summary}/*.rs'
        'src/score/{mod,revise,trial}.rs'
        'src/score/diagnosis/mod.rs'
        'src/track/{cells,contract,defect,grounding,metric,mod,popup,presence,reading,ready,region,task,truth,verdict}.rs'
        'src/track/reader/*.rs'
    )
    tests=(decision:: score::tests:: strategy:: summary:: track::)
    ;;
race)
    files=('src/race/*.rs' src/stats/betting.rs)
    tests=(race::tests:: stats::betting::)
    ;;
strategies)
    files=('src/strategy/*.rs' src/score/steps.rs)
    tests=(strategy:: score::tests::{steps,tasks,trials}::)
    ;;
bills)
    files=('src/journal/{batch,bill,trial_log}.rs' 'src/{money,route}/tier.rs')
    tests=(strategy:: tier:: score::tests::{steps,tasks,trials}::)
    ;;
batches)
    # Only the binary shows what is sent to a provider, so this set needs the whole crate.
    modules=()
    targets+=(--test=suite)
    files=('src/run/batch/*.rs')
    tests=(run::batch:: batches::)
    ;;
*)
    echo "usage: scripts/mutants.sh values|scoring|race|strategies|bills|batches" >&2
    exit 2
    ;;
esac

need_rust
has cargo-mutants || cargo install --locked cargo-mutants
copy="$cache/mutants/$1"
shift
rm -rf "$copy/src" "$copy/tests"
mkdir -p "$copy/corpus/"{agent,pilot}
cp -R Cargo.toml Cargo.lock manifests prompts src "$copy"
if ((${#modules[@]})); then
    printf '#![allow(unused, missing_docs)]\n' >"$copy/src/lib.rs"
    printf 'mod %s;\n' "${modules[@]}" >>"$copy/src/lib.rs"
    echo 'fn main() {}' >"$copy/src/main.rs"
else
    cp -R README.md corpus docs examples tests "$copy"
fi

export PROPTEST_CASES=32
status=0
cargo mutants --dir "$copy" --in-place --output "$copy" "${files[@]/#/--file=}" \
    "${targets[@]/#/--cargo-arg=}" "$@" -- -- "${tests[@]}" || status=$?
# 2 is for survivors, and 3 for mutants that never end, which count as caught.
[[ $status == [023] ]] || exit "$status"

unexplained=$(sed -E 's/:[0-9]+:[0-9]+:/:/' "$copy/mutants.out/missed.txt" | sort | comm -23 - <(sort scripts/mutants/harmless.txt))
[[ -z $unexplained ]] || { printf 'No test notices:\n%s\n' "$unexplained" >&2 && exit 1; }
