# A tag such as v0.1.0 builds a binary and a wheel for each system, and drafts a release of them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: pip install maturin
      - run: maturin build --release --out dist
      - name: Run the pilot from the installed wheel
        env:
          # On Windows, Python would print in a code page that lacks the table's borders.
          PYTHONIOENCODING: utf-8
        run: |
          pip install dist/*.whl
          cd "$RUNNER_TEMP"
          bench run --edition pilot
          bench verify results/pilot
          python -c "import vision_ui_bench as bench; print(bench.load_run('results/pilot').leaderboard())"
      - if: runner.os == 'Linux'
        run: scripts/test-wheel.sh dist/*.whl
      - run: cargo build --release --locked
      - name: Pack the binary
        env:
          TARGET: ${{ matrix.target }}
        run: |
          binary=bench
          if [[ $TARGET == *windows* ]]; then binary=bench.exe; fi
          tar -czf "dist/bench-$TARGET.tar.gz" LICENSE LICENSE-CORPUS -C target/release "$binary"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
