"""Running an edition, and reading a run."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _frames, _native
from ._function import Function
from ._types import BenchError, log, to_json

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped, import-not-found, unused-ignore]
    import polars


class Run(_frames.HasCases):
    """A scored run. `run` and `load_run` give one."""

    def __init__(self, results: _native.Results) -> None:
        self._native = results
        for alteration in results.alterations():
            log.warning("%s", alteration)

    def __repr__(self) -> str:
        return f"<Run {self.path}{'' if self.complete else ', incomplete'}>"

    @property
    def path(self) -> Path:
        """The run's folder."""
        return self._native.dir()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds: rows, picks, findings and the money spent."""
        summary: dict[str, Any] = json.loads(self._native.summary())
        return summary

    @property
    def complete(self) -> bool:
        """Whether every planned trial has its answer."""
        return all(row["retained"] == row["planned"] for row in self.summary["rows"])

    def _cases(self) -> bytes:
        return self._native.cases()

    @overload
    def leaderboard(self, frame: Literal["polars"] = "polars") -> polars.DataFrame: ...
    @overload
    def leaderboard(self, frame: Literal["pandas"]) -> pandas.DataFrame: ...
    def leaderboard(self, frame: str = "polars") -> polars.DataFrame | pandas.DataFrame:
        """A row for each route and track, as in `leaderboard.csv`."""
        return _frames.read(self._native.leaderboard(), frame)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Scores the run in this folder from its journal. It asks nothing and writes nothing."""
    return Run(_native.Results(Path(path).expanduser().absolute()))


def run(
    edition: str | os.PathLike[str] | None = None,
    *,
    routes: str | Function | Iterable[str | Function] | None = None,
    name: str | None = None,
    out: str | os.PathLike[str] = ".",
    tracks: str | Iterable[str] | None = None,
    tags: Mapping[str, str | Iterable[str]] | None = None,
    limit: int | None = None,
    repeats: int | None = None,
    budget: float | None = None,
    retry_failed: bool = False,
    report: bool = True,
    allow_hosts: str | Iterable[str] = (),
    allow_command: bool = False,
) -> Run:
    """Asks, scores and reports, as `bench run` does. The same call again continues the run.

    Each keyword means what the flag of that name does. Without `edition` it is the pilot, and
    without `routes` all of the edition's are asked. Ctrl-C raises `KeyboardInterrupt` once the
    replies in flight are stored. A run with failed trials is returned: see `Run.complete`.
    """
    chosen = _some("routes", routes)
    functions = {route._name: route for route in chosen if isinstance(route, Function)}
    names = [route._name if isinstance(route, Function) else route for route in chosen]
    if twice := [name for name in functions if names.count(name) > 1]:
        raise BenchError(f"two routes are named `{twice[0]}`", "give each function its own name")
    arguments = {
        "edition": None if edition is None else os.path.expanduser(edition),
        "routes": names,
        "functions": {name: function._keys for name, function in functions.items()},
        "name": name,
        "tracks": _some("tracks", tracks),
        "tags": [(key, one) for key, values in (tags or {}).items() for one in _some(key, values)],
        "limit": limit,
        "repeats": repeats,
        "budget": budget,
        "retry_failed": retry_failed,
        "report": report,
        "allow_hosts": _some("allow_hosts", allow_hosts or None),
        "allow_command": allow_command,
    }
    results = _native.run(
        to_json(arguments),
        Path(out).expanduser().absolute(),
        lambda name, request: functions[name]._reply(request),
        log.log,
    )
    return Run(results)


def _some(keyword: str, given: object) -> list[Any]:
    if given is None:
        return []
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    # An empty list must not come to mean everything, which may cost money.
    if not items:
        raise BenchError(f"`{keyword}` is empty", "name at least one, or leave it out for all")
    if any(callable(item) for item in items):
        remedy = 'name it: Function("mine", answer, version="1")'
        raise BenchError(f"`{keyword}` holds a bare function", remedy)
    return items
