"""Run a model and sort its sites into parameters, observations and derived quantities."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to
from numpyro.primitives import Messenger

from bayescourse import errors
from bayescourse.errors import ModelError, ModelFunction, Site

Trace = Mapping[str, Site]


def is_parameter(site: Site) -> bool:
    return _is_latent(site) and not site["fn"].support.is_discrete


def is_discrete_latent(site: Site) -> bool:
    return _is_latent(site) and site["fn"].support.is_discrete


def is_observation(site: Site) -> bool:
    """Whether a site holds data. A ``numpyro.factor`` is marked as observed, but holds none."""
    observed = site["type"] == "sample" and site["is_observed"]
    return observed and not site["infer"].get("is_auxiliary", False)


def _is_latent(site: Site) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


def free_shape(site: Site, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape of a parameter's value once its constraint is removed."""
    return tuple(biject_to(site["fn"].support).inverse_shape(shape))


def plate_names(site: Site) -> tuple[str | None, ...]:
    """Name each axis of a site's value after its plate, where it has one."""
    shape = np.shape(site["value"])
    batch_axes = len(shape) - (site["fn"].event_dim if site["type"] == "sample" else 0)
    plates = {batch_axes + p.dim: p for p in site.get("cond_indep_stack", ()) if p.dim is not None}
    return tuple(
        plates[axis].name if axis in plates and plates[axis].size == length else None
        for axis, length in enumerate(shape)
    )


def run(
    model: ModelFunction, data: Mapping[str, Any], given: Mapping[str, Any] | None = None
) -> Trace:
    """Run the model once, with each parameter at its `given` value or mid-way in its support."""

    def value(site: Site) -> Any:
        if not is_parameter(site):
            return None
        shape = site["kwargs"]["sample_shape"] + site["fn"].shape()
        name, support = site["name"], site["fn"].support
        if not given or name not in given:
            return biject_to(support)(jnp.zeros(free_shape(site, shape)))
        start = jnp.broadcast_to(jnp.asarray(given[name], float), shape)
        if not np.isfinite(biject_to(support).inv(start)).all():
            raise ModelError(f"init puts '{name}' outside, or on the edge of, {support}.")
        return start

    placed = handlers.substitute(Checked(model), substitute_fn=value)
    return handlers.trace(handlers.seed(placed, 0)).get_trace(**data)


class Checked(Messenger):
    """Check each sample site as it is reached, and accept lists and pandas objects as data."""

    def process_message(self, msg: dict[str, Any]) -> None:
        if msg["type"] == "sample" and msg["is_observed"]:
            msg["value"] = _as_array(msg["value"])
            if getattr(msg["value"], "dtype", np.dtype(float)).kind not in "biufc":
                raise ModelError(
                    f"The data of site '{msg['name']}' are not all numbers. Look for text or None."
                )
        if msg["type"] == "sample":
            self.check(msg)

    def check(self, site: Site) -> None:
        errors.check_site(site)


def _as_array(value: Any) -> Any:
    if not (isinstance(value, list | tuple | range | str) or hasattr(value, "to_numpy")):
        return value
    if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)):
        return jnp.asarray(value)
    return np.asarray(value)


def with_usable_data[T](use: Callable[[Mapping[str, Any]], T], data: Mapping[str, Any]) -> T:
    """Call `use` on the data as they are or, if JAX will not take them, with arrays for lists."""
    try:
        return use(data)
    except (TypeError, ValueError, IndexError, AttributeError):
        arrays = dict(data)
        for name, value in data.items():
            with contextlib.suppress(ValueError):
                arrays[name] = value if isinstance(value, str) else _as_array(value)
        if all(arrays[name] is data[name] for name in data):
            raise
    return use(arrays)


@contextlib.contextmanager
def explained(model: ModelFunction, data: Mapping[str, Any]) -> Iterator[None]:
    """Turn whatever the model raises into a `ModelError` that says where."""
    with warnings.catch_warnings():
        # NumPyro's warning names no site; errors.check_values reports the same fault with one.
        warnings.filterwarnings("ignore", "Out-of-support values")
        try:
            yield
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"{errors.located(error, model)}{errors.nan_hint(data)}") from error
