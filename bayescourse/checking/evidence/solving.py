"""A change of variables: find a model's own parameters from the quantities that it derives."""

from dataclasses import dataclass

import numpy as np

from bayescourse.checking.evidence.joint import Joint, Values

_STEPS = 120
_PRECISION = 1e-8
_SHORTEST_REACH = 1e-6


@dataclass(frozen=True)
class Solver:
    joint: Joint
    elements: np.ndarray  # which of `Values.solved_for` must be met
    pivots: np.ndarray  # which of the free parameters move to meet them

    @property
    def columns(self) -> np.ndarray:
        return self.joint.given.size + self.pivots

    def log_density(self, rows: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """The density of the goals and of the parameters that stay, or NaN where none is found."""
        rows, is_solved = self.solve(rows, goals)
        return np.where(is_solved, self.corrected(self.joint(rows)), np.nan)

    def corrected(self, values: Values) -> np.ndarray:
        return values.log - np.linalg.slogdet(self._jacobian(values))[1]

    def solve(self, rows: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Newton's method on all rows at once. A step that does not help is shortened."""
        if not self.pivots.size:
            return rows, np.ones(len(rows), bool)
        rows, reach = rows.copy(), np.ones(len(rows))
        miss, step = self._newton(rows, goals)
        for _ in range(_STEPS):
            at = np.flatnonzero((miss > _PRECISION) & (reach > _SHORTEST_REACH) & (miss < np.inf))
            if not at.size:
                break
            tried = rows[at]
            tried[:, self.columns] += reach[at, None] * step[at]
            new_miss, new_step = self._newton(tried, goals[at])
            better = new_miss < miss[at]
            moved = at[better]
            rows[moved], miss[moved], step[moved] = (
                tried[better],
                new_miss[better],
                new_step[better],
            )
            reach[at] = np.where(better, np.minimum(1, 3 * reach[at]), reach[at] / 4)
        return rows, miss <= _PRECISION

    def _newton(self, rows: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.joint(rows)
        gap, jacobian = values.solved_for[:, self.elements] - goals, self._jacobian(values)
        miss = np.linalg.norm(gap / (np.abs(goals) + 1e-6), axis=1)
        usable = np.isfinite(miss + np.linalg.slogdet(jacobian)[1])
        step = np.zeros_like(gap)
        step[usable] = -np.linalg.solve(jacobian[usable], gap[usable, :, None])[..., 0]
        # A longer step could land where a logistic or an exponential function is flat.
        longest = 2 + np.abs(rows[:, self.columns]).max(axis=1)
        step *= np.minimum(1, longest / np.abs(step).max(axis=1))[:, None]
        return np.where(usable, miss, np.inf), step

    def _jacobian(self, values: Values) -> np.ndarray:
        return values.jacobian[:, self.elements][:, :, self.pivots]
