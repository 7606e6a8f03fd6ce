"""Simulate data from a fitted model."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.primitives import Messenger

from bayescourse import errors, results
from bayescourse.compiling.blocks import map_rows
from bayescourse.compiling.compiler import without_debugging
from bayescourse.draws import as_draws
from bayescourse.errors import ModelError, ModelFunction
from bayescourse.sampling import sites, trial

if TYPE_CHECKING:
    import xarray as xr


def predict(
    model: ModelFunction, data: Mapping[str, Any], result: "xr.DataTree", *, seed: int = 0
) -> "xr.DataTree":
    """Simulate one new data set for each posterior draw.

    Parameters take their values from `result`. Every other sample site, observed or not, is
    simulated, so the data may hold new predictors, with None for the outcome.

    Parameters
    ----------
    model, data
        As for `fit`.
    result
        What `fit` returned.
    seed
        The same seed gives the same simulations.

    Returns
    -------
    xarray.DataTree
        A copy of `result` with a ``posterior_predictive`` group, which holds the simulated sites
        and the model's deterministic sites, as ArviZ's predictive checks expect.

    Examples
    --------
    >>> import numpyro, numpyro.distributions as dist
    >>> from bayescourse import fit
    >>> def rate(k, n):
    ...     theta = numpyro.sample("theta", dist.Beta(1, 1))
    ...     numpyro.sample("k", dist.Binomial(n, theta), obs=k)
    >>> result = fit(rate, {"k": 7, "n": 10})
    >>> future = predict(rate, {"k": None, "n": 3}, result)
    >>> round(float(future.posterior_predictive["k"].mean()))
    2
    """
    errors.check_arguments(model, data)
    if not hasattr(result, "posterior"):
        raise ValueError(f"result must be what fit returned, not {type(result).__name__}.")
    draws = as_draws(result)
    lead = next(iter(draws.values())).shape[:2]
    rows = {name: x.reshape(-1, *x.shape[2:]) for name, x in sorted(draws.items())}
    keys = np.random.default_rng(seed).integers(2**32, size=(np.prod(lead), 2), dtype=np.uint32)
    with trial.on_failure(partial(_simulate, rows={}, keys=keys)), sites.explained(model, data):
        simulated, plates = sites.with_usable_data(lambda d: _simulate(model, d, rows, keys), data)
    arrays = {name: x.reshape(lead + x.shape[1:]) for name, x in simulated.items()}
    extended = result.copy()
    extended["posterior_predictive"] = results.dataset(
        arrays, results.SAMPLE_DIMS, _labels(result, arrays, plates)
    )
    return extended


class _Replicating(Messenger):
    """Take parameters from one draw, and simulate observations in the shape of their data."""

    def __init__(self, draw: Mapping[str, Any]) -> None:
        super().__init__()
        self.draw = draw

    def process_message(self, msg: dict[str, Any]) -> None:
        if msg["type"] != "sample":
            return
        name, distribution = msg["name"], msg["fn"]
        if sites.is_observation(msg):
            observed = np.shape(msg["value"])
            batch = observed[: len(observed) - distribution.event_dim]
            msg["fn"] = distribution.expand(np.broadcast_shapes(batch, distribution.batch_shape))
            msg["value"], msg["is_observed"] = None, False
        elif name in self.draw:
            msg["value"] = self.draw[name]
            if msg["value"].size < np.prod(distribution.shape()):
                raise ModelError(
                    f"Site '{name}' has shape {distribution.shape()} with these data, but was "
                    f"fitted with shape {msg['value'].shape}. Give new units a site of their own."
                )


@without_debugging()
def _simulate(
    model: ModelFunction, data: Mapping[str, Any], rows: dict[str, np.ndarray], keys: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    plates = {}

    def simulate(key: Any, *values: Any) -> list[Any]:
        draw = dict(zip(rows, values, strict=True))
        seeded = handlers.seed(rng_seed=jax.random.wrap_key_data(key, impl="threefry2x32"))
        with handlers.trace() as trace, seeded, _Replicating(draw):
            model(**data)
        for name, site in trace.items():
            is_new = site["type"] == "sample" and not site["is_observed"] and name not in draw
            if is_new or site["type"] == "deterministic":
                plates[name] = sites.plate_names(site)
        return [trace[name]["value"] for name in plates]

    simulated = map_rows(simulate, keys, *rows.values())
    return dict(zip(plates, simulated, strict=True)), plates


def _labels(result: Any, arrays: Mapping[str, np.ndarray], plates: Any) -> results.Labels:
    """Reuse the labels of the fit for each site whose shape is unchanged."""
    dims, coords = {}, {axis: result.posterior[axis].values for axis in results.SAMPLE_DIMS}
    for group in (result["posterior"], result.get("observed_data")):
        for name, known in group.data_vars.items() if group is not None else ():
            axes = [axis for axis in known.dims if axis not in results.SAMPLE_DIMS]
            if name in arrays and arrays[name].shape[2:] == tuple(known.sizes[a] for a in axes):
                dims[name] = axes
                coords |= {axis: known[axis].values for axis in axes}
    return results.Labels(plates, dims, coords)
