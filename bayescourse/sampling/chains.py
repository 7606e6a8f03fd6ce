"""Drive many chains in step through initialisation, warm-up and sampling."""

import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bayescourse.compiling.compiler import compiled, without_debugging
from bayescourse.compiling.staging import Program
from bayescourse.sampling import metric, nuts, trajectory

# Compiled code cannot be interrupted, so it runs in spells of about this length.
SPELL_SECONDS = 0.25
_START_ATTEMPTS = 100
_START_RADIUS = 2.0
_FIRST_STEP_SIZE = 0.5


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def runs_batched() -> bool:
    """Whether chains run as one batch on the device, and not each on a thread."""
    return jax.default_backend() != "cpu"


def record_rows(size: int) -> int:
    """How many transitions one call can record, in at most a few megabytes."""
    return int(np.clip(100_000 // size, 1, 500))


class Chains:
    """A set of chains on one potential, each with its own constants."""

    def __init__(
        self, potential: Program, size: int, count: int, pool: Executor, seed: np.random.Generator
    ) -> None:
        self._pool, self._rng, self._batched = pool, seed, runs_batched()
        self._size, self._count, self._rows = size, count, record_rows(size)
        self._dense = size <= metric.MAX_DENSE_SIZE
        self._spell = 1
        unit = np.eye(size) if self._dense else np.ones(size)
        self._frame = nuts.Frame(np.zeros((count, size)), np.stack([unit] * count))
        self._state = nuts.Chain(
            position=np.zeros((count, size)),
            potential=np.full(count, np.inf),
            gradient=np.zeros((count, size)),
            step_size=np.ones(count),
            smoothed_step_size=np.zeros(count),
            averaging=tuple(np.zeros(count, like.dtype) for like in nuts.averaging_types()),
        )
        self._generators = seed.spawn(count)
        self._constants: Any = None
        self._program = self._compile(potential)

    def start(self, constants: Sequence[Any], given: np.ndarray) -> np.ndarray:
        """Find starting points, at random where `given` is NaN. Return which chains have one."""
        self._constants = constants
        if self._batched:
            self._constants = [jnp.stack(column) for column in zip(*constants, strict=True)]
        found = np.zeros(self._count, bool)
        for _ in range(_START_ATTEMPTS):
            guess = self._rng.uniform(-_START_RADIUS, _START_RADIUS, given.shape)
            guess = np.where(np.isnan(given), guess, given)
            centre = np.where(found[:, np.newaxis], self._frame.centre, guess)
            self._frame = self._frame._replace(centre=centre)
            # From an infinite potential, one step of size 0 is accepted exactly where the
            # potential and its gradient are finite. That saves compiling them a second time.
            self._call(_plan(1, self._count, max_depth=1))
            found = np.isfinite(self._state.potential)
            if found.all():
                break
        return found

    def warm_up(self, length: int, target_accept: float, tick: Callable[[int], Any]) -> None:
        """Tune each chain's frame and step size."""
        first = 1 / np.sqrt(np.maximum(np.abs(self._state.gradient), 1.0))
        self._reframe(first[:, :, np.newaxis] * np.eye(self._size) if self._dense else first, True)
        windows = metric.windows(length)
        for number, window in enumerate(windows, start=1):
            records = np.concatenate(list(self._spells(window, target_accept, tick)), axis=1)
            if number < len(windows):
                positions, gradients, _ = self._columns(records)
                moved = (positions[:, 0] != positions[:, -1]).any(axis=1)
                self._reframe(metric.rescaling(positions, gradients, self._dense), moved)

    def sample(self, draws: int, tick: Callable[[int], Any]) -> tuple[np.ndarray, np.ndarray]:
        """Return unconstrained draws and `nuts.STATISTICS`, each as (chain, draw, column)."""
        positions = np.empty((self._count, draws, self._size))
        statistics = np.empty((self._count, draws, len(nuts.STATISTICS)))
        done = 0
        for records in self._spells(draws, None, tick):
            filled = slice(done, done := done + records.shape[1])
            positions[:, filled], _, statistics[:, filled] = self._columns(records)
        return self._parameters(positions), statistics

    def _compile(self, potential: Program) -> Any:
        # Each array that crosses into compiled code costs time, so the small ones go as one.
        like = jax.tree.map(lambda x: _like((), x[0]), (self._frame, self._state, _plan(0, 1)))

        def advance(constants: Any, packed: Any, noise: Any) -> Any:
            frame, chain, plan = _unpack(packed, like)
            chain, records = nuts.advance(
                lambda x: potential(constants, x)[0], frame, chain, plan, noise
            )
            return _pack(chain, (), jnp), records

        lead = (self._count,) if self._batched else ()
        constants = [_like(lead, var.aval) for var in potential.jaxpr.invars[:-1]]
        width = sum(leaf.size for leaf in jax.tree.leaves(like))
        function = jax.vmap(advance) if self._batched else advance
        packed, noise = np.zeros((*lead, width)), np.zeros((*lead, self._rows, self._size + 1))
        return compiled("nuts", potential.key, function, constants, packed, noise)

    def _spells(
        self, transitions: int, target_accept: float | None, tick: Callable[[int], Any]
    ) -> Iterator[np.ndarray]:
        """Run, adapting the step size if there is a target. Spell lengths change no result."""
        done = 0
        while done < transitions:
            length = min(self._spell, transitions - done)
            began = time.perf_counter()
            yield self._call(_plan(length, self._count, target_accept, restart=done == 0))
            affordable = length * SPELL_SECONDS / (time.perf_counter() - began)
            self._spell = int(np.clip(affordable, 1, min(self._rows, 30 * length + 30)))
            done += length
            tick(length * self._count)

    def _call(self, plan: nuts.Plan) -> np.ndarray:
        program, length = self._program.result(), int(plan.transitions[0])
        packed = _pack((self._frame, self._state, plan), (self._count,), np)
        noise = np.zeros((self._count, self._rows, self._size + 1))
        for generator, rows in zip(self._generators, noise, strict=True):
            generator.standard_normal(out=rows[:length])

        @without_debugging()
        def run(*arguments: Any) -> tuple[np.ndarray, np.ndarray]:
            state, records = map(np.asarray, program(*arguments))
            return state, records[..., :length, :]

        if self._batched:
            state, records = run(self._constants, packed, noise)
        else:
            outcomes = self._pool.map(run, self._constants, packed, noise)
            state, records = map(np.array, zip(*outcomes, strict=True))
        self._state = _unpack(state, jax.tree.map(lambda x: x[0], self._state))
        return records

    def _reframe(self, rescaling: np.ndarray, moved: Any) -> None:
        """Centre each frame on its chain and apply `rescaling` to its axes."""
        state, scale = self._state, self._frame.scale
        centre = self._parameters(state.position[:, np.newaxis])[:, 0]
        self._frame = nuts.Frame(centre, scale @ rescaling if self._dense else scale * rescaling)
        pull = "ci,cij->cj" if self._dense else "ci,ci->ci"
        # A chain that has not moved is still searching for a step small enough.
        step_size = np.where(moved, _FIRST_STEP_SIZE, state.step_size)
        self._state = state._replace(
            position=np.zeros_like(centre),
            gradient=np.einsum(pull, state.gradient, rescaling),
            step_size=step_size,
            smoothed_step_size=step_size,
        )

    def _parameters(self, positions: np.ndarray) -> np.ndarray:
        centre, scale = self._frame
        moved = positions @ scale.mT if self._dense else positions * scale[:, np.newaxis]
        moved += centre[:, np.newaxis]
        return moved

    def _columns(self, records: np.ndarray) -> list[np.ndarray]:
        return np.split(records, [self._size, 2 * self._size], axis=2)


def _plan(
    transitions: int,
    chains: int,
    target_accept: float | None = None,
    restart: bool = True,
    max_depth: int = trajectory.MAX_TREE_DEPTH,
) -> nuts.Plan:
    fields = (transitions, target_accept is not None, restart, target_accept or 0.0, max_depth)
    return nuts.Plan(*(np.full(chains, field) for field in fields))


def _like(lead: tuple[int, ...], array: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(lead + array.shape, array.dtype)


def _pack(tree: Any, lead: tuple[int, ...], library: Any) -> Any:
    """Join a tree's arrays along a last axis of floats, which hold its integers exactly."""
    columns = [leaf.reshape(*lead, -1).astype(float) for leaf in jax.tree.leaves(tree)]
    return library.concatenate(columns, axis=-1)


def _unpack(packed: Any, like: Any) -> Any:
    leaves, structure = jax.tree.flatten(like)
    ends = itertools.accumulate(leaf.size for leaf in leaves)
    parts = [
        packed[..., end - leaf.size : end]
        .reshape(packed.shape[:-1] + leaf.shape)
        .astype(leaf.dtype)
        for leaf, end in zip(leaves, ends, strict=True)
    ]
    return jax.tree.unflatten(structure, parts)
