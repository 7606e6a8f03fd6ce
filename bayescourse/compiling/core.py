"""The names of `jax.extend.core`, looked up on use: JAX makes no promise to keep them."""

import functools
import importlib
from typing import Any

_imported = functools.cache(importlib.import_module)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(_imported("jax.extend.core"), name)
