"""The expected result of a function, with the Monte Carlo error that its own runs show."""

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any
from unittest import mock

import jax
import numpy as np

from autograder.prepare.references.posteriors import UnfitError, accepted
from bayescourse.checking import evidence, plain
from bayescourse.checking.rubric import Case

RUNS = 20
# With 20 runs, a right answer that is as noisy as the key's lies further out 1 time in 4 million.
DEVIATIONS = 8


def run(answer: Any, operation: str, data: dict[str, Any], **details: Any) -> Any:
    request = {"operation": operation, "name": getattr(answer, "__name__", "a mistake")}
    data = accepted(answer, data) if callable(answer) else data
    reply = evidence.collect(answer, request | {"data": data} | details)
    if "evidence" not in reply:
        raise UnfitError(reply["explanation"].rstrip("."))
    return reply["evidence"]


def expected(function: Any, data: dict[str, Any]) -> Case:
    results = [run(function, "value", data)]
    if not callable(function) or plain.dumps(results[0]) == plain.dumps(_rerun(function, data, 1)):
        return {"value": results[0]}
    results += [_rerun(function, data, seed) for seed in range(1, RUNS)]
    return _pooled(results)


def _pooled(results: list[Any]) -> Case:
    first = results[0]
    if isinstance(first, dict | list):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        items = [_pooled([result[key] for result in results]) for key in keys]
        sides = {side: [item[side] for item in items] for side in ("value", "slack")}
        if isinstance(first, list):
            return sides
        return {side: dict(zip(first, x, strict=True)) for side, x in sides.items()}
    if isinstance(first, str):
        if len(set(results)) > 1:
            raise UnfitError("the text that its reference returns depends on the random seed")
        return {"value": first, "slack": 0}
    return {
        "value": np.mean(results, axis=0),
        "slack": DEVIATIONS * np.std(results, axis=0, ddof=1),
    }


def _rerun(function: Any, data: dict[str, Any], seed: int) -> Any:
    data = accepted(function, data)
    if "seed" in inspect.signature(function).parameters:
        data["seed"] = seed
    with reseeded(seed):
        return run(function, "value", data)


@contextlib.contextmanager
def reseeded(shift: int) -> Iterator[None]:
    """Move each seed that a key's function has written into it."""

    def shifted(make: Any) -> Any:
        def made(seed: Any = None, **options: Any) -> Any:
            return make(seed + 1000 * shift if isinstance(seed, int) else seed, **options)

        return made

    with (
        mock.patch.object(np.random, "default_rng", shifted(np.random.default_rng)),
        mock.patch.multiple(
            jax.random, key=shifted(jax.random.key), PRNGKey=shifted(jax.random.PRNGKey)
        ),
    ):
        yield
