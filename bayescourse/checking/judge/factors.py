"""Tell a ``numpyro.factor`` that is part of the likelihood from one that is part of a prior."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayescourse.checking.rubric import Case

LEAST_SHARED = 6


def twins(first: Case, other: Case) -> np.ndarray:
    """For each point of one data set, its place among the other's, or -1."""

    def rows(case: Case) -> list[bytes]:
        flat = np.concatenate([x.reshape(len(x), -1) for x in case["points"].values()], axis=1)
        return [row.tobytes() for row in flat]

    places = {row: at for at, row in enumerate(rows(other))}
    return np.array([places.get(row, -1) for row in rows(first)])


def sorted_out(found: Sequence[Mapping[str, Any]], expected: Sequence[Case]) -> list[Case]:
    """Keep in each density's likelihood only the factors that change with the data."""
    first = found[0]["density"]["likelihood"]
    same, moving = set[str](), set[str]()
    for own, case in zip(found[1:], expected[1:], strict=True):
        places = twins(expected[0], case)
        if (shared := places >= 0).sum() < LEAST_SHARED:
            continue
        logs = {
            term["sites"][0]: term["log"][places[shared]] for term in own["density"]["likelihood"]
        }
        for term in (term for term in first if term["is_factor"] and term["sites"][0] in logs):
            is_same = np.array_equal(term["log"][shared], logs[term["sites"][0]], equal_nan=True)
            (same if is_same else moving).add(term["sites"][0])

    def kept(density: Mapping[str, Any]) -> dict[str, Any]:
        terms = [term for term in density["likelihood"] if term["sites"][0] not in same - moving]
        return {**density, "likelihood": terms}

    return [{**own, "density": kept(own["density"])} for own in found]
