"""Choose the parameter values at which a model's density is compared."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import ImproperUniform, biject_to

from autograder.keys import Answer
from bayescourse.checking.comparison import Summary
from bayescourse.checking.rubric import Case
from bayescourse.compiling.blocks import map_rows
from bayescourse.errors import Site
from bayescourse.sampling import sites

FROM_POSTERIOR, FROM_PRIOR, ON_EACH_AXIS = 8, 24, 8
# Nearer to 0 or 1 than this, right answers differ by how they round a probability.
_SAFE_PROBABILITY = 1e-8
_EDGE = 0.01
_FLAT_PRIOR_WIDTH = 3

Point = dict[str, np.ndarray]


def choose(model: Answer, data: dict[str, Any], posterior: Summary, seed: int) -> Case:
    """Return ``points`` from the posterior, the prior and both sides of each parameter's bounds.

    They hold the parameters that `posterior` has. Some differ from the first in one alone, which
    ``varied`` gives. With one seed, data sets share their points from the prior.
    """
    rng = np.random.default_rng(seed)
    keys = rng.integers(2**32, size=(FROM_PRIOR, 2), dtype=np.uint32)
    prior, bounds = map_rows(lambda key: _prior_draw(model, data, key), keys)
    supports = _supports(model, data)
    free = {name: _free_elements(support, prior[name][0]) for name, support in supports.items()}
    typical, named = _typical(posterior, rng), [n for n in supports if n in posterior["shapes"]]
    for name, elements in free.items():
        # Mixed quantiles would make no simplex.
        if name not in named or len(elements) < prior[name][0].size:
            typical[name] = prior[name][-FROM_POSTERIOR:]
    points = [{name: typical[name][row] for name in supports} for row in range(FROM_POSTERIOR)]
    points += [{name: prior[name][row] for name in supports} for row in range(FROM_PRIOR)]
    varied = [-1] * len(points)
    for number, name in enumerate(named):
        values = [*_spread_out(typical[name], 3), *_spread_out(prior[name], ON_EACH_AXIS)]
        if len(free[name]) == prior[name][0].size:
            values += _at_bounds(bounds[name], typical[name])
        points += [points[0] | {name: value} for value in values]
        varied += [number] * len(values)
    stacked = {name: np.array([point[name] for point in points], float) for name in supports}
    safe = map_rows(
        lambda *x: _is_safe(model, data, dict(zip(supports, x, strict=True))), *stacked.values()
    )
    chosen = {name: stacked[name][safe] for name in named}
    return {"points": chosen, "varied": np.array(varied)[safe], "free": free}


def _supports(model: Answer, data: dict[str, Any]) -> dict[str, Any]:
    trace = sites.run(model, data)
    return {name: site["fn"].support for name, site in trace.items() if sites.is_parameter(site)}


def _free_elements(support: Any, value: np.ndarray) -> np.ndarray:
    """The first elements that settle the rest of a simplex or a matrix. The density is theirs."""
    if support.event_dim == 0:
        return np.arange(value.size)
    transform = biject_to(support)
    start = np.random.default_rng(0).normal(size=transform.inverse_shape(value.shape))
    jacobian = np.reshape(jax.jacfwd(transform)(start), (value.size, -1))
    ranks = [np.linalg.matrix_rank(jacobian[: row + 1], tol=1e-9) for row in range(value.size)]
    return np.flatnonzero(np.diff([0, *ranks]))


def _spread_out(values: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(values.reshape(len(values), -1)[:, 0])
    return values[order[np.linspace(0, len(values) - 1, count).astype(int)]]


def _prior_draw(model: Answer, data: dict[str, Any], key: Any) -> tuple[Point, dict[str, Any]]:
    seeded = handlers.seed(model, jax.random.wrap_key_data(key))
    trace = handlers.trace(handlers.substitute(seeded, substitute_fn=_for_a_flat_prior)).get_trace(
        **data
    )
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


def _for_a_flat_prior(site: Site) -> Any:
    family: Any = site.get("fn")
    while hasattr(family, "base_dist"):
        family = family.base_dist
    if not (isinstance(family, ImproperUniform) and sites.is_parameter(site)):
        return None
    scores = jax.random.normal(
        site["kwargs"]["rng_key"], sites.free_shape(site, site["fn"].shape())
    )
    return biject_to(site["fn"].support)(_FLAT_PRIOR_WIDTH * scores)


def _typical(posterior: Summary, rng: np.random.Generator) -> Point:
    """Mix each quantity's posterior quantiles at random."""
    cuts, values, first = posterior["cuts"], {}, 0
    for name, shape in posterior["shapes"].items():
        columns = first + np.arange(int(np.prod(shape)))
        rows = rng.integers(len(cuts), size=(FROM_POSTERIOR, len(columns)))
        values[name] = cuts[rows, columns].reshape(FROM_POSTERIOR, *shape)
        first += len(columns)
    return values


def _at_bounds(sides: dict[str, Any], typical: np.ndarray) -> Iterator[np.ndarray]:
    edges = [edge[0] for edge in sides.values() if np.isfinite(edge[0]).all()]
    step = _EDGE * (abs(edges[1] - edges[0]) if len(edges) == 2 else np.abs(typical).max())
    for edge in edges:
        yield from (edge - step, edge + step)
    if not edges:
        yield -typical[0]


def _is_safe(model: Answer, data: dict[str, Any], point: Point) -> Any:
    trace = handlers.trace(handlers.seed(handlers.substitute(model, point), 0)).get_trace(**data)
    inside = jnp.array([trace[name]["fn"].support(x).all() for name, x in point.items()]).all()
    safe = jnp.array(True)
    for site in trace.values():
        if site["type"] == "sample" and not sites.is_discrete_latent(site):
            safe &= jnp.abs(site["fn"].log_prob(site["value"]).sum()) < 1e8
            family = getattr(site["fn"], "base_dist", site["fn"])
            if hasattr(family, "probs"):
                safe &= (jnp.minimum(family.probs, 1 - family.probs) > _SAFE_PROBABILITY).all()
    return safe | ~inside
