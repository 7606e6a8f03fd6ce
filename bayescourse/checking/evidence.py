"""Run an answer on given data, and return what it did as plain data."""

import copy
import inspect
import math
import traceback
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import stats

from bayescourse import own_code
from bayescourse.checking import densities
from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import AnswerError
from bayescourse.compiling.compiler import without_debugging
from bayescourse.dependencies import LibraryError
from bayescourse.draws import as_draws
from bayescourse.errors import ModelError
from bayescourse.sampling import trial
from bayescourse.sampling.run import Settings, sample

EXPRESSION = "__expression__"
MAX_VALUES = 1_000_000
Answer = Callable[..., Any]


def collect(answer: Any, request: Mapping[str, Any]) -> dict[str, Any]:
    """Carry out a judge's request. The reply holds ``evidence``, or ``finding`` and why."""
    with warnings.catch_warnings(action="ignore"):
        return collect_with_warnings(answer, request)


def collect_with_warnings(answer: Any, request: Mapping[str, Any]) -> dict[str, Any]:
    """As `collect`, for a caller that sees to the warnings itself."""
    name = request["name"]
    try:
        if not callable(answer):
            raise AnswerError(Finding.NO_ANSWER, f"The notebook defines no function called {name}.")
        data = _named_as_in(answer, arguments(request["data"]))
        return {"evidence": _OPERATIONS[request["operation"]](answer, data, request)}
    except AnswerError as error:
        return {"finding": error.finding, "explanation": error.explanation}
    except LibraryError as error:
        return {"finding": Finding.LIBRARY_FAULT, "explanation": str(error)}
    except (Exception, SystemExit) as error:
        if own_code.stub_behind(error):
            text = f"{name} still holds, or calls something that holds, raise NotImplementedError."
            return {"finding": Finding.NO_ANSWER, "explanation": text}
        cause = traceback.format_exception_only(error)[0].strip()
        cause = str(error) if isinstance(error, ModelError) else cause
        return {"finding": Finding.ERROR, "explanation": f"Running {name} failed. {cause[:400]}"}


def arguments(data: Mapping[str, Any]) -> dict[str, Any]:
    """Make a private copy of the data, in which each expression has become its value."""
    libraries = {"np": np, "jnp": jnp, "stats": stats}
    return {
        name: eval(value[EXPRESSION], libraries)
        if isinstance(value, dict) and EXPRESSION in value
        else copy.deepcopy(value)
        for name, value in data.items()
    }


def _named_as_in(answer: Answer, data: dict[str, Any]) -> dict[str, Any]:
    """Match the data to arguments that the student renamed, in order."""
    names = list(inspect.signature(answer).parameters)
    unused = iter(name for name in names if name not in data)
    try:
        inspect.signature(answer).bind(**data)
    except TypeError:
        return {name if name in names else next(unused, name): x for name, x in data.items()}
    return data


def _value(answer: Answer, data: dict[str, Any], request: Mapping[str, Any]) -> Any:
    return _plain(answer(**data), request["name"])


def _plain(value: Any, name: str) -> Any:
    if value is None:
        raise AnswerError(Finding.NO_RESULT, f"{name} gave None. Does it end with return?")
    if isinstance(value, str):
        return value[:1000]
    if isinstance(value, Mapping):
        return {str(key): _plain(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, name) for item in value]
    array = np.asarray(value)
    if array.dtype.kind not in "biufU" or array.size > MAX_VALUES:
        raise AnswerError(
            Finding.WRONG_KIND_OF_RESULT, f"{name} returned a {type(value).__name__}."
        )
    return array


# Uncompiled, NumPyro's own sampler would take many minutes.
@without_debugging()
def _draws(answer: Answer, data: dict[str, Any], request: Mapping[str, Any]) -> Any:
    returned, names = answer(**data), list(request["shapes"])
    if returned is None:
        raise AnswerError(
            Finding.NO_RESULT, f"{request['name']} gave None. Does it end with return?"
        )
    if hasattr(returned, "columns"):
        returned = dict(returned.items())
    if len(names) == 1 and (isinstance(returned, list) or hasattr(returned, "dtype")):
        returned = {names[0]: returned}
    try:
        found = as_draws(returned)
    except ValueError as error:
        raise AnswerError(Finding.WRONG_KIND_OF_RESULT, str(error)) from error
    if "posterior_predictive" in getattr(returned, "children", ()):
        found |= as_draws(returned["posterior_predictive"])
    return _select(found, request["shapes"])


def _sample(answer: Answer, data: dict[str, Any], request: Mapping[str, Any]) -> Any:
    settings = Settings(request["draws"], 1000, 4, request["seed"], 0.95, log_likelihood=False)
    return _select(sample(answer, [data], settings)[0].groups["posterior"], request["shapes"])


@without_debugging()
def _density(answer: Answer, data: dict[str, Any], request: Mapping[str, Any]) -> Any:
    easy = {"points": {"theta": np.full((1, 2), 0.5)}, "shapes": {"theta": [2]}, "inside": 1}
    with trial.on_failure(partial(densities.at_points, request=easy), besides=AnswerError):
        return densities.at_points(answer, data, request)


def _select(found: Mapping[str, np.ndarray], shapes: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Pick out the named quantities as (chain, draw, ...), thinned if there are very many."""
    densities.require(shapes, found)
    chosen = {name: _by_chain(name, found[name], tuple(shape)) for name, shape in shapes.items()}
    if len({values.shape[:2] for values in chosen.values()}) > 1:
        raise AnswerError(Finding.WRONG_SHAPE, "The quantities have different numbers of draws.")
    step = math.ceil(sum(values.size for values in chosen.values()) / MAX_VALUES) or 1
    return {name: values[:, ::step] for name, values in chosen.items()}


def _by_chain(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    axes = [length for length in values.shape if length != 1]
    own = [length for length in shape if length != 1]
    lead = axes[: len(axes) - len(own)]
    if axes[len(lead) :] != own or len(lead) > 2:
        raise AnswerError(
            Finding.WRONG_SHAPE, f"The draws of {name} do not have the shape asked for."
        )
    values = values.astype(float).reshape(*[1] * (2 - len(lead)), *lead, *shape)
    return values.swapaxes(0, 1) if values.shape[0] > values.shape[1] else values


_OPERATIONS: dict[str, Callable[[Answer, dict[str, Any], Mapping[str, Any]], Any]] = {
    "value": _value,
    "draws": _draws,
    "sample": _sample,
    "density": _density,
}
