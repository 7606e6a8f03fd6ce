"""Integrate out a model's extra latent sites, at many values of its named quantities at once.

Newton's method finds each integrand's peak and curvature. A normal integrand is then exact. Any
other is importance-sampled from a t distribution on scrambled Sobol points, which gives its error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from scipy.stats import qmc

LogIntegrand = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the numbers of some integrands, and for each a table of places. Returns their logs."""

_ROUNDS = 60
_NUDGE = 0.1
_STRIDES = np.array([0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1, 3])
_SCRAMBLES, _POINTS = 8, 256
_MOST_VALUES = 2_000_000


class Integrals(NamedTuple):
    log: np.ndarray
    error: np.ndarray  # the standard error of `log`; infinite where no peak was found
    peaks: np.ndarray
    axes: np.ndarray  # a column for each standard deviation around the peak


def integrate(integrand: LogIntegrand, starts: np.ndarray) -> Integrals:
    count, size = starts.shape
    peaks, axes, is_found = _peaks(integrand, starts)
    log, error = np.full(count, np.nan), np.full(count, np.inf)

    def log_weights(
        which: np.ndarray, proposal: stats.rv_continuous, uniform: np.ndarray
    ) -> np.ndarray:
        scores = proposal.ppf(uniform)
        logs = _around(integrand, which, peaks[which], axes[which], scores)
        stretch = np.linalg.slogdet(axes[which])[1][:, None]
        return np.where(np.isnan(logs), -np.inf, logs) + stretch - proposal.logpdf(scores).sum(1)

    if (found := np.flatnonzero(is_found)).size:
        weights = log_weights(found, stats.norm, _sobol(size, 32, 0))
        log[found], error[found] = weights.mean(axis=1), weights.std(axis=1)
    if (rest := np.flatnonzero(is_found & ~(error < 1e-4))).size:
        uniform = np.concatenate([_sobol(size, _POINTS, seed) for seed in range(_SCRAMBLES)])
        weights = log_weights(rest, stats.t(3 + size), uniform)
        parts = special.logsumexp(weights.reshape(-1, _SCRAMBLES, _POINTS), axis=2)
        log[rest] = special.logsumexp(parts, axis=1) - np.log(len(uniform))
        error[rest] = parts.std(axis=1, ddof=1) / np.sqrt(_SCRAMBLES)
    return Integrals(log, np.where(np.isfinite(log + error), error, np.inf), peaks, axes)


def _sobol(size: int, count: int, seed: int) -> np.ndarray:
    return np.asarray(qmc.Sobol(size, seed=seed).random(count)).clip(1e-9, 1 - 1e-9)


def _around(
    integrand: LogIntegrand,
    which: np.ndarray,
    centres: np.ndarray,
    axes: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    blocks = np.array_split(np.arange(len(which)), 1 + len(which) * scores.size // _MOST_VALUES)
    return np.concatenate(
        [integrand(which[b], centres[b, None] + scores @ axes[b].mT) for b in blocks if b.size]
    )


def _peaks(integrand: LogIntegrand, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    count, size = starts.shape
    peaks, axes = starts.copy(), np.tile(np.eye(size), (count, 1, 1))
    at = np.arange(count)
    for _ in range(_ROUNDS):
        slope, curvature = _derivatives(integrand, at, peaks[at], axes[at])
        is_smooth = np.isfinite(curvature).all(axis=(1, 2))
        slope[~is_smooth], curvature[~is_smooth] = 0, 10 * np.eye(size)
        bends, directions = np.linalg.eigh(curvature)
        is_round = ((bends > 0.5) & (bends < 2)).all(axis=1)
        directions /= np.sqrt(np.abs(bends).clip(min=0.25))[:, None]
        axes[at] = axes[at] @ directions
        step = (slope[:, None] @ directions).mT
        places = peaks[at, None] + _STRIDES[:, None] * (axes[at] @ step).mT
        best = np.nan_to_num(integrand(at, places), nan=-np.inf).argmax(axis=1)
        peaks[at] = places[np.arange(len(at)), best]
        if not (at := at[~(is_round & (np.abs(step).max(axis=(1, 2)) < 0.1))]).size:
            break
    return peaks, axes, ~np.isin(np.arange(count), at)


def _derivatives(
    integrand: LogIntegrand, which: np.ndarray, centres: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Finite differences along the axes, since the integrand may hold a solver."""
    size = centres.shape[1]
    unit, (first, second) = np.eye(size), np.triu_indices(size, 1)
    nudges = _NUDGE * np.concatenate([0 * unit[:1], unit, -unit, unit[first] + unit[second]])
    logs = _around(integrand, which, centres, axes, nudges)
    up, down, both = np.split(logs[:, 1:] - logs[:, :1], [size, 2 * size], axis=1)
    curvature = -(up + down)[:, None] * unit
    curvature[:, first, second] = curvature[:, second, first] = up[:, first] + up[:, second] - both
    return (up - down) / (2 * _NUDGE), curvature / _NUDGE**2
