#!/usr/bin/env bash
# The steps of a scheduled leaderboard. leaderboard.yml calls them one by one.
#
#   restore   check out the earlier runs from their branch of `origin`
#   run       ask the models, as a new dated run; a job that was interrupted continues its own
#   save      commit the runs to their branch, and push it
#   site      build the pages, with every route's history, and add the CSV files
#   gate      exit 1 if the newest run misses a floor or is worse than the reference
#
# Away from GitHub:  EDITION=pilot BUDGET=5 ./leaderboard.sh run site gate
#
#   EDITION     an edition's name or file
#   BUDGET      the most that one run may spend, in dollars
#   ROUTES      the routes to run, each of which must have its key; by default all that have one
#   REFERENCE   the name of the run to gate against; none by default
#   FLOORS      floors for the gate, such as "point_hit=0.8 recall=0.7"; none by default
set -euo pipefail

readonly branch=leaderboard-runs
readonly history=leaderboard/history
readonly site=leaderboard/site
readonly verdicts=leaderboard/gate
# GitHub keeps this id when a job is run again, and gives every scheduled job a new one.
readonly unfinished=$history/unfinished/${GITHUB_RUN_ID:-local}

step_restore() {
    local status=0
    git ls-remote --exit-code --heads origin "$branch" >/dev/null || status=$?
    case $status in
    0)
        git fetch --quiet origin "$branch"
        git worktree add --quiet -B "$branch" "$history" FETCH_HEAD
        ;;
    2) git worktree add --quiet --orphan -b "$branch" "$history" ;;
    *) exit "$status" ;;
    esac
}

new_name() {
    local day name number=1
    day=$(date -u +%F)
    name=$day
    # A job that failed before it asked has a name, and no folder yet.
    while [[ -e $history/results/$name ]] || grep -qrsxF "$name" "${unfinished%/*}"; do
        name=$day-$((++number))
    done
    echo "$name"
}

step_run() {
    : "${EDITION:?name the edition to run}" "${BUDGET:?give the most that a run may spend, in dollars}"
    local name route routes options=() status=0
    if [[ -n ${REFERENCE:-} && ! -f $history/results/$REFERENCE/run.json ]]; then
        echo "error: REFERENCE is $REFERENCE, and no run in $history/results has that name" >&2
        echo "hint: leave it empty until there is a run to hold others to" >&2
        exit 2
    fi
    read -ra routes <<<"${ROUTES:-}"
    for route in ${routes[@]+"${routes[@]}"}; do
        options+=(--route "$route")
    done
    if [[ -f $unfinished ]]; then name=$(<"$unfinished"); else name=$(new_name); fi
    mkdir -p "${unfinished%/*}"
    echo "$name" >"$unfinished"
    bench run --edition "$EDITION" --name "$name" --out "$history" --budget "$BUDGET" --no-report \
        ${options[@]+"${options[@]}"} || status=$?
    # Exit 3 is a run that ended with trials missing. It is published, and the gate judges it.
    if ((status != 0 && status != 3)); then
        exit "$status"
    fi
    echo "$name" >>"$history/finished.txt"
    rm "$unfinished"
}

step_save() {
    # Without its own .git, these commands would reach the repository around the folder.
    if [[ ! -e $history/.git ]]; then
        echo "error: $history is not a checkout of $branch; run the restore step first" >&2
        exit 2
    fi
    # Runs are verified by their hashes, so git must not touch their line endings.
    echo '* -text' >"$history/.gitattributes"
    git -C "$history" add --all --force
    if ! git -C "$history" diff --cached --quiet; then
        git -C "$history" -c user.name=bench -c user.email=bench@example.invalid \
            commit --quiet --message "Save the runs of $(date -u +%F)"
    fi
    git push --quiet origin "$branch"
}

step_site() {
    local name runs=()
    while read -r name; do
        runs+=("$history/results/$name")
        mkdir -p "$site/csv/$name"
        cp "$history/results/$name"/{leaderboard,cases}.csv "$site/csv/$name"
    done <"$history/finished.txt"
    bench report "${runs[@]}" --out "$site"
}

step_gate() {
    local newest floor floors options=() status=0
    newest=$(tail -n 1 "$history/finished.txt")
    read -ra floors <<<"${FLOORS:-}"
    for floor in ${floors[@]+"${floors[@]}"}; do
        options+=(--min "$floor")
    done
    if [[ -n ${REFERENCE:-} ]]; then
        options+=(--against "$history/results/$REFERENCE")
    fi
    rm -f "$verdicts"/{junit.xml,summary.md}
    bench gate "$history/results/$newest" ${options[@]+"${options[@]}"} \
        --junit "$verdicts/junit.xml" --markdown "$verdicts/summary.md" || status=$?
    if [[ -n ${GITHUB_STEP_SUMMARY:-} && -f $verdicts/summary.md ]]; then
        cat "$verdicts/summary.md" >>"$GITHUB_STEP_SUMMARY"
    fi
    return "$status"
}

for step in "${@:-}"; do
    if ! declare -F "step_$step" >/dev/null; then
        echo "usage: $0 restore|run|save|site|gate ..." >&2
        exit 2
    fi
done
for step in "$@"; do
    "step_$step"
done
