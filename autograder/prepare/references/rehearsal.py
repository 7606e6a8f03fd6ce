"""Run each of a key's functions once, so that an error shows before the long work starts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from autograder import keys
from autograder.errors import CourseError
from autograder.prepare.references import posteriors
from autograder.prepare.references.posteriors import UnfitError, accepted
from bayescourse.checking import plain
from bayescourse.checking.evidence import catching
from bayescourse.checking.evidence.outline import Outline


def rehearse(questions: Sequence[keys.Question], path: Path) -> None:
    for question in questions:
        try:
            _rehearse(question)
        except UnfitError as error:
            raise CourseError(
                f"In {path}, line {question.line}, {question.name} is refused: {error}."
            ) from error
        except Exception as error:
            place = f"{path} fails on {question.name}, the question of line {question.line}."
            raise CourseError(f"{place} {keys.located(error, path)}") from error


def _rehearse(question: keys.Question) -> None:
    rng = np.random.default_rng(0)
    datasets = plain.loads(plain.dumps(list(question.data(rng))))
    if not (datasets and all(isinstance(data, dict) for data in datasets)):
        raise UnfitError("its data function must return a list of dicts")
    if len(datasets) < 2 and any(datasets):
        raise UnfitError("its data function must return a list of two or more data sets")
    data = datasets[0]
    if isinstance(question, keys.Draws):
        needed = [question.least_draws] * isinstance(question.least_draws, str) + [
            "seed"
        ] * question.seeded
        if lacking := [str(name) for name in needed if name not in data]:
            raise UnfitError(f"its data have no argument called {lacking[0]}")
    if isinstance(question, keys.Prediction):
        question.truth(rng, **accepted(question.truth, data))
    for source in _sources(question):
        _try(question, source, data, rng)


def _sources(question: keys.Question) -> Iterator[Any]:
    yield question.reference
    yield from (mistake.answer for mistake in question.mistakes)
    yield from filter(
        None, [getattr(question, "posterior", None), getattr(question, "naive", None)]
    )


def _try(
    question: keys.Question, source: Any, data: dict[str, Any], rng: np.random.Generator
) -> None:
    names = [*getattr(question, "quantities", ()), *getattr(question, "derived", ())]
    if isinstance(source, keys.Exact):
        found = list(
            source.quantities(lambda: rng.random(8), **posteriors.accepted(source.quantities, data))
        )
    elif isinstance(question, keys.Model | keys.Draws):
        found = list(Outline.of(partial(source, **accepted(source, data))).trace)
    elif callable(source):
        found = []
        with catching.fits(stop_at=1):
            source(**accepted(source, data))
    else:
        found = []
    if lacking := [name for name in names if name not in found]:
        raise UnfitError(f"one of its functions has no quantity called {lacking[0]}")
