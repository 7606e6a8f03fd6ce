import random
import re

import pytest

from autograder.record.results import Result
from autograder.report import alike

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


OWN_MODELS = [
    """def predict(g, x, y, new_g):
    def model():
        with numpyro.plate("group", 3):
            level = numpyro.sample("level", dist.Normal(0, 10))
            slope = numpyro.sample("slope", dist.Normal(0, 1))
        scale = numpyro.sample("scale", dist.HalfNormal(8))
        numpyro.sample("y", dist.StudentT(4, level[g] + slope[g] * x, scale), obs=y)
    found = as_draws(bc.fit(model))
    return found["level"].reshape(-1, 3)[:, new_g]""",
    """def lines(g, x, y=None):
    with numpyro.plate("group", 3):
        a = numpyro.sample("a", dist.Normal(0, 10))
        s = numpyro.sample("s", dist.Gamma(4, 0.5))
    b = numpyro.sample("b", dist.Normal(0, 1))
    numpyro.sample("y", dist.Normal(a[g] + b * x, s[g]), obs=y)

def predict(g, x, y, new_g):
    result = bc.fit(lines, {"g": g, "x": x, "y": y})
    return bc.predict(lines, {"g": new_g, "x": 0}, result).posterior_predictive["y"]""",
]


def test_code_with_other_names_is_listed_and_another_way_to_the_same_end_is_not():
    renamed = re.sub(r'(?<!")\b(level|slope|found)\b', r"my_\1", OWN_MODELS[0])
    assert listed(codes=[{"predict": code} for code in (*OWN_MODELS, renamed)]) == {(0, 2)}
