"""Load NumPyro whole, and say when the installed JAX and NumPyro do not suit this library."""

import importlib
import sys
from importlib import metadata

TESTED = {"jax": "0.11.1", "numpyro": "0.22.0"}


class LibraryError(RuntimeError):
    """This library does not work with the installed JAX and NumPyro. No model is at fault."""


def library_error(cause: Exception) -> LibraryError:
    installed = " and ".join(f"{name} {metadata.version(name)}" for name in TESTED)
    tested = " and ".join(f"{name} {version}" for name, version in TESTED.items())
    summary = str(cause).partition("\n")[0]
    return LibraryError(
        f"The course's library does not work with the installed {installed}. Your model is not "
        f"the cause. The library was tested with {tested}: use those, as on Binder or with the "
        f"course's files, and send your instructor this message. ({type(cause).__name__}: "
        f"{summary})"
    )


def _load_numpyro() -> None:
    try:
        # ArviZ leaves a stand-in for NumPyro, which loads when an attribute is read.
        first_copy = importlib.import_module("numpyro").sample.__globals__
    except Exception as error:
        raise library_error(error) from error
    # `import numpyro.distributions` through that stand-in runs the subpackage twice, and the
    # second copy lacks its modules as attributes.
    for name, module in list(sys.modules.items()):
        parent, _, child = name.rpartition(".")
        if name.startswith("numpyro.") and parent in sys.modules:
            vars(sys.modules[parent]).setdefault(child, module)
    # A second copy of `numpyro.primitives` would keep a stack of handlers of its own.
    vars(sys.modules[first_copy["__name__"]]).update(first_copy)


_load_numpyro()
