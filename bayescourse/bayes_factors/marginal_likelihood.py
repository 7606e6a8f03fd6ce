"""The marginal likelihood of any fitted NumPyro model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayescourse.bayes_factors import arguments, bridge, model_density
from bayescourse.bayes_factors.arguments import Array
from bayescourse.bayes_factors.comparison import MarginalLikelihood
from bayescourse.bayes_factors.monte_carlo import chains_of
from bayescourse.sampling.target import prepare

_SHORTEST_CHAIN = 100
_MISMATCH = "The draws do not come from this model and data"


def bridge_sampling(
    model: Callable[..., Any], data: Mapping[str, Any] | None, draws: Any = None, *, seed: int = 0
) -> MarginalLikelihood:
    """Estimate a model's marginal likelihood from its posterior draws.

    Every prior must be proper, and any ``numpyro.factor`` must keep its constants. The error
    assumes that the chains have converged: it cannot know of a mode that they never found.

    Parameters
    ----------
    model : callable
        The NumPyro model.
    data : mapping
        Its keyword arguments, as they were passed to `fit`.
    draws : DataTree, MCMC or mapping, optional
        The fit, or a mapping like ``MCMC.get_samples()``. Leave it out for a model with no
        continuous parameters, whose answer is exact.
    seed : int
        Seeds the proposal draws.

    Returns
    -------
    MarginalLikelihood
        Pass two to `compare`, or several to `model_probabilities`.

    Examples
    --------
    >>> def skill(k, n):
    ...     rate = numpyro.sample("rate", dist.Beta(1, 1))
    ...     numpyro.sample("k", dist.Binomial(n, rate), obs=k)
    >>> def guessing(k, n):
    ...     numpyro.sample("k", dist.Binomial(n, 0.5), obs=k)
    >>> data = {"k": 9, "n": 10}
    >>> h1 = bf.bridge_sampling(skill, data, bc.fit(skill, data))
    >>> h0 = bf.bridge_sampling(guessing, data)
    >>> round(bf.compare(h1, h0).bf10)
    9
    """
    rng = np.random.default_rng(int(arguments.single("seed", arguments.count("seed", seed, 0))))
    data = model_density.usable_data(model, {} if data is None else data)
    shapes = model_density.parameter_shapes(model, data)
    if not shapes:
        return MarginalLikelihood(model_density.exact_log_likelihood(model, data))
    chains = _checked_chains(draws, shapes)
    target = prepare(model, data, pointwise_limit=0)
    points = model_density.unconstrain(target, chains)
    if not np.isfinite(points).all():
        raise ValueError(
            f"{_MISMATCH}: some lie outside the support of the priors, or on its edge."
        )
    log_density = model_density.unconstrained_density(target)
    _check_same_posterior(draws, log_density(points.reshape(-1, points.shape[-1])))
    return MarginalLikelihood(*bridge.log_normaliser(log_density, points, rng))


def _checked_chains(draws: Any, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    if draws is None:
        raise ValueError(f"draws must be a fit of the model, which has parameters {list(shapes)}.")
    chains = chains_of(draws, shapes, "The model")
    leading = next(iter(chains.values())).shape[:2]
    for name, values in chains.items():
        if values.shape != (*leading, *shapes[name]) or values.shape[1] < _SHORTEST_CHAIN:
            raise ValueError(
                f"draws of {name!r} must have shape (chain, draw) + {shapes[name]}, with at least "
                f"{_SHORTEST_CHAIN} draws a chain, but have shape {values.shape}."
            )
    return chains


def _check_same_posterior(draws: Any, log_density: Array) -> None:
    """Catch a fit of other data or another prior, by the log density that the sampler recorded."""
    if not np.isfinite(log_density).all():
        raise ValueError(f"{_MISMATCH}: it gives some of them no density.")
    recorded = getattr(getattr(draws, "sample_stats", None), "lp", None)
    if recorded is None or recorded.size != log_density.size:
        return
    difference = recorded.transpose("chain", "draw", ...).values.ravel() - log_density
    if np.median(np.abs(difference - np.median(difference))) > 1e-3:
        raise ValueError(f"{_MISMATCH}: the sampler recorded other densities. Fit it again.")
