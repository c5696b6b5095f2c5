#!/usr/bin/env bash
# Times `bench capture` on the 14 pages of SB Admin 2, as docs/performance.md describes.
# Arguments are other builds of bench, which take turns with this one. Needs Linux and Node.js.
set -euo pipefail
others=()
for other in "$@"; do others+=("$(realpath "$other")"); done
cd "$(dirname "$0")/.."
source scripts/setup.sh

pages="$cache/capture/node_modules/startbootstrap-sb-admin-2"
if [[ ! -d $pages ]]; then
    npm install --silent --ignore-scripts --prefix "$cache/capture" startbootstrap-sb-admin-2@4.1.4
fi
# Fonts and pictures from the web would make this a measure of the network.
sed -i -E 's,(href|src)="https?://[^"]*",,g; s,url\("?https?://[^)]*\),none,g' "$pages"/*.html "$pages"/css/*.css
if [[ -z ${BENCH:-} ]]; then
    need_rust
    cargo build --release --locked
fi
python3 scripts/speed/capture.py "$pages" "${BENCH:-${CARGO_TARGET_DIR:-target}/release/bench}" "${others[@]}"
