"""Whether one part of a result is right, or right but for a slip."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescourse.checking.findings import Slip
from bayescourse.checking.judge.containers import leaves, numbers

Way = tuple[Any, ...]
"""Empty for a right value. Otherwise a slip, and whatever tells it from others of its kind."""

_MOST_BESIDE = 4


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float
    slack: Any = 0  # for Monte Carlo error
    is_typed_in: bool = False  # so it may be rounded, and must be the only one


def is_equal(value: Any, expected: Any, tolerance: Tolerance) -> bool:
    if value is None:
        return False
    if isinstance(expected, dict) and isinstance(value, dict) and expected.keys() <= value.keys():
        value = [value[key] for key in expected]
    hers, wanted = numbers(value), numbers(expected)
    if wanted is not None:
        return hers is not None and _is_close(hers, wanted, tolerance)
    own, right = leaves(value), leaves(expected)
    return len(own) == len(right) and all(
        str(x).strip().casefold() == y.casefold()
        if isinstance(y, str)
        else is_equal(x, y, tolerance)
        for x, y in zip(own, right, strict=True)
    )


def slips_in(value: Any, expected: Any, tolerance: Tolerance) -> set[Way]:
    """Return each way in which the value can be read as the right one."""
    if is_equal(value, expected, tolerance):
        return {()}
    if isinstance(expected, str):
        is_alike = isinstance(value, str) and _bare(value) == _bare(expected) != ""
        return {(Slip.SPELLING,)} if is_alike else set()
    found: set[Way] = set()
    is_few = isinstance(value, dict) or (isinstance(value, list) and len(value) <= _MOST_BESIDE)
    if is_few and not tolerance.is_typed_in:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        found |= {(Slip.INSIDE, str(at)) for at, x in items if is_equal(x, expected, tolerance)}
    hers, wanted = numbers(value), numbers(expected)
    if hers is None or wanted is None or not hers.size:
        return found
    if _is_rounded(hers, wanted, tolerance):
        found.add(() if tolerance.is_typed_in and _is_near(hers, wanted) else (Slip.ROUNDED,))
    if (
        (np.abs(wanted) <= 1).all()
        and (_is_close(hers / 100, wanted, tolerance) or _is_rounded(hers / 100, wanted, tolerance))
        and np.abs(hers).max() > np.abs(wanted).max()
    ):
        found.add((Slip.PERCENTAGE,))
    if hers.ndim == wanted.ndim + 1 and _is_close(hers.mean(axis=0), wanted, tolerance):
        found.add((Slip.NOT_AVERAGED,))
    if hers.ndim == wanted.ndim == 1:
        if _is_close(np.sort(hers), np.sort(wanted), Tolerance(tolerance.rtol, tolerance.atol)):
            found.add((Slip.ORDER,))
        ends = {"first": hers[1:], "last": hers[:-1]}
        found |= {(Slip.EXTRA, end) for end, x in ends.items() if _is_close(x, wanted, tolerance)}
    return found


def _is_close(hers: np.ndarray, wanted: np.ndarray, tolerance: Tolerance, more: Any = 0) -> bool:
    slack = numbers(tolerance.slack)
    allowed = tolerance.atol + more + (0 if slack is None else slack)
    return hers.shape == wanted.shape and np.allclose(hers, wanted, tolerance.rtol, allowed, True)


@np.errstate(all="ignore")
def _is_rounded(hers: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> bool:
    """To some decimals or significant digits, or to a whole number if little is lost."""
    if hers.shape != wanted.shape:
        return False
    is_near = _is_near(hers, wanted)
    # A share of a few draws looks rounded too.
    if not is_near and np.any(leaves(tolerance.slack)):
        return False
    magnitude = np.nan_to_num(np.floor(np.log10(np.abs(wanted))), posinf=0, neginf=0)
    steps = [10.0**-places for places in range(0 if is_near else 1, 9)]
    steps += [10.0 ** (magnitude - digits) for digits in range(0 if is_near else 1, 4)]
    return any(
        np.allclose(hers, np.round(hers / step) * step, 1e-7, 0, equal_nan=True)
        and _is_close(hers, wanted, tolerance, step / 2)
        for step in steps
    )


def _is_near(hers: np.ndarray, wanted: np.ndarray) -> bool:
    return np.allclose(hers, wanted, 0.05, 0, equal_nan=True)


def _bare(text: str) -> str:
    return re.sub(r"[\s_$'\".{}]", "", text).casefold()
