"""Turn what an answer returns into plain data, whichever container it comes in."""

import math
import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescourse.checking.findings import Finding, Slip
from bayescourse.checking.rubric import AnswerError
from bayescourse.draws import Draws, as_draws

MAX_VALUES = 1_000_000
Shapes = Mapping[str, list[int]]


def as_value(value: Any, name: str) -> Any:
    _refuse_none(value, name)
    if isinstance(value, str):
        return value[:1000]
    if isinstance(value, Mapping) or _is_labelled_row(value):
        return {str(key): as_value(item, name) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [as_value(item, name) for item in value]
    array = np.asarray(value)
    if array.dtype.kind in "biuf" and array.size <= MAX_VALUES:
        return array
    if array.dtype.kind == "U" or (array.ndim and array.dtype.kind == "O"):
        return as_value(array.tolist(), name)
    if isinstance(value, numbers.Real):
        return np.asarray(float(value))
    if held := _numbers_held(value):
        return held
    raise AnswerError(Finding.WRONG_KIND_OF_RESULT, f"{name} returned a {type(value).__name__}.")


def _is_labelled_row(value: Any) -> bool:
    """A pandas Series with names for its values, or a DataFrame of one row."""
    if hasattr(value, "columns"):
        return len(value) == 1
    return hasattr(value, "iloc") and value.index.dtype == object


def _numbers_held(result: Any) -> dict[str, np.ndarray]:
    """The numbers of a result object, such as a Bayes factor's or ArviZ's."""
    found = {}
    for name in (name for name in dir(result) if not name.startswith("_")):
        try:
            item = getattr(result, name)
        except Exception:  # A property may refuse.
            continue
        if isinstance(item, float):
            found[name] = np.asarray(item)
    return found


def _refuse_none(value: Any, name: str) -> None:
    if value is None:
        raise AnswerError(Finding.NO_RESULT, f"{name} gave None. Does it end with return?")


def named_draws(returned: Any, shapes: Shapes, name: str) -> tuple[Draws, Slip | None]:
    """Return all the draws in a result by name, and the slip, if any, that was overlooked."""
    _refuse_none(returned, name)
    names, slip = list(shapes), None
    if isinstance(returned, tuple | list) and 1 < len(returned) <= 3 and _has_extras(returned):
        returned, slip = max(returned, key=_bulk), Slip.EXTRA
    if hasattr(returned, "columns"):
        returned = _columns(returned, shapes)
    if isinstance(returned, tuple | list) or hasattr(returned, "dtype"):
        returned = _in_order(returned, names)
    try:
        found = as_draws(returned)
    except ValueError as error:
        raise AnswerError(Finding.WRONG_KIND_OF_RESULT, str(error)) from error
    for group in ("posterior_predictive", "predictions"):
        if group in getattr(returned, "children", ()):
            found |= as_draws(returned[group])
    missing, spare = [n for n in names if n not in found], [n for n in found if n not in names]
    if missing and len(missing) == len(spare):
        alike = {n: own for n in missing for own in spare if n.casefold() in own.casefold()}
        sources = (
            alike
            if len(set(alike.values())) == len(missing)
            else dict(zip(missing, spare, strict=True))
        )
        return found | {name: found[own] for name, own in sources.items()}, Slip.NAME
    return found, slip


def _bulk(item: Any) -> float:
    return math.inf if hasattr(item, "items") or hasattr(item, "get_samples") else np.size(item)


def _has_extras(items: Any) -> bool:
    """Draws beside a number or two, such as an acceptance rate."""
    return sum(_bulk(item) > 1 for item in items) == 1


def _columns(frame: Any, shapes: Shapes) -> Any:
    """A column for each quantity or for each element, as in mu[0], or a table of just one."""
    groups: dict[str, list[Any]] = {}
    for column in frame.columns:
        name = column if column in shapes else re.sub(r"[\[_]\d[\d, ]*\]?$", "", str(column))
        groups.setdefault(name, []).append(column)
    if groups.keys().isdisjoint(shapes):
        return frame.to_numpy()
    return {name: frame[columns].to_numpy() for name, columns in groups.items()}


def _in_order(returned: Any, names: list[str]) -> Any:
    if len(names) == 1:
        return {names[0]: returned}
    if len(returned) == len(names):
        return dict(zip(names, returned, strict=True))
    if np.ndim(returned) == 2 and np.shape(returned)[1] == len(names):
        return dict(zip(names, np.transpose(returned), strict=True))
    return returned


def select(found: Draws, shapes: Shapes) -> tuple[Draws, int]:
    """Pick out the named quantities as (chain, draw, ...), thinned if very many, and count them."""
    if missing := [name for name in shapes if name not in found]:
        text = f"The result has no draws called {' or '.join(missing)}. Use the question's names."
        raise AnswerError(Finding.MISSING_QUANTITY, text)
    chosen = {name: _by_chain(name, found[name], tuple(shape)) for name, shape in shapes.items()}
    if len(counts := {math.prod(values.shape[:2]) for values in chosen.values()}) > 1:
        raise AnswerError(Finding.WRONG_SHAPE, "The quantities have different numbers of draws.")
    chains = max(map(len, chosen.values()))
    step = math.ceil(sum(values.size for values in chosen.values()) / MAX_VALUES) or 1
    count = counts.pop()
    return {
        name: values.reshape(chains, count // chains, *shapes[name])[:, ::step]
        for name, values in chosen.items()
    }, count


def _by_chain(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise AnswerError(Finding.NOT_NUMBERS, f"The draws of {name} are not all numbers.")
    values, own = np.squeeze(values), tuple(length for length in shape if length != 1)
    if own and values.shape[-len(own) :] != own and values.shape[:-1] == own:
        values = np.moveaxis(values, -1, 0)
    lead = values.shape[: max(0, values.ndim - len(own))]
    if values.shape[len(lead) :] != own or len(lead) > 2:
        text = f"The draws of {name} do not have the shape asked for."
        raise AnswerError(Finding.WRONG_SHAPE, text)
    values = values.astype(float).reshape(*[1] * (2 - len(lead)), *lead, *shape)
    return values.swapaxes(0, 1) if values.shape[0] > values.shape[1] > 0 else values
