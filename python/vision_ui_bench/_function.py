"""A Python function as a route."""

from __future__ import annotations

import inspect
import json
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from ._types import BenchError, Request, log, read_request


class Function:
    """A route whose model is `answer`, which gets a `Request` and returns the model's text.

    A continued run keeps the answers that were given under the same `name`, `version` and request.
    Nothing looks at the code or the weights, so change `version` when they change. `settings` are
    the keys of a route, such as `reader="auto"` or `max_image_side=1024`.
    """

    def __init__(
        self, name: str, answer: Callable[[Request], str], *, version: str, **settings: Any
    ) -> None:
        if not isinstance(name, str) or not callable(answer) or inspect.iscoroutinefunction(answer):
            raise BenchError(
                "a Function needs a name, and a function that is not `async`",
                'write Function("mine", answer, version="1"), with def answer(request) -> str',
            )
        if version is None or not str(version).strip():
            raise BenchError(f"the function `{name}` has no version", 'give one, such as "1"')
        self._name = name
        self._answer = answer
        self._keys = route_keys(name, str(version), settings)
        self._has_raised = False

    def __repr__(self) -> str:
        return f"<Function {self._keys['model']}>"

    def _reply(self, request: bytes) -> bytes:
        try:
            text = self._answer(read_request(request))
            if isinstance(text, str):
                reply = {"text": text}
            else:
                reply = {"error": f"the function returned {type(text).__name__}, and not str"}
        except Exception as error:  # noqa: BLE001
            if not self._has_raised:
                self._has_raised = True
                log.warning("%s raised this, which fails one trial:", self._name, exc_info=True)
            reply = {"error": "".join(traceback.format_exception_only(error)).strip()}
        return json.dumps(reply, ensure_ascii=False).encode(errors="replace")


def route_keys(name: str, version: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    if reserved := settings.keys() & {"function", "model", "command", "baseline", "base_url"}:
        raise BenchError(f"`{min(reserved)}` is not a setting of a function", "leave it out")
    given = {key: value for key, value in settings.items() if value is not None}
    return {**given, "function": name, "model": f"{name}@{version}"}
