"""Read posterior draws from whatever holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Draws = dict[str, np.ndarray]


def as_draws(source: Any) -> Draws:
    """Return the draws of each quantity as an array of shape ``(chain, draw, ...)``.

    Parameters
    ----------
    source
        The result of `fit` (or any ArviZ result, its posterior group or ``az.extract`` of it), a
        NumPyro ``MCMC`` object that has been run, or a mapping from names to arrays. An array in
        a mapping has its draws along the first axis and counts as one chain, as
        ``MCMC.get_samples()`` returns them.
    """
    if hasattr(source, "get_samples"):
        if source.last_state is None:
            raise ValueError("This MCMC object has no draws yet: call its run method first.")
        return {name: np.asarray(x) for name, x in source.get_samples(True).items()}
    source = getattr(source, "posterior", source)
    if hasattr(source, "data_vars"):
        if "dataset" in source.dims:
            raise ValueError("This result holds many data sets: pick one with .sel(dataset=...).")
        source = source.data_vars
    if not isinstance(source, Mapping):
        raise ValueError(
            "Draws must be the result of bc.fit, a NumPyro MCMC object or a dict of arrays, "
            f"not {type(source).__name__}."
        )
    return {str(name): _by_chain(values) for name, values in source.items()}


def _by_chain(values: Any) -> np.ndarray:
    if {"chain", "draw"} <= set(getattr(values, "dims", ())):
        return values.transpose("chain", "draw", ...).to_numpy()
    if "sample" in getattr(values, "dims", ()):
        values = values.transpose("sample", ...)
    return np.atleast_1d(values)[np.newaxis]
