"""Split a result into the parts that earn credit, whichever container it comes in."""

import contextlib
from typing import Any

import numpy as np

from bayescourse.checking.findings import Slip

_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_WHOLE = "the result"


def parts(expected: Any) -> dict[str, Any]:
    """A dict or a short list has a part for each item. Anything else is one part."""
    if isinstance(expected, dict) and expected:
        return {f"the value for {key!r}": item for key, item in expected.items()}
    if isinstance(expected, list) and 1 < len(expected) <= len(_PLACES):
        return {f"the {place} value": x for place, x in zip(_PLACES, expected, strict=False)}
    return {_WHOLE: expected}


def read_as(value: Any, expected: Any) -> tuple[dict[str, Any], Slip | None]:
    """Return her result as the expected one's parts, as far as it has them."""
    wanted = parts(expected)
    if _WHOLE in wanted:
        return {_WHOLE: value}, None
    slip = None
    if isinstance(expected, dict) and isinstance(value, dict):
        known = {key: value[key] for key in expected if key in value}
        spare = [item for key, item in value.items() if key not in expected]
        if len(spare) != len(expected) - len(known) or not spare:
            return (parts(known) if known else {}), None
        value, slip = [known[key] if key in known else spare.pop(0) for key in expected], Slip.NAME
    items, sizes = _items(value), [len(leaves(part)) for part in wanted.values()]
    if len(items) != len(wanted) and len(flat := leaves(value)) == sum(sizes):
        items = [flat[end - n : end] for end, n in zip(np.cumsum(sizes), sizes, strict=True)]
    elif len(items) > len(wanted):
        is_few = len(items) <= len(wanted) + 2
        items, slip = (items, Slip.EXTRA) if is_few else ([], None)
    return dict(zip(wanted, items, strict=False)), slip


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list) or np.ndim(value) else [value]


def leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        return [leaf for item in _items(value) for leaf in leaves(item)]
    return list(np.ravel(value).tolist())


def numbers(value: Any) -> np.ndarray | None:
    """Return a result as an array with no axis of length one, if it holds only numbers."""
    if value is None or any(isinstance(leaf, str) for leaf in leaves(value)):
        return None
    with contextlib.suppress(TypeError, ValueError):
        return np.squeeze(np.asarray(value, float))
    return np.squeeze(np.asarray(leaves(value), float))


def form(value: Any) -> str:
    found = leaves(value)
    if len(found) != 1:
        return "several values" if found else "empty"
    return "a string" if isinstance(found[0], str) else "a single number"
