"""Measures how many answers a second the installed wheel scores, on one thread.

Build the wheel with --release.
"""

import json
import random
import time
from collections.abc import Callable

import vision_ui_bench as bench

ANSWERS = 200_000
FORMS: dict[str, Callable[[int, int], str]] = {
    "json": lambda x, y: json.dumps({"point": {"x": x, "y": y}, "box": None}),
    "qwen": lambda x, y: f'```json\n[{{"point_2d": [{x}, {y}], "label": "it"}}]\n```',
    "auto": lambda x, y: f"<think>{'It is near the top. ' * 20}</think>I would click ({x}, {y}).",
}


def main() -> None:
    corpus = bench.load_corpus("pilot")
    cases = corpus.cases().filter(track="grounding")["case"].to_list()
    draw = random.Random(0)
    for reader, form in FORMS.items():
        scorer = corpus.scorer(reader=reader)
        answers = [
            (draw.choice(cases), form(draw.randrange(1000), draw.randrange(1000)))
            for _ in range(ANSWERS)
        ]
        assert all(scorer.score(case, text).valid for case, text in answers[:1000])
        for method in (scorer.reward, scorer.score):
            began = time.process_time()
            for case, text in answers:
                method(case, text)
            rate = ANSWERS / (time.process_time() - began)
            print(f"{reader:5} {method.__name__:6} {rate:>11,.0f} a second")


if __name__ == "__main__":
    main()
