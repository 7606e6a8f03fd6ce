"""Choose the parameter values at which a model's density is compared."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers

from autograder.keys import Answer
from bayescourse.checking.comparison import Summary
from bayescourse.compiling.blocks import map_rows
from bayescourse.sampling import sites

FROM_POSTERIOR, FROM_PRIOR = 8, 24
# Nearer to 0 or 1 than this, right answers differ by how they round a probability.
_SAFE_PROBABILITY = 1e-8
_EDGE = 0.01

Point = dict[str, np.ndarray]


def choose(
    model: Answer, data: dict[str, Any], posterior: Summary, rng: np.random.Generator
) -> Point:
    """Return points from the posterior, the prior, and both sides of each parameter's bounds."""
    keys = rng.integers(2**32, size=(FROM_PRIOR, 2), dtype=np.uint32)
    prior, bounds = map_rows(lambda key: _prior_draw(model, data, key), keys)
    typical = _typical(posterior, rng)
    points = [{name: typical[name][row] for name in prior} for row in range(FROM_POSTERIOR)]
    points += [{name: x[row] for name, x in prior.items()} for row in range(FROM_PRIOR)]
    points += _at_bounds(points[0], bounds, typical)
    stacked = {name: np.array([point[name] for point in points], float) for name in prior}
    safe = map_rows(
        lambda *x: _is_safe(model, data, dict(zip(prior, x, strict=True))), *stacked.values()
    )
    return {name: values[safe] for name, values in stacked.items()}


def _prior_draw(model: Answer, data: dict[str, Any], key: Any) -> tuple[Point, dict[str, Any]]:
    trace = handlers.trace(handlers.seed(model, jax.random.wrap_key_data(key))).get_trace(**data)
    values, bounds = {}, {}
    for name, site in trace.items():
        if sites.is_parameter(site):
            support = getattr(site["fn"].support, "base_constraint", site["fn"].support)
            values[name] = site["value"]
            bounds[name] = {
                side: jnp.broadcast_to(getattr(support, f"{side}_bound"), site["value"].shape)
                for side in ("lower", "upper")
                if hasattr(support, f"{side}_bound")
            }
    return values, bounds


def _typical(posterior: Summary, rng: np.random.Generator) -> Point:
    """Mix each quantity's posterior quantiles at random."""
    cuts, values, first = posterior["cuts"], {}, 0
    for name, shape in posterior["shapes"].items():
        columns = first + np.arange(int(np.prod(shape)))
        rows = rng.integers(len(cuts), size=(FROM_POSTERIOR, len(columns)))
        values[name] = cuts[rows, columns].reshape(FROM_POSTERIOR, *shape)
        first += len(columns)
    return values


def _at_bounds(base: Point, bounds: dict[str, Any], typical: Point) -> Iterator[Point]:
    for name, sides in bounds.items():
        edges = [edge[0] for edge in sides.values() if np.isfinite(edge[0]).all()]
        step = _EDGE * (
            abs(edges[1] - edges[0]) if len(edges) == 2 else np.abs(typical[name]).max()
        )
        for edge in edges:
            yield base | {name: edge - step}
            yield base | {name: edge + step}
        if not edges:
            yield base | {name: -base[name]}


def _is_safe(model: Answer, data: dict[str, Any], point: Point) -> Any:
    trace = handlers.trace(handlers.substitute(model, point)).get_trace(**data)
    inside = jnp.array([trace[name]["fn"].support(x).all() for name, x in point.items()]).all()
    safe = jnp.array(True)
    for site in trace.values():
        if site["type"] == "sample":
            safe &= jnp.abs(site["fn"].log_prob(site["value"]).sum()) < 1e8
            family = getattr(site["fn"], "base_dist", site["fn"])
            if hasattr(family, "probs"):
                safe &= (jnp.minimum(family.probs, 1 - family.probs) > _SAFE_PROBABILITY).all()
    return safe | ~inside
