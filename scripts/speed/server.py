"""A loopback server that speaks openai-chat and does as little as it can.

Usage: server.py DELAY_SECONDS REQUESTS_PER_SECOND LIMITER [PEM]. It prints its port.
A rate of 0 is no limit. LIMITER is `bucket` or `window`; neither tells its limit.
With PEM, a file that holds a key and its certificate, it speaks HTTPS.
"""

import asyncio
import json
import re
import ssl
import statistics
import sys
import time
from collections import deque
from typing import cast

ANSWER = {
    "point": {"x": 200, "y": 300},
    "box": {"x_min": 100, "y_min": 200, "x_max": 300, "y_max": 400},
}
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "m",
    "choices": [
        {
            "index": 0,
            "message": {"role": "assistant", "content": json.dumps(ANSWER)},
            "finish_reason": "stop",
        }
    ],
    "usage": {"prompt_tokens": 1900, "completion_tokens": 40, "total_tokens": 1940},
}
SCRATCH = memoryview(bytearray(1 << 20))


def response(status: int, body: object) -> bytes:
    text = json.dumps(body)
    head = f"HTTP/1.1 {status} -\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(text)}\r\n\r\n{text}".encode()


ANSWERED = response(200, COMPLETION)
REFUSED = response(429, {"error": {"message": "Too many requests"}})


class Provider:
    def __init__(self, delay: float, rate: float, limiter: str) -> None:
        self.delay, self.rate, self.limiter = delay, rate, limiter
        self.tokens, self.filled = rate, time.monotonic()
        self.window: deque[float] = deque()
        self.held: list[float] = []
        self.refused = 0

    def accepts(self, now: float) -> bool:
        if not self.rate:
            return True
        if self.limiter == "bucket":
            self.tokens = min(self.rate, self.tokens + (now - self.filled) * self.rate)
            self.filled = now
            has_room = self.tokens >= 1
            self.tokens -= has_room
            return has_room
        while self.window and self.window[0] <= now - 1:
            self.window.popleft()
        has_room = len(self.window) < self.rate
        if has_room:
            self.window.append(now)
        return has_room

    def report(self) -> dict[str, object]:
        held = statistics.median(self.held) if self.held else None
        counts = {"answered": len(self.held), "refused": self.refused}
        return {"data": [{"id": "m"}], "median_held_s": held, **counts}


class Connection(asyncio.BufferedProtocol):
    """Counts a body's bytes and keeps none of them."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.head = b""
        self.unread: int | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return SCRATCH[:4096] if self.unread is None else SCRATCH

    def buffer_updated(self, nbytes: int) -> None:
        if self.unread is None:
            self.head += bytes(SCRATCH[:nbytes])
            head, complete, body = self.head.partition(b"\r\n\r\n")
            if not complete:
                return
            length = re.search(rb"(?i)content-length: *(\d+)", head)
            self.unread = (int(length[1]) if length else 0) - len(body)
        else:
            self.unread -= nbytes
        if self.unread <= 0:
            self.respond()
            self.head, self.unread = b"", None

    def respond(self) -> None:
        now = time.monotonic()
        if self.head.startswith(b"GET"):
            self.transport.write(response(200, self.provider.report()))
        elif self.provider.accepts(now):
            asyncio.get_running_loop().call_later(self.provider.delay, self.answer, now)
        else:
            self.provider.refused += 1
            self.transport.write(REFUSED)

    def answer(self, received: float) -> None:
        self.provider.held.append(time.monotonic() - received)
        self.transport.write(ANSWERED)


async def main() -> None:
    provider = Provider(float(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
    loop = asyncio.get_running_loop()
    tls = None
    if sys.argv[4:]:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(sys.argv[4])
    server = await loop.create_server(
        lambda: Connection(provider), "127.0.0.1", 0, backlog=1024, ssl=tls
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
