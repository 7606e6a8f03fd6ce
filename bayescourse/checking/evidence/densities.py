"""Evaluate a model's log density, term by term, at given values of named quantities."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayescourse.checking.evidence.joint import Joint
from bayescourse.checking.evidence.marginal import DoubtError, Marginal, marginal
from bayescourse.checking.evidence.outline import DATA, LATENT, Outline
from bayescourse.checking.rubric import Lack


def at_points(model: Callable[[], Any], request: Mapping[str, Any]) -> dict[str, Any]:
    """Return the ``density`` at the request's ``points``, or a ``doubt``, with what describes it.

    ``shapes`` names the parameters and the derived quantities. ``free`` lists the elements that
    can vary, where not all can. ``rename`` gives the model's own name for a quantity.
    """
    outline, points = Outline.of(model), request["points"]
    sizes = {name: math.prod(shape) for name, shape in request["shapes"].items()}
    hers = {name: request.get("rename", {}).get(name, name) for name in sizes}
    present = {n: outline.size(n) for n in outline.names("parameter", "derived")}
    lacking = {
        name: Lack.SHAPE if own in present else Lack.NAME
        for name, own in hers.items()
        if present.get(own) != sizes[name]
    }
    hers = {name: own for name, own in hers.items() if name not in lacking}
    others = [name for name in present if name not in hers.values() and name not in sizes]
    found = {
        "lacking": lacking,
        "spare": {name: present[name] for name in others},
        "has_spare_parameters": any(name in outline.names("parameter") for name in others),
        "lines": {name: outline.line(name) for name in outline.trace},
        "sources": {
            name: [*_unnamed_parents(outline, own, hers), own] for name, own in hers.items()
        },
    }
    try:
        density = _density(outline, points, hers, request.get("free", {}), sizes)
    except DoubtError as doubt:
        return found | {"doubt": str(doubt)}
    return found | {"lacking": lacking | density.pop("lacking"), "density": density}


def _unnamed_parents(outline: Outline, site: str, hers: Mapping[str, str]) -> list[str]:
    unnamed = [name for name in outline.names(*LATENT) if name not in hers.values()]
    return [name for name in unnamed if name in outline.parents[site]]


def _density(
    outline: Outline,
    points: Mapping[str, np.ndarray],
    hers: Mapping[str, str],
    free: Mapping[str, np.ndarray],
    sizes: Mapping[str, int],
) -> dict[str, Any]:
    flat = {name: x.reshape(len(x), -1) for name, x in points.items()}
    count = len(next(iter(flat.values())))
    given = [name for name in flat if hers.get(name) in outline.names("parameter")]
    solved = {n: free.get(n, np.arange(sizes[n])) for n in flat if n in hers and n not in given}
    derived = [name for name in hers if name not in flat]
    idle = outline.idle(list(hers.values()))
    for name in outline.names("discrete"):
        if name not in idle and not outline.trace[name]["fn"].has_enumerate_support:
            raise DoubtError("It has a discrete latent site that cannot be summed over.")
    joint = Joint(
        outline,
        [hers[name] for name in given],
        {hers[name]: elements for name, elements in solved.items()},
        [hers[name] for name in derived],
    )
    likelihood = outline.names(*DATA)
    found = marginal(
        joint,
        np.concatenate([np.zeros((count, 0)), *(flat[name] for name in given)], axis=1),
        [flat[name][:, elements] for name, elements in solved.items()],
        np.array([name not in likelihood for name in joint.terms], bool),
    )
    columns = iter(found.values.derived.T)
    quantities = [
        next(columns) if name in derived else np.full(count, np.nan)
        for name in sizes
        if name not in flat
        for _ in range(sizes[name])
    ]
    is_whole = all(
        whole for n, whole in zip(joint.terms, found.is_whole, strict=True) if n in likelihood
    )
    return {
        "inside": ~np.isneginf(np.c_[found.values.terms, found.values.log]).any(axis=1),
        "log": found.log,
        "error": found.error,
        "derived": np.reshape(quantities, (-1, count)).T,
        "priors": {
            name: found.values.terms[:, at]
            for name in given
            if hers[name] in joint.terms and found.is_whole[at := joint.terms.index(hers[name])]
        },
        "likelihood": _likelihood(outline, joint, found, likelihood, hers),
        "moments": found.values.moments if is_whole else np.full((count, 3), np.nan),
        "lacking": {list(solved)[at]: Lack.FREEDOM for at in found.tied}
        | {list(solved)[at]: Lack.SMOOTHNESS for at in found.piled},
    }


def _likelihood(
    outline: Outline, joint: Joint, found: Marginal, names: list[str], hers: Mapping[str, str]
) -> list[dict[str, Any]]:
    """A term for each site that stands alone, and one for all that were integrated together."""
    terms = zip(joint.terms, found.values.terms.T, found.is_whole, strict=True)
    whole = {name: log for name, log, is_whole in terms if is_whole}
    factors = outline.names("factor")
    parts = [
        {"sites": [n], "log": whole[n], "is_mixed": False, "is_factor": n in factors}
        for n in names
        if n in whole
    ]
    if mixed := [name for name in names if name not in whole]:
        behind = [parent for name in mixed for parent in _unnamed_parents(outline, name, hers)]
        with np.errstate(invalid="ignore"):
            rest = found.log - sum(whole.values())
        parts.append(
            {
                "sites": [*mixed, *dict.fromkeys(behind)],
                "log": rest,
                "is_mixed": True,
                "is_factor": False,
            }
        )
    return parts
