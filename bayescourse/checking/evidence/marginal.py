"""The density of a model's named quantities alone, whatever parameters it is written in."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bayescourse.checking.evidence.integration import integrate
from bayescourse.checking.evidence.joint import Joint, Values
from bayescourse.checking.evidence.solving import Solver

MOST_EXTRA_VALUES = 60
_SHIFTS = np.outer([-1, 1], [0, 0.5, 1, 2, 4, 8, 16, 64]).ravel()
# A part of the prior that lies this far below the rest, in logs, holds too little to matter.
_NEGLIGIBLE = 5


class DoubtError(Exception):
    """The density cannot be had. The message is for the marker."""


@dataclass(frozen=True)
class Marginal:
    log: np.ndarray
    error: np.ndarray  # its standard error; infinite where it was not found
    values: Values  # at the most probable values of the other parameters
    is_whole: np.ndarray  # for each term, whether the named quantities alone settle it
    tied: list[int]  # the goals that cannot vary apart from the others
    piled: list[int]  # the goals whose prior puts a lump on a single value


@np.errstate(all="ignore")
def marginal(
    joint: Joint, given: np.ndarray, goals: list[np.ndarray], is_prior: np.ndarray
) -> Marginal:
    """`goals` has a table for each quantity that is solved for. `is_prior` marks the terms."""
    owners = np.repeat(np.arange(len(goals)), [goal.shape[1] for goal in goals])
    solver, start, tied = _plan(joint, given[0], owners)
    wanted = np.concatenate([given[:, :0], *goals], axis=1)[:, solver.elements]
    starts = np.concatenate([given, np.tile(start, (len(given), 1))], axis=1)
    rows, is_solved = solver.solve(starts, wanted)
    values = joint(rows)
    log, error = solver.corrected(values), np.where(is_solved, 0, np.inf)
    usable = np.flatnonzero(is_solved & np.isfinite(log))
    is_whole, piled = np.ones(len(joint.terms), bool), []
    extra = joint.given.size + np.setdiff1d(np.arange(joint.free.size), solver.pivots)
    if extra.size > MOST_EXTRA_VALUES:
        raise DoubtError(f"It has {extra.size} extra latent values, too many to integrate out.")
    if usable.size and solver.pivots.size:
        piled = np.unique(owners[_round_trip(solver, rows[usable[0]], is_prior)]).tolist()
    if usable.size and extra.size:
        rows[usable], log[usable], error[usable], is_whole = _without(
            extra, solver, rows[usable], wanted[usable]
        )
        values = joint(rows)
    return Marginal(log, error, values, is_whole, tied, piled)


def _plan(
    joint: Joint, given: np.ndarray, owners: np.ndarray
) -> tuple[Solver, np.ndarray, list[int]]:
    """Choose a start, the goals that can be met, and the parameters that meet them."""
    starts = 0.1 + np.random.default_rng(0).normal(size=(6, joint.free.size)) * np.c_[0:6]
    elements = pivots = np.zeros(0, int)
    if not (owners.size and joint.free.size):
        return Solver(joint, elements, pivots), starts[0], np.unique(owners).tolist()
    rows = np.concatenate([np.tile(given, (len(starts), 1)), starts], axis=1)
    jacobians = np.nan_to_num(joint(rows).jacobian, posinf=0, neginf=0)
    best, tied = int(np.linalg.matrix_rank(jacobians).argmax()), []
    for owner in np.unique(owners).tolist():
        more = np.append(elements, np.flatnonzero(owners == owner))
        if np.linalg.matrix_rank(jacobians[best, more]) == len(more):
            elements = more
        else:
            tied.append(owner)
    if elements.size:
        pivots = linalg.qr(jacobians[best, elements], pivoting=True)[2][: len(elements)]
    return Solver(joint, elements, pivots), starts[best], tied


def _round_trip(solver: Solver, row: np.ndarray, is_prior: np.ndarray) -> np.ndarray:
    """Move each parameter through its prior and solve back. Return the elements that stick."""
    moves = _SHIFTS[:, None] * np.eye(len(row))[solver.columns, None]
    rows = (row + moves).reshape(-1, len(row))
    values = solver.joint(rows)
    # Far out, the likelihood is so small that rounding leaves nothing of the prior.
    prior = values.log - values.terms[:, ~is_prior].sum(axis=1)
    prior = np.where(np.abs(values.log) < 1e12, prior, -np.inf).reshape(len(moves), -1)
    matters = (prior > prior.max(axis=1, keepdims=True) - _NEGLIGIBLE).ravel()
    sticks = (values.jacobian[:, solver.elements] == 0).all(axis=2)
    at = matters & ~sticks.any(axis=1)
    rows[:, solver.columns] = row[solver.columns]
    back = solver.log_density(rows[at], values.solved_for[at][:, solver.elements])
    if not np.allclose(
        back[np.isfinite(back)], solver.corrected(values)[at][np.isfinite(back)], 1e-5, 0.01
    ):
        raise DoubtError("Different values of its parameters give the same named quantities.")
    return solver.elements[sticks[matters].any(axis=0)]


def _without(
    extra: np.ndarray, solver: Solver, rows: np.ndarray, goals: np.ndarray
) -> tuple[np.ndarray, ...]:
    def placed(which: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        each = np.repeat(which, places.shape[1])
        moved = rows[each]
        moved[:, extra] = places.reshape(len(each), -1)
        return moved, goals[each]

    def integrand(which: np.ndarray, places: np.ndarray) -> np.ndarray:
        return solver.log_density(*placed(which, places)).reshape(places.shape[:2])

    found, everyone = integrate(integrand, rows[:, extra]), np.arange(len(rows))
    at_peak, beside = (
        solver.solve(*placed(everyone, (found.peaks + shift * found.axes.sum(axis=2))[:, None]))[0]
        for shift in (0, 0.3)
    )
    is_same = np.isclose(solver.joint(at_peak).terms, solver.joint(beside).terms, 1e-6, 1e-5)
    return at_peak, found.log, found.error, is_same[np.isfinite(found.error)].all(axis=0)
