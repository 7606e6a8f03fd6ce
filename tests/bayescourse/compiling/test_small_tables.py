"""A look-up by selection gives the values and gradients of JAX's own."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bayescourse.compiling.staging import Stage


@pytest.mark.parametrize("shape", [(3,), (4, 2), (2, 3, 2)])
def test_it_agrees_with_indexing_and_has_no_scatter(shape):
    rng = np.random.default_rng(len(shape))
    table, index = rng.normal(size=shape), rng.integers(-shape[0], shape[0], size=(5, 2))

    def function(x):
        return jnp.sin(x[index] * np.arange(10).reshape(5, 2, *[1] * (len(shape) - 1))).sum()

    stage = Stage(function, table)
    program, inputs = stage.program([stage.outputs])
    constants = stage.evaluator(inputs)()
    ours = jax.value_and_grad(lambda x: program(constants, x)[0])
    for found, wanted in zip(ours(table), jax.value_and_grad(function)(table), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-12, atol=1e-12)
    assert "scatter" not in str(jax.make_jaxpr(ours)(table))
