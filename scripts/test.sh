#!/usr/bin/env bash
# Installs what the tests need, and runs them. Arguments go to the test runner.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_rust
missing=()
[[ -n ${BENCH_CHROMIUM:-} ]] || has chromium || has google-chrome || missing+=(chromium)
[[ -n ${BENCH_FIREFOX:-} ]] || has firefox-esr || has firefox || missing+=(firefox-esr)
has tesseract || missing+=(tesseract-ocr)
has npm || missing+=(npm)
has_font Inter || missing+=(fontconfig fonts-inter)
has_font "Noto Sans Arabic" || missing+=(fonts-noto-core)
has_font "Noto Sans CJK JP" || missing+=(fonts-noto-cjk)
install_packages ${missing[@]+"${missing[@]}"}

export BENCH_AXE="$cache/axe/node_modules/axe-core/axe.min.js"
[[ -f $BENCH_AXE ]] || npm install --silent --no-audit --no-fund --prefix "$cache/axe" axe-core@4.14.1
export BENCH_PLAYWRIGHT="$cache/playwright/node_modules"
[[ -d $BENCH_PLAYWRIGHT/@playwright/test ]] ||
    npm install --silent --no-audit --no-fund --prefix "$cache/playwright" @playwright/test@1.66.1
BENCH_FIREFOX=${BENCH_FIREFOX:-$(command -v firefox-esr || command -v firefox)}
export BENCH_FIREFOX BENCH_PUPPETEER="$cache/puppeteer/node_modules"
[[ -d $BENCH_PUPPETEER/puppeteer-core ]] ||
    npm install --silent --no-audit --no-fund --prefix "$cache/puppeteer" puppeteer-core@24.43.1
python_tools sites --no-deps asgiref==3.14.0 django==5.2.20 miniwob==1.1.0 sqlparse==0.6.1
export BENCH_SITES_PYTHON="$cache/sites/bin/python"
python_tools sdks anthropic==2.25.0 google-genai==3.12.0 openai==3.76.1 pydantic==2.14.4
export BENCH_SDK_PYTHON="$cache/sdks/bin/python"

# No test may find a key to spend.
for variable in $(compgen -e | grep '_API_KEY$' || true); do unset "$variable"; done

# Many tests wait for a server or a browser, so it takes more of them than cores to keep those busy.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(getconf _NPROCESSORS_ONLN) + 2))}
if [[ -n ${BENCH_REFERENCE_DATA:-} ]]; then
    # Those that print a simulation's tables for the manual take minutes, and each has a shorter twin.
    cargo test --locked --no-fail-fast -- --include-ignored --skip simulation::tables "$@"
else
    cargo test --locked --no-fail-fast -- "$@"
    cargo test --locked --no-fail-fast --test suite -- --ignored axe example_sites firefox playwright sdk_types
fi

(($#)) || scripts/test-wheel.sh
