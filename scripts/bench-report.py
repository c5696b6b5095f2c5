#!/usr/bin/env python3
"""Measures the report of a large run: its builds, its weight, and how soon it can be used.

Usage: scripts/bench-report.py BENCH [--screens N] [--routes N] [--keep DIR]

A scripted server on loopback answers, so the scores mean nothing. Needs Chromium on PATH or in
BENCH_CHROMIUM, and about 200 KB of disk a screen. Linux and macOS only.
"""

import argparse
import json
import os
import random
import re
import resource
import statistics
import struct
import subprocess
import tempfile
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SCREEN = Path(__file__).parent.parent / "corpus/pilot/screens/orders.png"
# As many groups as ScreenSpot-Pro has.
TAGS = {"application": 26, "group": 6, "platform": 3, "kind": 2}
LOADS = 5
# Each resolves to the milliseconds from the start of navigation to a frame with this element.
USABLE = {"index.html": "th button", "cases.html": "#answers li"}
WAIT = """new Promise((resolve) => {
  const look = () => {
    const isReady = document.readyState === "complete" && document.querySelector(SELECTOR);
    requestAnimationFrame(isReady ? () => resolve(performance.now()) : look);
  };
  look();
})"""


def target(case: int) -> list[int]:
    x, y = 50 + case * 37 % 850, 50 + case * 91 % 850
    return [x, y, x + 60, y + 30]


class Model(BaseHTTPRequestHandler):
    """The higher a route's number, the more often it hits."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        ends = body[:4096] + body[-4096:]
        route, case = (
            int(re.findall(key + rb"(\d+)", ends)[0]) for key in (b"model-", b"button #")
        )
        chance = random.Random(f"{route} {case}")
        is_hit = chance.random() < 0.4 + route % 20 * 0.028
        box = target(case if is_hit else chance.randrange(10_000))
        answer = {
            "point": {"x": box[0] + 30, "y": box[1] + 15},
            "box": dict(zip(["x_min", "y_min", "x_max", "y_max"], box, strict=True)),
        }
        reply = {
            "model": f"model-{route}",
            "choices": [{"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1500, "completion_tokens": 60},
        }
        text = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def write_corpus(folder: Path, screens: int) -> None:
    """One case a screen. A comment before the end of each PNG makes every file differ."""
    folder.mkdir(parents=True)
    png = SCREEN.read_bytes()
    lines = []
    for number in range(screens):
        chunk = b"tEXtComment\0%d" % number
        comment = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        (folder / f"{number}.png").write_bytes(png[:-12] + comment + png[-12:])
        case = {
            "id": f"case-{number}",
            "track": "grounding",
            "screen": f"{number}.png",
            "instruction": f"button #{number}",
            "box": target(number),
            "tags": {tag: f"{tag} {number % groups}" for tag, groups in TAGS.items()},
        }
        lines.append(json.dumps(case) + "\n")
    (folder / "cases.jsonl").write_text("".join(lines))


def make_run(bench: Path, folder: Path, screens: int, routes: int) -> None:
    write_corpus(folder / "corpus", screens)
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    names = [f"model-{number}" for number in range(routes)]
    edition = f'corpus = "corpus"\nroutes = {json.dumps(names)}\n'
    for number, name in enumerate(names):
        edition += (
            f'[route.{name}]\nprotocol = "openai-chat"\nmodel = "{name}"\nconcurrency = 2\n'
            f'base_url = "http://127.0.0.1:{server.server_port}/v1"\n'
            f"price = {{ input = {1 + number * 7 % 11}, output = 4 }}\n"
        )
    (folder / "large.toml").write_text(edition)
    command = [str(bench), "run", "--edition", "large.toml", "--no-report"]
    subprocess.run(command, cwd=folder, env={}, check=True, capture_output=True)
    server.shutdown()


def build(bench: Path, folder: Path) -> str:
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([bench, "report", "results/large"], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{time.perf_counter() - start:.2f} s ({cpu:.2f} s of CPU)"


class Chromium:
    """Speaks the DevTools protocol over the pipes that Chromium expects as files 3 and 4."""

    def __init__(self, profile: Path) -> None:
        flags = ["--headless", "--remote-debugging-pipe", "--window-size=1440,900", "--disable-gpu"]
        flags += [f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        program = os.environ.get("BENCH_CHROMIUM", "chromium")
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)

    def call(self, method: str, **params: Any) -> Any:
        commands, replies = self.process.stdin, self.process.stdout
        assert commands and replies
        command = {"id": 1, "method": method, "params": params, **self.session}
        commands.write(json.dumps(command).encode() + b"\0")
        commands.flush()
        while True:
            message = json.loads(b"".join(iter(lambda: replies.read(1) or b"\0", b"\0")))
            if "id" in message:
                return message["result"]

    def seconds_to(self, page: Path, selector: str) -> float:
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=page.as_uri())
        script = WAIT.replace("SELECTOR", json.dumps(selector))
        reply = self.call("Runtime.evaluate", expression=script, awaitPromise=True)
        return float(reply["result"]["value"]) / 1000


def pictures(site: Path) -> set[tuple[Path, int]]:
    files = [*site.glob("screens/*"), *site.glob("thumbnails/*")]
    return {(file, file.stat().st_ctime_ns) for file in files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--screens", type=int, default=1600)
    parser.add_argument("--routes", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="a new folder to work in and leave behind")
    arguments = parser.parse_args()
    bench = arguments.bench.resolve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        make_run(bench, folder, arguments.screens, arguments.routes)
        site = folder / "reports/large"
        print(f"{arguments.screens} screens, {arguments.routes} routes")
        print(f"first build:  {build(bench, folder)}")
        made = pictures(site)
        print(f"second build: {build(bench, folder)}, {len(pictures(site) - made)} pictures redone")
        first_page = ["index.html", "assets/style.css", "assets/page.js"]
        weight = sum((site / name).stat().st_size for name in first_page)
        print(f"first page, with style and script: {weight / 1000:.0f} KB")
        largest = max(file.stat().st_size for file in site.glob("thumbnails/*"))
        print(f"largest thumbnail: {largest / 1000:.0f} KB")
        browser = Chromium(Path(scratch) / "profile")
        try:
            for page, selector in USABLE.items():
                times = [browser.seconds_to(site / page, selector) for _ in range(LOADS)]
                middle, worst = statistics.median(times), max(times)
                print(f"{page} usable after {middle:.2f} s (median; the worst took {worst:.2f} s)")
        finally:
            browser.process.terminate()
            browser.process.wait()


if __name__ == "__main__":
    main()
