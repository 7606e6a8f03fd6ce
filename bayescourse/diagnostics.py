"""Check a run's draws, and say in one warning what to try if they cannot be trusted."""

import functools
import warnings
from collections.abc import Sequence

import numpy as np
from numpyro.diagnostics import effective_sample_size, gelman_rubin
from scipy.special import ndtri

from bayescourse.sampling.run import Sampled

MAX_R_HAT = 1.01
MIN_ESS_PER_CHAIN = 100
_MIN_DRAWS = 8
_COLUMNS_AT_ONCE = 64


class SamplingWarning(UserWarning):
    """The draws may not represent the posterior."""


def convergence(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rank-normalised split R-hat and bulk ESS of each column of (chain, draw, ...).

    ArviZ computes the same, one column at a time, which takes longer than most fits.
    """
    half = draws.shape[1] // 2
    columns = draws.reshape(*draws.shape[:2], -1)
    r_hat, ess = np.ones(columns.shape[2]), np.full(columns.shape[2], np.inf)
    moving = np.flatnonzero(np.ptp(columns, axis=(0, 1)))
    for first in range(0, len(moving), _COLUMNS_AT_ONCE):
        chosen = moving[first : first + _COLUMNS_AT_ONCE]
        halves = np.concatenate([columns[:, :half, chosen], columns[:, -half:, chosen]])
        bulk = _normal_scores(halves)
        folded = _normal_scores(np.abs(halves - np.median(halves, axis=(0, 1))))
        r_hat[chosen] = np.maximum(gelman_rubin(bulk), gelman_rubin(folded))
        count = bulk[..., 0].size
        ess[chosen] = capped_ess(bulk, count * np.log10(count))
    return r_hat, ess


def capped_ess(draws: np.ndarray, most: float) -> np.ndarray:
    """Return the effective sample size of each column of (chain, draw, ...), up to `most`."""
    estimate = effective_sample_size(draws)
    # Strongly alternating draws give an estimate that is negative or huge.
    return np.where(estimate < 0, most, np.minimum(estimate, most))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(values.reshape(-1, values.shape[-1]).T)
    scores = np.empty_like(rows)
    np.put_along_axis(scores, rows.argsort(axis=1), _normal_quantiles(rows.shape[1]), axis=1)
    return scores.T.reshape(values.shape)


@functools.lru_cache(maxsize=4)
def _normal_quantiles(count: int) -> np.ndarray:
    return ndtri((np.arange(1, count + 1) - 0.375) / (count + 0.25))


def warn_of_problems(runs: Sequence[Sampled], target_accept: float) -> None:
    """Issue at most one `SamplingWarning` for all of `runs`."""
    troubled = {number: found for number, run in enumerate(runs) if (found := _problems(run))}
    if not troubled:
        return
    number, problems = next(iter(troubled.items()))
    opening = "These draws may not represent the posterior:"
    if len(runs) > 1:
        listed = ", ".join(map(str, list(troubled)[:10])) + (", ..." if len(troubled) > 10 else "")
        opening = (
            f"The draws for {len(troubled)} of {len(runs)} data sets ({listed}) may not represent "
            f"the posterior. In data set {number},"
        )
    remedies = []
    if "divergences" in problems:
        higher = "target_accept=0.95" if target_accept < 0.95 else "a target_accept nearer to 1"
        remedies.append(f"{higher}, tighter priors or a non-centred model")
    if set(problems) - {"divergences"}:
        remedies.append("more warmup and draws, and look at the trace plot")
    message = f"{opening} {'; '.join(problems.values())}. Try {'; try also '.join(remedies)}."
    warnings.warn(message, SamplingWarning, stacklevel=4)


def _problems(run: Sampled) -> dict[str, str]:
    diverging = run.groups["sample_stats"]["diverging"]
    chains, draws = diverging.shape
    problems = {}
    if diverging.any():
        problems["divergences"] = f"{diverging.sum()} of {diverging.size} transitions diverged"
    if draws < _MIN_DRAWS:
        return problems | {"ess": "there are too few to check"}
    columns = [run.groups["posterior"][name].reshape(chains, draws, -1) for name in run.parameters]
    names = np.repeat(run.parameters, [column.shape[2] for column in columns])
    r_hat, ess = convergence(np.concatenate(columns, axis=2))
    if not r_hat.max() <= MAX_R_HAT:
        problems["r_hat"] = (
            f"the chains, or their halves, disagree about '{names[r_hat.argmax()]}' "
            f"(R-hat {r_hat.max():.3f}, where up to {MAX_R_HAT} is good)"
        )
    if not ess.min() >= MIN_ESS_PER_CHAIN * chains:
        problems["ess"] = (
            f"'{names[ess.argmin()]}' has an effective sample size of {ess.min():.0f} "
            f"(aim for {MIN_ESS_PER_CHAIN * chains})"
        )
    return problems
