"""A NumPyro model as a density over one unconstrained vector."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree
from numpyro import distributions as dist
from numpyro import handlers
from numpyro.infer import init_to_value
from numpyro.infer.util import initialize_model, log_density, unconstrain_fn

from bayescourse import errors
from bayescourse.bayes_factors.arguments import Array
from bayescourse.errors import ModelFunction
from bayescourse.sampling import sites

# Each point of a batch holds its own copy of every intermediate array the size of the data.
_BATCH = 32


def usable_data(model: ModelFunction, data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The data in the form in which `fit` gives them to the model."""

    def log_probs(candidate: Mapping[str, Any]) -> list[Any]:
        trace = sites.run(model, candidate).values()
        return [site["fn"].log_prob(site["value"]) for site in trace if site["type"] == "sample"]

    def trace_with(candidate: Mapping[str, Any]) -> Mapping[str, Any]:
        jax.eval_shape(lambda: log_probs(candidate))
        return candidate

    errors.check_arguments(model, data)
    with sites.explained(model, data):
        return sites.with_usable_data(trace_with, data)


def parameter_shapes(model: ModelFunction, data: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    """The shapes of the continuous parameters, for a model that has a marginal likelihood."""
    trace = sites.run(model, data)
    if not any(site.get("is_observed") for site in trace.values()):
        raise ValueError("data must hold the observations, but the model observes nothing.")
    parameters = {name: site for name, site in trace.items() if sites.is_parameter(site)}
    if improper := [name for name, site in parameters.items() if _is_improper(site["fn"])]:
        raise ValueError(f"model has no marginal likelihood, as {improper} have improper priors.")
    return {name: np.shape(site["value"]) for name, site in parameters.items()}


def exact_log_likelihood(model: ModelFunction, data: Mapping[str, Any]) -> float:
    """The log marginal likelihood of a model with no continuous parameters."""
    with sites.explained(model, data):
        trace = sites.run(model, data)
        if any(map(sites.is_discrete_latent, trace.values())):
            return float(unconstrained_density(model, data, {})(np.empty((1, 0)))[0])
        for site in filter(sites.is_observation, trace.values()):
            errors.check_values(site)
        return float(log_density(sites.Checked(model), (), data, {})[0])


def unconstrained_density(
    model: ModelFunction, data: Mapping[str, Any], start: Mapping[str, Array]
) -> Callable[[Array], Array]:
    """The log joint density at rows of points, with Jacobians and discrete sites summed out."""
    info = initialize_model(
        jax.random.key(0),
        sites.Checked(model),
        model_kwargs=data,
        init_strategy=init_to_value(values=jax.device_put(start)),
        validate_grad=False,
    )
    _, unravel = ravel_pytree(info.param_info.z)
    energies = _batched(lambda point: info.potential_fn(unravel(point)))
    # Far out, a transform can overflow to NaN where the density is as good as 0.
    return lambda points: np.nan_to_num(-np.asarray(energies(points)), nan=-np.inf, neginf=-np.inf)


def unconstrain(
    model: ModelFunction, data: Mapping[str, Any], chains: Mapping[str, Array]
) -> Array:
    """Draws as the points that `unconstrained_density` takes, shaped (chain, draw, dimension)."""
    seeded = handlers.seed(sites.Checked(model), 0)
    flatten = _batched(lambda draw: ravel_pytree(unconstrain_fn(seeded, (), data, draw))[0])
    pooled = {name: values.reshape(-1, *values.shape[2:]) for name, values in chains.items()}
    return np.asarray(flatten(pooled)).reshape(*next(iter(chains.values())).shape[:2], -1)


def _batched(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(rows: Any) -> Any:
        size = len(jax.tree.leaves(rows)[0])
        # A ragged last batch would be traced and compiled a second time.
        whole = np.minimum(np.arange(size + -size % _BATCH), size - 1)
        return mapped(jax.tree.map(lambda leaf: leaf[whole], rows))[:size]

    mapped = jax.jit(lambda rows: jax.lax.map(function, rows, batch_size=_BATCH))
    return apply


def _is_improper(prior: dist.Distribution) -> bool:
    inner = getattr(prior, "base_dist", None)
    return isinstance(prior, dist.ImproperUniform) or (inner is not None and _is_improper(inner))
