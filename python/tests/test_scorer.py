"""Scoring in memory."""

import itertools
import json
import pickle
from typing import Any

import pytest
import vision_ui_bench as bench

ANSWERS = [
    '{"point": {"x": 480, "y": 320}, "box": {"x_min": 9, "y_min": 9, "x_max": 500, "y_max": 400}}',
    '{"found": true}',
    "No.",
    "",
    "click (120, 80)",
    '{"point": null, "box": null}',
    '<think>hm</think>{"found": false}',
]


@pytest.mark.parametrize(
    "settings", [{}, {"reader": "auto", "coordinates": "pixels", "max_image_side": 640}]
)
def test_requests_and_verdicts_are_those_of_a_run(settings: dict[str, Any]) -> None:
    answers, requests = itertools.cycle(ANSWERS), []

    def answer(request: bench.Request) -> str:
        requests.append(request)
        return next(answers)

    route = bench.Function("mine", answer, version="1", **settings)
    trials = bench.run(routes=route, tags={"platform": "mobile"}, repeats=7, report=False).cases()
    assert set(trials["outcome"]) == {"correct", "wrong", "invalid"}
    scorer = bench.load_corpus("pilot").scorer(**settings)
    for trial in trials.iter_rows(named=True):
        case, text = trial["case"], trial["answer"] or ""
        verdict = scorer.score(case, text)
        for name in ("correct", "valid", "lenient_correct", "cause", "detail"):
            assert getattr(verdict, name) == trial[name]
        assert (verdict.point or (None, None)) == (trial["point_x"], trial["point_y"])
        assert scorer.reward(case, text) == trial["correct"]
    for case in trials.group_by("track").first()["case"]:
        assert scorer.request(case) in requests


def test_a_hit_is_rewarded_in_another_process_too() -> None:
    corpus = bench.load_corpus("pilot")
    scorer: bench.Scorer = pickle.loads(pickle.dumps(corpus.scorer(reader="bare")))
    target = corpus.cases().filter(track="grounding", positive=True).row(0, named=True)
    case, (left, top, right, bottom) = target["case"], json.loads(target["json"])["box"]
    assert scorer.reward(case, f"({left + 1}, {top + 1})") == 1.0
    assert scorer.reward(case, f"({right + 1}, {top + 1})") == 0.0
    assert scorer.reward(case, "\ud83d\0") == 0.0
    boxed = scorer.score(case, f"[{left}, {top}, {right}, {bottom}]")
    assert boxed.box == (left, top, right, bottom) and boxed.iou and boxed.iou > 0.999


def test_what_cannot_be_scored_is_refused() -> None:
    pilot, tasks = bench.load_corpus("pilot"), bench.load_corpus("agent")
    with pytest.raises(bench.BenchError, match="did you mean `orders/channel`"):
        pilot.scorer().reward("orders/chanel", "")
    with pytest.raises(bench.BenchError, match="did you mean `coordinates`"):
        pilot.scorer(coordinate="pixels")
    with pytest.raises(bench.BenchError, match="is a browser task"):
        tasks.scorer().reward(tasks.cases().filter(track="task")["case"][0], "")
