"""The compiled program: a run of NumPyro's NUTS transitions for one chain.

The chain moves in whitened coordinates, ``parameters = centre + scale @ position``. The frame,
the number of transitions and every number of the model are arguments, so one compilation
serves all of warm-up and sampling, whatever their length.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

MAX_TREE_DEPTH = 10
STATISTICS = ("lp", "energy", "acceptance_rate", "step_size", "n_steps", "tree_depth", "diverging")
KEY_IMPL = "threefry2x32"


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
    key: Any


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
    potential: Callable[[Any], Any], frame: Frame, chain: Chain, plan: Plan, rows: int
) -> tuple[Chain, jax.Array]:
    """Make up to `rows` transitions, recording position, gradient and `STATISTICS` for each."""
    # Imported on use, so that a change in NumPyro cannot stop the library from being imported.
    from numpyro.infer import hmc_util

    start_averaging, update_averaging = hmc_util.dual_averaging()
    size = chain.position.size
    kinetic = hmc_util.euclidean_kinetic_energy

    def whitened(position: Any) -> Any:
        moved = frame.scale * position
        return potential(frame.centre + (moved.sum(axis=1) if moved.ndim == 2 else moved))

    _, leapfrog = hmc_util.velocity_verlet(whitened, kinetic)

    def transition(row: Any, carry: tuple[Chain, jax.Array]) -> tuple[Chain, jax.Array]:
        chain, records = carry
        keys = jax.random.split(jax.random.wrap_key_data(chain.key, impl=KEY_IMPL), 3)
        momentum = jax.random.normal(keys[0], (size,))
        start = hmc_util.IntegratorState(chain.position, momentum, chain.potential, chain.gradient)
        step_size = jnp.where(plan.adapt, chain.step_size, chain.smoothed_step_size)
        tree = hmc_util.build_tree(
            leapfrog,
            kinetic,
            start,
            jnp.ones(size),
            step_size,
            keys[1],
            max_tree_depth=(plan.max_depth, MAX_TREE_DEPTH),
        )
        accept = tree.sum_accept_probs / tree.num_proposals
        averaging = update_averaging(plan.target_accept - accept, chain.averaging)
        chain = Chain(
            tree.z_proposal,
            tree.z_proposal_pe,
            tree.z_proposal_grad,
            jnp.exp(averaging[0]),
            jnp.where(plan.adapt, jnp.exp(averaging[1]), step_size),
            averaging,
            jax.random.key_data(keys[2]),
        )
        statistics = [-chain.potential, tree.z_proposal_energy, accept, step_size]
        statistics += [tree.num_proposals, tree.depth, tree.diverging]
        record = jnp.concatenate([chain.position, chain.gradient, jnp.array(statistics, float)])
        return chain, jax.lax.dynamic_update_index_in_dim(records, record, row, 0)

    fresh = start_averaging(jnp.log(10 * chain.step_size))
    averaging = jax.tree.map(lambda *pair: jnp.where(plan.restart, *pair), fresh, chain.averaging)
    records = jnp.zeros((rows, 2 * size + len(STATISTICS)))
    return jax.lax.fori_loop(
        0, plan.transitions, transition, (chain._replace(averaging=averaging), records)
    )
