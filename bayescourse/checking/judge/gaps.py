"""How two log densities differ, over the points at which a model is examined."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

# A density that is nowhere off by more than 1% lets a student type 31.6 for √1000.
TOLERANCE = 0.01
STANDARD_ERRORS = 5
# An integral with a larger error than this is not known well enough to pass or to fail on.
_SHARP = 0.03
# Where the likelihood is this far below its best, in logs, a right 1 - cdf may round to zero.
_FAR, _LEAST_NEAR = 25, 10

Density = Mapping[str, Any]


@dataclass(frozen=True)
class Gaps:
    hers: Density
    wanted: Density

    @classmethod
    @np.errstate(invalid="ignore")
    def of(cls, hers: Density, wanted: Density) -> "Gaps":
        """A likelihood that is right wherever it matters is taken to be right in the far tails."""
        gaps, priors = cls(hers, wanted), wanted.get("priors", {})
        if not (priors and wanted["likelihood"] and hers["priors"].keys() == priors.keys()):
            return gaps
        own, right = (np.sum(list(one["priors"].values()), axis=0) for one in (hers, wanted))
        rest, likelihood = hers["log"] - own, wanted["log"] - right
        is_near = gaps.possible & (likelihood > likelihood[gaps.possible].max() - _FAR)
        if (is_near & gaps.usable).sum() < _LEAST_NEAR or gaps.varies(rest - likelihood, is_near):
            return gaps
        is_far = gaps.possible & ~is_near & np.isfinite(own + hers["error"])
        offset = (rest - likelihood)[gaps.anchor(is_near)]
        mended = {
            "log": np.where(is_far, own + likelihood + offset, hers["log"]),
            "inside": hers["inside"] | is_far,
            "likelihood": wanted["likelihood"],
        }
        return cls({**hers, **mended}, wanted)

    @cached_property
    def error(self) -> np.ndarray:
        # Self-checks that were released in format 1 have exact densities, and state no error.
        return np.hypot(self.hers["error"], self.wanted.get("error", 0))

    @cached_property
    def possible(self) -> np.ndarray:
        return self.wanted["inside"] & np.isfinite(self.wanted["log"])

    @cached_property
    def usable(self) -> np.ndarray:
        return self.possible & self.hers["inside"] & (self.error < _SHARP)

    @cached_property
    def ruled_out(self) -> np.ndarray:
        return self.possible & ~self.hers["inside"] & np.isfinite(self.error)

    @cached_property
    def let_in(self) -> np.ndarray:
        return self.hers["inside"] & np.isfinite(self.hers["error"]) & ~self.wanted["inside"]

    @cached_property
    def total(self) -> np.ndarray:
        return self.between(self.hers["log"], self.wanted["log"])

    @property
    def differs(self) -> bool:
        return bool(self.ruled_out.any() or self.let_in.any() or self.varies(self.total))

    @property
    def is_sharp(self) -> bool:
        """Whether enough points are known to call two densities that do not differ the same."""
        is_integrated = (np.isfinite(self.error) & (self.error > 0)).any()
        return bool(self.usable.sum() >= (0.8 if is_integrated else 1) * self.possible.sum())

    def derived_differ(self, columns: slice = slice(None)) -> bool:
        hers, wanted = (one["derived"][self.usable, columns] for one in (self.hers, self.wanted))
        return not np.allclose(hers, wanted, rtol=1e-4, atol=1e-9)

    @staticmethod
    def between(hers: Any, wanted: Any) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.asarray(hers - wanted)

    def varies(self, gap: np.ndarray, among: Any = True) -> bool:
        return bool((self.excess(gap, among) > 1).any())

    def anchor(self, among: Any = True) -> int:
        return int(np.where(self.usable & among, self.wanted["log"], -np.inf).argmax())

    def excess(self, gap: np.ndarray, among: Any = True) -> np.ndarray:
        """How far a gap is from its value at the most probable point. Above 1 is too far."""
        best, log = self.anchor(among), self.wanted["log"]
        gap = np.broadcast_to(gap, log.shape)
        with np.errstate(invalid="ignore"):
            allowed = TOLERANCE + 1e-6 * np.abs(log - log[best])
            allowed += STANDARD_ERRORS * np.hypot(self.error, self.error[best])
            excess = np.nan_to_num(np.abs(gap - gap[best]) / allowed, nan=np.inf)
        return np.where(self.usable & among, excess, 0)
