#!/usr/bin/env bash
# Checks the Rust, Python, shell and workflow files and the dependencies, installing the checkers that are missing.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_rust
has shellcheck || install_packages shellcheck
python_tools lint kubernetes-validate==1.37.0 mypy==2.5.0 numpy==2.4.6 pillow==13.0.0 polars==2.2.0 pytest==9.2.0 ruff==0.17.8

if git ls-files '*/Cargo.toml' | grep .; then
    echo "error: with this second package, 'cargo install --git URL' may need a package's name" >&2
    exit 1
fi
cargo fmt --check
rustfmt --check --edition 2024 fuzz/parsers.rs
cargo clippy --locked --all-targets --all-features -- -D warnings
git ls-files -z '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
"$cache/lint/bin/ruff" check --quiet
"$cache/lint/bin/ruff" format --check --quiet
git ls-files -z '*.py' '*.pyi' | xargs -0 "$cache/lint/bin/mypy"
"$cache/lint/bin/kubernetes-validate" --strict examples/shards/kubernetes.yaml

# These come from conda-forge, and are passed over where nothing can install from there.
checkers=(actionlint cargo-deny cargo-machete)
PATH="$PATH:$cache/checkers/bin"
has_checkers() { for checker in "${checkers[@]}"; do has "$checker" || return; done; }
if ! has_checkers && conda=$(command -v micromamba || command -v conda); then
    "$conda" create --quiet --yes --override-channels --channel conda-forge --prefix "$cache/checkers" "${checkers[@]}"
fi
if has_checkers; then
    git ls-files -z '*.yml' | xargs -0 actionlint
    cargo deny --locked check licenses sources bans
    cargo-machete
else
    echo "warning: workflows and dependencies are not checked: install micromamba or conda, or ${checkers[*]}" >&2
fi
