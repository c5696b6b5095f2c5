"""Measures bench, a bare client, Inspect AI and promptfoo on the same work.

Usage: measure.py BENCH PEERS_FOLDER [tools] [peers] [scale] [limit] [ask].
Start it by scripts/speed.sh.
"""

import csv
import json
import os
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import work

HERE = Path(__file__).resolve().parent
BENCH, PEERS = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Command:
    arguments: list[object]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Usage:
    wall: float
    cpu: float
    megabytes: float


Tool = Callable[[Path, int], Command]


@contextmanager
def server(
    delay: float, rate: float = 0, limiter: str = "bucket", pem: Path | None = None
) -> Iterator[int]:
    arguments = [sys.executable, str(HERE / "server.py"), str(delay), str(rate), limiter]
    if pem:
        arguments.append(str(pem))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield int(process.stdout.readline())
        finally:
            process.kill()


def served(port: int) -> Any:
    return json.load(LOCAL.open(f"http://127.0.0.1:{port}/v1/models"))


def timed(command: Command, folder: Path, exits: tuple[int, ...] = (0, 3)) -> Usage:
    """GNU time reports the memory: a child of Python would inherit Python's peak."""
    environment = {"PATH": f"{PEERS}/node/bin:{os.environ['PATH']}", "HOME": str(folder)}
    arguments = ["time", "-q", "-f", "%M", "-o", "peak", *map(str, command.arguments)]
    with (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            arguments, cwd=folder, env=environment | command.environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
    if os.waitstatus_to_exitcode(status) not in exits:
        sys.exit(f"{arguments} failed:\n{(folder / 'log').read_text()}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, int((folder / "peak").read_text()) / 1000)


def bench(corpus: Path, port: int) -> Command:
    return Command([BENCH, "run", "--edition", work.edition(corpus, port)])


def bench_without_report(corpus: Path, port: int) -> Command:
    return Command([*bench(corpus, port).arguments, "--no-report"])


def floor(corpus: Path, port: int) -> Command:
    trials = len((corpus / "cases.jsonl").read_text().splitlines())
    return Command([sys.executable, HERE / "floor.py", port, work.bodies(corpus), trials, 200])


def inspect(corpus: Path, port: int) -> Command:
    task = corpus.with_name("inspect_task.py")
    task.write_text((HERE / task.name).read_text())
    flags = [
        "--max-connections",
        "200",
        "--display",
        "none",
        "--no-log-images",
        "--no-log-realtime",
    ]
    model = ["--model", "openai-api/local/m", "-T", f"corpus={corpus}"]
    return Command(
        [PEERS / "venv/bin/inspect", "eval", task.name, *model, *flags],
        {"LOCAL_BASE_URL": f"http://127.0.0.1:{port}/v1", "LOCAL_API_KEY": "none"},
    )


def promptfoo(corpus: Path, port: int) -> Command:
    flags = ["--no-cache", "--no-table", "--no-progress-bar", "-j", "200"]
    calls_home = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"]
    config = work.promptfoo_config(corpus, port)
    return Command(
        [PEERS / "node_modules/.bin/promptfoo", "eval", "-c", config, *flags],
        {f"PROMPTFOO_DISABLE_{call}": "1" for call in calls_home},
    )


def run(tool: Tool, corpus: Path, port: int, trials: int) -> Usage:
    usage = timed(tool(corpus, port), corpus.parent)
    if (answered := served(port)["answered"]) != trials:
        sys.exit(f"{answered} of {trials} were asked:\n{(corpus.parent / 'log').read_text()}")
    return usage


def leaderboard(folder: Path, port: int) -> dict[str, str]:
    with (folder / f"results/edition-{port}/leaderboard.csv").open() as table:
        return next(csv.DictReader(table))


def compare(folder: Path, tools: dict[str, Tool], one: Path, many: Path) -> None:
    print(
        "| | One trial | 2,000 trials: wall | CPU per trial | Peak memory |\n" + "| --- " * 5 + "|"
    )
    added = 0.0
    for name, tool in tools.items():
        # The first start fills the system's caches and compiles what the tool compiles.
        for _ in range(2):
            with server(0) as port:
                start_up = run(tool, one, port, 1)
        with server(1) as port:
            usage = run(tool, many, port, 2000)
            if tool is bench_without_report:
                recorded = float(leaderboard(folder, port)["latency_median_s"])
                added = recorded - served(port)["median_held_s"]
        print(
            f"| {name} | {start_up.wall:.3f} s | {usage.wall:.2f} s "
            f"| {usage.cpu / 2:.3f} ms | {usage.megabytes:.0f} MB |",
            flush=True,
        )
    print(f"\nLatency that bench adds, at the median: {added * 1000:.2f} ms\n")


def scale(folder: Path) -> None:
    for trials in (10_000, 100_000):
        corpus = work.corpus(folder, trials, trials // 20)
        os.sync()
        with server(0) as port:
            usage = run(bench_without_report, corpus, port, trials)
        again = timed(Command([BENCH, "score", f"results/edition-{port}"]), folder)
        print(
            f"{trials:,} trials: {usage.wall / trials * 1000:.3f} ms each "
            f"({usage.cpu / trials * 1000:.3f} ms of CPU), {usage.megabytes:.0f} MB; "
            f"scored again in {again.wall:.2f} s ({again.cpu:.2f} s of CPU)",
            flush=True,
        )


def limit(folder: Path, corpus: Path) -> None:
    for limiter in ("bucket", "window"):
        with server(0.1, 50, limiter) as port:
            usage = timed(bench_without_report(corpus, port), folder)
            row, counts = leaderboard(folder, port), served(port)
        print(
            f"50 a second by a {limiter}: {counts['answered'] / usage.wall / 50:.1%} of that rate, "
            f"{counts['refused']} refusals, {row['failed']} of {row['planned']} trials failed",
            flush=True,
        )


def certificate(folder: Path) -> tuple[Path, Path]:
    """A server's key and certificate, and the system's roots with that certificate added."""
    pem, roots = folder / "server.pem", folder / "roots.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=speed -keyout - "
    request += "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    pem.write_bytes(subprocess.run(request.split(), check=True, capture_output=True).stdout)
    # Loading the system's roots is part of what a question over HTTPS costs.
    roots.write_bytes(Path(ssl.get_default_verify_paths().cafile).read_bytes() + pem.read_bytes())
    return pem, roots


def ask(folder: Path) -> None:
    pem, roots = certificate(folder)
    print("\n| The answer comes | CPU time |\n| --- | ---: |")
    with server(0) as plain, server(0, pem=pem) as secure:
        for source, origin, flags in (
            ("From a server, over HTTP", f"http://127.0.0.1:{plain}", []),
            ("From a server, over HTTPS", f"https://127.0.0.1:{secure}", []),
            ("From the `--keep` folder", f"http://127.0.0.1:{plain}", ["--keep", "kept"]),
        ):
            command = Command(
                [BENCH, "ask", work.SCREEN, "--route", "vllm/m", "--find", "a button", *flags],
                {"VLLM_BASE_URL": origin, "SSL_CERT_FILE": str(roots)},
            )
            cpu = statistics.median(timed(command, folder, exits=(0,)).cpu for _ in range(21))
            print(f"| {source} | {cpu * 1000:.0f} ms |", flush=True)


def main() -> None:
    parts = sys.argv[3:] or ["tools", "peers", "scale", "limit", "ask"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one, many = work.corpus(folder, 1, 1), work.corpus(folder, 2000, 50)
        tools: dict[str, Tool] = {}
        if "tools" in parts:
            tools |= {
                "A bare Python client": floor,
                "`bench --no-report`": bench_without_report,
                "`bench`": bench,
            }
        if "peers" in parts:
            tools |= {"Inspect AI": inspect, "promptfoo": promptfoo}
        if tools:
            compare(folder, tools, one, many)
        if "scale" in parts:
            scale(folder)
        if "limit" in parts:
            limit(folder, many)
        if "ask" in parts:
            ask(folder)


if __name__ == "__main__":
    main()
