import math

from autograder.keys import Function, Mistake


def counts(rng):
    return [{"k": rng.integers(5, 8), "n": 8}, {"k": rng.integers(100, 200), "n": 617}]


SHARED = {"data": counts, "reading": "Chapter 3.", "hint": "Mind the prior."}
QUESTIONS = [
    Function(
        name="mean_rate",
        reference=lambda k, n: (k + 1) / (n + 2),
        mistakes=[Mistake("No prior", lambda k, n: k / n, "This is the proportion.", 0.25)],
        **SHARED,
    ),
    Function(name="log_odds", reference=lambda k, n: math.log((k + 1) / (n - k + 1)), **SHARED),
]
