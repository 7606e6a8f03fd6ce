"""Catch the model behind a fit, as `bc.fit` or NumPyro's `MCMC` is given it."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from numpyro.infer import MCMC

from bayescourse import fitting

_RUN_OPTIONS = ("extra_fields", "init_params")


@dataclass
class Fit:
    model: partial[Any]  # with its data
    draws: Callable[[], Mapping[str, Any]] = dict  # as (chain, draw, ...)

    def is_of(self, model: Any, data: Mapping[str, Any]) -> bool:
        """Whether it fits just this function to just these arguments."""
        if self.model.func is not model:
            return False
        given = inspect.signature(model).bind(*self.model.args, **self.model.keywords).arguments
        return given.keys() == data.keys() and all(np.array_equal(given[n], data[n]) for n in data)


class _Caught(BaseException):
    """Ends an answer whose fit need not run."""


@contextlib.contextmanager
def fits(stop_at: int = 0) -> Iterator[list[Fit]]:
    """Yield a list that gains each fit. The block ends as fit number `stop_at` begins."""
    found: list[Fit] = []
    sample, run = fitting.sample, MCMC.run

    def note(model: Any, arguments: Any, keywords: Any) -> Fit:
        found.append(Fit(partial(model, *arguments, **keywords)))
        if len(found) == stop_at:
            raise _Caught
        return found[-1]

    def sampling(model: Any, datasets: Any, settings: Any) -> Any:
        if not (callable(model) and isinstance(datasets[0], Mapping)):
            return sample(model, datasets, settings)
        fit, runs = note(model, (), datasets[0]), sample(model, datasets, settings)
        fit.draws = lambda: runs[0].groups["posterior"]
        return runs

    def running(mcmc: MCMC, rng_key: Any, *arguments: Any, **keywords: Any) -> None:
        if model := getattr(mcmc.sampler, "model", None):
            data = {name: x for name, x in keywords.items() if name not in _RUN_OPTIONS}
            note(model, arguments, data).draws = partial(mcmc.get_samples, group_by_chain=True)
        run(mcmc, rng_key, *arguments, **keywords)

    patches = (
        mock.patch.object(fitting, "sample", sampling),
        mock.patch.object(MCMC, "run", running),
    )
    with patches[0], patches[1], contextlib.suppress(_Caught):
        yield found
