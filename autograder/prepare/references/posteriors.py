"""Reference distributions, by quadrature or from long runs that pass their checks."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import qmc

from autograder.keys import Answer, Exact
from bayescourse import diagnostics
from bayescourse.checking import comparison, evidence
from bayescourse.sampling.run import Settings, sample

MIN_ESS = 10_000
SOBOL_POINTS = 2**15
_SOBOL_DIMENSIONS = 64
_EFFORTS = ((6_000, 0.9), (15_000, 0.98), (40_000, 0.997))


class UnfitError(Exception):
    """These data give no reference that can be trusted, or that tells right from wrong."""


def accepted(function: Answer, data: dict[str, Any]) -> dict[str, Any]:
    """Return the data for a key's function, with those private arguments that it takes."""
    taken = inspect.signature(function).parameters
    return evidence.arguments(
        {k: x for k, x in data.items() if not k.startswith("_") or k in taken}
    )


def reference(
    source: Exact | Answer, data: dict[str, Any], names: Sequence[str], seed: int, strict: bool
) -> comparison.Summary:
    """Summarise a distribution, with the method. A mistake's need not meet the `strict` checks."""
    if isinstance(source, Exact):
        columns = iter(qmc.Sobol(_SOBOL_DIMENSIONS, seed=seed).random(SOBOL_POINTS).T)
        draws = exact_draws(source, data, names, lambda: next(columns))
        method: dict[str, Any] = {
            "method": "closed form on a Sobol grid",
            "points": SOBOL_POINTS,
            "seed": seed,
        }
        return comparison.summarise(draws, exact=True) | {"method": method}
    for draws, method in _runs(source, data, names, seed):
        passed = method["ess"] >= MIN_ESS and method["r_hat"] < diagnostics.MAX_R_HAT
        if not strict or (passed and method["divergences"] == 0):
            return comparison.summarise(draws) | {"method": method}
    raise UnfitError(
        f"its reference posterior needs {MIN_ESS:,} effective draws, R-hat below "
        f"{diagnostics.MAX_R_HAT} and no divergences. The longest run had {method['ess']:,.0f}, "
        f"{method['r_hat']:.3f} and {method['divergences']}. Give an Exact posterior, or a form "
        "of the model that samples better"
    )


def exact_draws(
    source: Exact, data: dict[str, Any], names: Sequence[str], uniform: Callable[[], np.ndarray]
) -> dict[str, np.ndarray]:
    found = source.quantities(uniform, **accepted(source.quantities, data))
    draws = {name: np.asarray(found[name], float)[np.newaxis] for name in names}
    if not all(np.isfinite(values).all() for values in draws.values()):
        raise UnfitError("its exact distribution has values that are not finite")
    return draws


def _runs(
    model: Answer, data: dict[str, Any], names: Sequence[str], seed: int
) -> Iterator[tuple[dict[str, np.ndarray], dict[str, Any]]]:
    for length, target_accept in _EFFORTS:
        settings = Settings(length, 1000, 4, seed, target_accept, log_likelihood=False)
        groups = sample(model, [accepted(model, data)], settings)[0].groups
        draws = {name: groups["posterior"][name] for name in names}
        r_hats, sizes = zip(*map(_convergence, draws.values()), strict=True)
        method = {"method": "NUTS", "draws": 4 * length, "target_accept": target_accept}
        checks = {
            "ess": min(size.min(initial=np.inf) for size in sizes),
            "r_hat": max(r_hat.max(initial=1) for r_hat in r_hats),
            "divergences": groups["sample_stats"]["diverging"].sum(),
        }
        yield draws, method | checks | {"seed": seed}


def _convergence(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leave out what cannot vary, such as the diagonal of a correlation matrix."""
    columns = values.reshape(*values.shape[:2], -1)
    return diagnostics.convergence(columns[:, :, ~comparison.is_constant(columns)])
