"""The course's library: fast NumPyro fits, Bayes factors, figures and self-checks.

Importing it switches JAX to 64-bit numbers, which large counts and badly scaled data need.
"""

import jax

from bayescourse.dependencies import LibraryError
from bayescourse.diagnostics import SamplingWarning
from bayescourse.errors import ModelError
from bayescourse.fitting import fit, fit_many
from bayescourse.prediction import predict

jax.config.update("jax_enable_x64", True)

__all__ = ["LibraryError", "ModelError", "SamplingWarning", "fit", "fit_many", "predict"]
