"""The compiled program: a run of NUTS transitions for one chain.

The chain moves in whitened coordinates, ``parameters = centre + scale @ position``. The frame,
the number of transitions and every number of the model are arguments, so one compilation
serves all of warm-up and sampling, whatever their length.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from bayescourse.sampling import trajectory

STATISTICS = ("lp", "energy", "acceptance_rate", "step_size", "n_steps", "tree_depth", "diverging")


class Frame(NamedTuple):
    centre: Any
    scale: Any  # a matrix, or its diagonal


class Chain(NamedTuple):
    position: Any
    potential: Any
    gradient: Any
    step_size: Any
    smoothed_step_size: Any
    averaging: Any


class Plan(NamedTuple):
    transitions: Any
    adapt: Any
    restart: Any
    target_accept: Any
    max_depth: Any


@functools.cache
def averaging_types() -> Any:
    """The shapes and types of `Chain.averaging`."""
    from numpyro.infer import hmc_util

    start_averaging, _ = hmc_util.dual_averaging()
    return jax.eval_shape(start_averaging, 0.0)


def advance(
    potential: Callable[[Any], Any], frame: Frame, chain: Chain, plan: Plan, noise: Any
) -> tuple[Chain, jax.Array]:
    """Make the plan's transitions, recording position, gradient and `STATISTICS` for each.

    `noise` has a row of standard normal numbers for each: its momentum, and one more for a seed.
    """
    # Imported on use, so that a change in NumPyro cannot stop the library from being imported.
    from numpyro.infer import hmc_util

    start_averaging, update_averaging = hmc_util.dual_averaging()
    size = chain.position.size

    def whitened(position: Any) -> Any:
        moved = frame.scale * position
        return potential(frame.centre + (moved.sum(axis=1) if moved.ndim == 2 else moved))

    def transition(row: Any, carry: tuple[Chain, jax.Array]) -> tuple[Chain, jax.Array]:
        chain, records = carry
        momentum, seed = noise[row, :size], noise[row, size].view(jnp.uint64)
        start = trajectory.Point(chain.position, chain.gradient, chain.potential, chain.potential)
        step_size = jnp.where(plan.adapt, chain.step_size, chain.smoothed_step_size)
        tree, _, depth = trajectory.transition(
            whitened, start, momentum, seed, step_size, plan.max_depth
        )
        accept = tree.accept_sum / tree.steps
        averaging = update_averaging(plan.target_accept - accept, chain.averaging)
        chain = Chain(
            tree.chosen.position,
            tree.chosen.potential,
            tree.chosen.gradient,
            jnp.exp(averaging[0]),
            jnp.where(plan.adapt, jnp.exp(averaging[1]), step_size),
            averaging,
        )
        statistics = [-chain.potential, tree.chosen.energy, accept, step_size]
        statistics += [tree.steps, depth, tree.has_diverged]
        record = jnp.concatenate([chain.position, chain.gradient, jnp.array(statistics, float)])
        return chain, jax.lax.dynamic_update_index_in_dim(records, record, row, 0)

    fresh = start_averaging(jnp.log(10 * chain.step_size))
    averaging = jax.tree.map(lambda *pair: jnp.where(plan.restart, *pair), fresh, chain.averaging)
    records = jnp.zeros((len(noise), 2 * size + len(STATISTICS)))
    return jax.lax.fori_loop(
        0, plan.transitions, transition, (chain._replace(averaging=averaging), records)
    )
