"""Learn whose fault a failure is, by doing the same with a model that is known to be right.

A traceback cannot tell: a model's mistake can surface deep in JAX, and a change in NumPyro can
surface on a line of the model.
"""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import numpyro
from numpyro import distributions as dist

from bayescourse import own_code
from bayescourse.dependencies import library_error
from bayescourse.errors import ModelError, ModelFunction


@contextlib.contextmanager
def on_failure(attempt: Callable[[ModelFunction, dict[str, Any]], Any]) -> Iterator[None]:
    """Let the block's error stand if `attempt(model, data)` works, else raise `LibraryError`."""
    try:
        yield
    except Exception as error:
        if not own_code.stub_behind(error):
            try:
                attempt(_known_model, {"with_discrete": _was_summing_out(_original(error))})
            except Exception as failure:
                raise library_error(_original(failure)) from _original(failure)
        raise


def _known_model(with_discrete: bool) -> None:
    """It has a plate, a lookup, a derivative rule and a derived site, as each has its own path."""
    with numpyro.plate("groups", 2):
        theta = numpyro.sample("theta", dist.Beta(2, 2))
    rate = numpyro.deterministic("rate", jax.nn.relu(theta[np.array([0, 1, 1])]))
    with numpyro.plate("trials", 3):
        if with_discrete:
            rate += numpyro.sample("z", dist.Bernoulli(0.5), infer={"enumerate": "parallel"})
        numpyro.sample("k", dist.Poisson(rate), obs=np.array([1, 0, 2]))


def _was_summing_out(error: Exception) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return any("funsor" in frame.filename or frame.name == "summing_out" for frame in frames)


def _original(error: Exception) -> Exception:
    """The error as it was before it was laid at the model's door."""
    cause = error.__cause__
    return cause if isinstance(error, ModelError) and isinstance(cause, Exception) else error
