"""Markov chains as arrays, and the error of an average over them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayescourse.bayes_factors import arguments
from bayescourse.bayes_factors.arguments import Array
from bayescourse.diagnostics import capped_ess
from bayescourse.draws import as_draws


def chains_of(draws: Any, names: Collection[str], asked_by: str) -> dict[str, Array]:
    """The named sites of a fit, each of shape (chain, draw, ...)."""
    sites = as_draws(draws)
    if missing := [name for name in names if name not in sites]:
        raise ValueError(f"{asked_by} needs {missing}, but the draws hold only {list(sites)}.")
    return {name: arguments.finite(f"draws of {name!r}", sites[name]) for name in names}


def standard_error(values: Array) -> float:
    """The standard error of the mean of `values`, of shape (chain, draw)."""
    if np.ptp(values) == 0:
        return 0.0
    # Anticorrelated chains can beat independent draws, but estimates of by how much are unstable.
    return float(values.std() / np.sqrt(capped_ess(values, values.size)))
