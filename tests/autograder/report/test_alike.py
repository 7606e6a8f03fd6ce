import random
import re
import tomllib
from pathlib import Path

import pytest

from autograder.record.results import Result
from autograder.report import alike

LABELLED = Path(__file__).parents[3] / "benchmarks" / "fairness" / "labelled-answers"
WORDS = [f"word{n}" for n in range(400)]


def listed(texts=(), codes=(), handed_out=""):
    results = [Result("graded", written={"why": text}) for text in texts]
    results += [Result("graded", code=code) for code in codes]
    by_name = {str(at): Result(**vars(x) | {"digest": str(at)}) for at, x in enumerate(results)}
    return {
        tuple(map(int, x.students)) for x in alike.find(list(by_name), by_name.get, handed_out, 5)
    }


@pytest.mark.parametrize("size", [8, 150])
def test_a_reworded_copy_is_listed_and_what_many_quote_is_not(size):
    rng = random.Random(size)
    prompt, book = (" ".join(rng.choices(WORDS, k=30)) for _ in range(2))
    texts = [f"{book} {' '.join(rng.choices(WORDS, k=60))}" for _ in range(size)]
    texts[0], texts[1] = f"{prompt} Yes.", f"{prompt} No."
    texts[5] = " ".join(
        "other" if at % 20 == 19 else x.upper() for at, x in enumerate(texts[2].split())
    )
    assert listed(texts, handed_out=prompt) == {(2, 5)}


def test_one_line_answers_are_never_listed():
    code = {"fit": 'def fit(k, n):\n    return bc.fit(model, {"k": k, "n": n}, draws=2000, seed=3)'}
    assert listed(codes=[code, code, {"fit": "fit = None"}]) == set()


def test_code_with_other_names_is_listed_among_answers_in_styles_of_their_own():
    answers = tomllib.loads((LABELLED / "a3.toml").read_text())["answer"]
    right = [
        x["code"] for x in answers if (x["question"], x["label"]) == ("predict_gains", "right")
    ]
    codes = [{"predict_gains": code} for code in right]
    codes.append({"predict_gains": re.sub(r"(?<![.\"'])\b(gain|before|rng)\b", r"my_\1", right[0])})
    assert listed(codes=codes) == {(0, len(right))}
