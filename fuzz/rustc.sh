#!/usr/bin/env bash
# Wraps rustc so that coverage is counted only in bench and in the readers of its formats.
# Counting in every dependency slows both the build and the search.
case ${CARGO_PKG_NAME:-} in
    vision-ui-bench* | serde_json | toml | toml_parser | csv) exec "$@" ;;
esac
kept=()
for argument; do [[ $argument == -Cpasses=sancov* ]] || kept+=("$argument"); done
exec "${kept[@]}"
