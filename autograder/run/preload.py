"""What the fork server imports once, so that no submission has to. It holds no key."""

import gc
import importlib

import matplotlib

matplotlib.use("agg")

# NumPyro goes first: ArviZ would import it lazily, which leaves some of its parts unreachable.
for module in (
    *("numpyro", "arviz", "matplotlib.pyplot", "matplotlib.backends.backend_agg", "pandas"),
    *("scipy.stats", "bayescourse.bayes_factors", "bayescourse.data", "bayescourse.plots"),
    *("autograder.cli", "autograder.run.child", "autograder.run.notebook"),
):
    importlib.import_module(module)

importlib.import_module("autograder.run.shell").shell()
# Collecting these objects would copy their pages into every child.
gc.freeze()
