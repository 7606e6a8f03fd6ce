"""Results of several numbers earn credit by part, in any container, and slips are named."""

import itertools

import numpy as np
import pandas as pd
import pytest

from autograder import keys
from autograder.prepare.references.rubrics import make_rubric, verdict_on
from bayescourse.checking import SelfCheck
from bayescourse.checking.self_check import pack

TEXTS = {"reading": "", "hint": ""}


def summary(y):
    return y.mean(), y.min(), y.max()


def shares(rng):
    return [{"y": rng.uniform(0.1, 0.9, 7)} for _ in range(3)]


MISTAKES = [keys.Mistake("Ends halved", lambda y: (y.mean(), y.min() / 2, y.max() / 2), "", 0.9)]
RUBRIC = make_rubric(keys.Function(name="f", reference=summary, data=shares, **TEXTS), "a secret")


@pytest.mark.parametrize(
    ("wrap", "credit", "words"),
    [
        (list, 1, ""),
        (np.array, 1, ""),
        (lambda x: (x[0], x[1:]), 1, ""),
        (lambda x: np.float32(x)[:, None], 1, ""),
        (lambda x: dict(zip("cab", x, strict=True)), 1, ""),
        (lambda x: {"high": x[2], "mean": x[0], "low": x[1]}, 0, "a person must see"),
        (lambda x: {"mean": x[0], "low": x[2], "high": x[1]}, 0, "a person must see"),
        (lambda x: x[1:], 2 / 3, "The first value is wrong. The rest is right."),
        (lambda x: pd.Series(x, index=list("cab")), 1, ""),
        (lambda x: pd.DataFrame([x]), 1, ""),
        (lambda x: pd.DataFrame({"value": x}), 1, ""),
        (lambda x: 100 * np.array(x), 0.8, "percentage"),
        (lambda x: np.round(100 * np.array(x), 1), 0.8, "percentage"),
        (lambda x: np.round(x, 2), 0.8, "rounded"),
        (lambda x: np.round(x, 1), 0.8, "rounded"),
        (lambda x: (x[1], x[2], x[0]), 0.8, "order"),
        (lambda x: (*x, 7), 0.8, "other values"),
        (
            lambda x: (x[0], x[1], x[2] * 1.01),
            2 / 3,
            "The third value is wrong. The rest is right.",
        ),
        (lambda x: (100 * x[0], 0, 0), 0.8 / 3, "percentage"),
        (lambda x: x[:2], 2 / 3, "third"),
        (lambda x: np.round(np.array(x) + 0.02, 2), 0, "first"),
        (lambda x: [*np.linspace(0, 1, 50), *x], 0, ""),
        (lambda x: (0.5, 0.1, 0.9), 0, "same whatever the input"),
        (lambda x: "done", 0, ""),
    ],
)
def test_forms_of_a_result(wrap, credit, words):
    verdict = verdict_on(lambda y: wrap(summary(y)), RUBRIC)
    assert verdict.credit == pytest.approx(credit)
    assert words in verdict.explanation


def test_fewer_mistakes_never_earn_less_even_beside_a_generous_key():
    question = keys.Function(name="f", reference=summary, data=shares, mistakes=MISTAKES, **TEXTS)
    rubric = make_rubric(question, "a secret")
    credits = {
        wrong: verdict_on(lambda y, w=wrong: summary(y) / (1 + np.array(w)), rubric).credit
        for wrong in itertools.product([0, 1], repeat=3)
    }
    assert credits[0, 1, 1] == credits[0, 1, 0] == 0.9
    for fewer, more in itertools.product(credits, repeat=2):
        assert (np.array(fewer) > more).any() or credits[fewer] >= credits[more]


def test_monte_carlo_error_is_allowed_for_and_no_more():
    def tail(y, seed=0, shift=0):
        return np.mean(np.random.default_rng(seed).normal(shift, 1, 10_000) > y[0])

    rubric = make_rubric(keys.Function(name="f", reference=tail, data=shares, **TEXTS), "a secret")
    assert {verdict_on(lambda y, s=s: tail(y, s), rubric).credit for s in range(100, 300)} == {1}
    assert verdict_on(lambda y: tail(y, shift=0.25), rubric).credit == 0


def test_a_library_that_is_ruled_out_earns_nothing():
    import statistics

    question = keys.Function(
        name="f", reference=lambda y: y.mean(), data=shares, without=["statistics"], **TEXTS
    )
    rubric = make_rubric(question, "a secret")
    assert verdict_on(lambda y: statistics.fmean(y), rubric).finding == "Method ruled out"
    assert verdict_on(lambda y: sum(y) / len(y), rubric).credit == 1


@pytest.mark.parametrize(
    ("right", "answer", "credit"),
    [
        *(("b", answer, 1) for answer in ("b", " B. ", "(b)", ["b"], lambda: "b")),
        *(("b", answer, 0) for answer in ("a", "ab", "e", "", 2, "bad", None, ...)),
        *((["a", "c"], answer, 1) for answer in ("a, c", "CA", {"c", "a"}, "a and c")),
        (["a", "c"], "a", 0.5),
        (["a", "c"], "abcd", 0),
    ],
)
def test_multiple_choice(right, answer, credit):
    question = keys.Fixed(name="f", options=list("abcd"), reference=right, reading="")
    assert verdict_on(answer, make_rubric(question, "a secret")).credit == credit


@pytest.mark.parametrize(
    ("answer", "credit"),
    [(0.6923, 1), (0.69, 1), (0.7, 1), ([0.5, 9 / 13], 0), (69.2, 0.8), (0.68, 0), (1, 0)],
)
def test_a_number_about_the_real_data(answer, credit):
    rubric = make_rubric(keys.Fixed(name="f", reference=9 / 13, reading=""), "a secret")
    assert verdict_on(answer, rubric).credit == credit


def test_the_self_check_does_not_give_a_fixed_answer_away(capsys):
    def check(right):
        question = keys.Fixed(name="f", options=list("ab"), reference=right, reading="")
        return pack([make_rubric(question, "practice")])

    assert check("a") == check("b")
    exec("self_check('f')", {"self_check": SelfCheck(check("a")), "f": "b"})
    assert "? f: Checked only in grading" in capsys.readouterr().out
