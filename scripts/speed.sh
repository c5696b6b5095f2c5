#!/usr/bin/env bash
# Measures bench beside a bare client, Inspect AI and promptfoo, as docs/performance.md describes.
# Arguments choose parts: tools, peers, scale, limit, ask, pictures. Needs Linux, and 3 GB of scratch space.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

type -P time >/dev/null || install_packages time
peers="$cache/peers"
if [[ $# == 0 || " $* " == *" peers "* ]]; then
    python_tools peers/venv inspect-ai==0.3.298 openai
    # promptfoo needs a newer Node.js than Debian has.
    if [[ ! -d $peers/node ]] && has micromamba; then
        micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$peers/node" 'nodejs>=22.22'
    fi
    [[ -x $peers/node_modules/.bin/promptfoo ]] ||
        PATH="$peers/node/bin:$PATH" npm install --silent --ignore-scripts --prefix "$peers" promptfoo@0.126.0
fi
if [[ -z ${BENCH:-} ]]; then
    need_rust
    cargo build --release --locked
fi
bench=${BENCH:-${CARGO_TARGET_DIR:-target}/release/bench}
python3 scripts/speed/measure.py "$bench" "$peers" "$@"
if [[ $# == 0 || " $* " == *" pictures "* ]]; then
    python_tools pillow pillow==13.0.0
    "$cache/pillow/bin/python" scripts/speed/pictures.py "$bench"
fi
