"""Times builds of bench in turn on a folder of pages. Usage: capture.py PAGES BENCH..."""

import contextlib
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS", "3"))
PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds() -> float:
    """Of all processes that have ended, with those that Chromium left behind."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    times = os.times()
    return times.children_user + times.children_system


def capture(bench: str, pages: list[Path]) -> tuple[float, float, int]:
    """Wall time, CPU time, and the number of screens."""
    with tempfile.TemporaryDirectory() as out:
        command = [
            bench,
            "capture",
            *map(str, pages),
            "--viewport",
            "1440x900",
            "--out",
            out,
            "--json",
        ]
        cpu, start = cpu_seconds(), time.monotonic()
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        wall = time.monotonic() - start
        if ran.returncode != 0:
            sys.exit(f"{bench} failed:\n{ran.stderr}")
        return wall, cpu_seconds() - cpu, json.loads(ran.stdout)["screens"]


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    pages, builds = sorted(Path(sys.argv[1]).glob("*.html")), sys.argv[2:]
    rounds = [[capture(bench, pages) for bench in builds] for _ in range(ROUNDS)]
    print(f"{len(pages)} pages, median of {ROUNDS}\n")
    print(
        "| Build | Screens | Wall, s | CPU, s | Pages a minute |\n| --- | --- | --- | --- | --- |"
    )
    for bench, runs in zip(builds, zip(*rounds, strict=True), strict=True):
        wall, cpu, screens = (statistics.median(figures) for figures in zip(*runs, strict=True))
        print(
            f"| {bench} | {screens:.0f} | {wall:.1f} | {cpu:.1f} | {60 * len(pages) / wall:.1f} |"
        )


if __name__ == "__main__":
    main()
