"""Checks recorded requests against the types of their maker's SDK.

Reads a file of JSON lines with `path`, `is_beta` and `body`, and prints `ok` or the first fault for
each. A key that the types do not name is a fault.
"""

import collections.abc
import functools
import json
import sys
import types
import typing
import warnings
from pathlib import Path
from typing import Any

import anthropic.types
import anthropic.types.beta.message_create_params
import anthropic.types.message_create_params
import google.genai.types
import openai.types.chat.completion_create_params
import openai.types.responses.response_create_params
import pydantic
from typing_extensions import is_typeddict


class Misfit(Exception):
    """A value that its type does not take, and the keys that lead to it."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        # Of a union's members, the one that was followed furthest is likely the one meant.
        self.depth = path.count("/")


@functools.cache
def fields(hint: Any) -> dict[str, Any]:
    return typing.get_type_hints(hint, include_extras=True)


def check(value: Any, hint: Any, path: str) -> None:
    """Pydantic would not do: it checks an `Iterable` only as it is read, and the SDKs use many."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in (Any, object):
        return
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        check(value, arguments[0], path)
    elif origin in (typing.Union, types.UnionType):
        misfits = []
        for member in arguments:
            try:
                return check(value, member, path)
            except Misfit as misfit:
                misfits.append(misfit)
        raise max(misfits, key=lambda misfit: misfit.depth)
    elif origin is typing.Literal:
        if value not in arguments:
            raise Misfit(path, f"{value!r} is none of {arguments}")
    elif is_typeddict(hint) and isinstance(value, dict):
        check_keys(value, fields(hint), path)
    elif origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        for key, item in value.items():
            check(item, arguments[1], f"{path}/{key}")
    elif origin not in (None, dict, collections.abc.Mapping) and isinstance(value, list):
        for index, item in enumerate(value):
            check(item, arguments[0], f"{path}/{index}")
    elif type(value) is not hint and (type(value), hint) != (int, float):
        raise Misfit(path, f"a {type(value).__name__} is no {hint}")


def check_keys(value: dict[str, Any], hints: dict[str, Any], path: str) -> None:
    required = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}
    if unknown := value.keys() - hints.keys():
        raise Misfit(path, f"unknown keys {sorted(unknown)}")
    if missing := required - value.keys():
        raise Misfit(path, f"missing keys {sorted(missing)}")
    for key, item in value.items():
        check(item, hints[key], f"{path}/{key}")


def check_anthropic(body: dict[str, Any], is_beta: bool) -> None:
    package: Any = anthropic.types.beta if is_beta else anthropic.types
    check(body, package.message_create_params.MessageCreateParamsNonStreaming, "")
    # A request's types leave a call's input open. Those of a reply do not.
    member = pydantic.TypeAdapter[Any](anthropic.types.ComputerToolUseBlock)
    for block in (block for message in body["messages"] for block in message["content"]):
        if block["type"] == "tool_use" and "toolset_name" in block:
            call = {key: item for key, item in block.items() if key != "cache_control"}
            member.validate_python({"caller": {"type": "direct"}} | call, extra="forbid")


def check_gemini(body: dict[str, Any]) -> None:
    """The SDK takes `contents`, and all else as one configuration. Its models forbid other keys."""
    for content in body.pop("contents"):
        google.genai.types.Content.model_validate_json(json.dumps(content))
    configuration = body.pop("generationConfig") | body
    google.genai.types.GenerateContentConfig.model_validate(configuration)


def verdict(path: str, is_beta: bool, body: dict[str, Any]) -> str:
    try:
        if path.endswith("/messages"):
            check_anthropic(body, is_beta)
        elif path.endswith("/responses"):
            responses = openai.types.responses.response_create_params
            check(body, responses.ResponseCreateParamsNonStreaming, "")
        elif path.endswith("/chat/completions"):
            chat = openai.types.chat.completion_create_params
            check(body, chat.CompletionCreateParamsNonStreaming, "")
        else:
            check_gemini(body)
    except (Misfit, pydantic.ValidationError, UserWarning) as fault:
        return " ".join(f"{path} {fault}".split())[:400]
    return "ok"


if __name__ == "__main__":
    # Google's SDK only warns of a value that an enumeration lacks.
    warnings.simplefilter("error", UserWarning)
    for line in Path(sys.argv[1]).read_text().splitlines():
        print(verdict(**json.loads(line)))
