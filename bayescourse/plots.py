"""The course's plot style, and the few drawings that most chapters need.

Each colour keeps one meaning throughout the book. They are adapted from Okabe and Ito's palette
for colour-blind readers.
"""

import sys
import warnings
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

POSTERIOR = "#0072b2"
PRIOR = "#d58a00"
LIKELIHOOD = "#009e73"
PREDICTION = "#c0639a"
HIGHLIGHT = "#d55e00"
DATA = "#30363d"
MUTED = "#8b929a"
#: For things that only need telling apart, such as chains or groups.
SERIES = (POSTERIOR, PRIOR, LIKELIHOOD, PREDICTION, DATA, "#56b4e9", HIGHLIGHT, MUTED)

#: A figure's width in inches. At this width its text can still be read on a phone.
WIDTH = 6.0

_STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 3.3),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "figure.titlesize": 13,
    "figure.labelsize": 12.5,
    "font.size": 12.5,
    "text.color": DATA,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": DATA,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 12.5,
    "axes.axisbelow": True,
    "grid.color": "#e3e5e8",
    "legend.fontsize": 11.5,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "xtick.color": MUTED,
    "xtick.labelcolor": DATA,
    "xtick.labelsize": 11.5,
    "ytick.color": MUTED,
    "ytick.labelcolor": DATA,
    "ytick.labelsize": 11.5,
}


def use_style() -> None:
    """Give Matplotlib's and ArviZ's plots the course's look, and make ArviZ's intervals 95%."""
    from arviz_base import rcParams  # Slow to import, and the colours alone do not need it.

    if "ipykernel" in sys.modules:
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        # Starting a notebook's backend resets some settings, so it has to come first.
        plt.switch_backend(plt.get_backend())
        set_matplotlib_formats("retina")
    mpl.rcParams.update(_STYLE)
    rcParams["stats.ci_prob"] = 0.95
    rcParams["stats.ci_kind"] = "eti"
    # ArviZ's own use of xarray, which a reader can do nothing about.
    warnings.filterwarnings("ignore", "Dataset.to_array is deprecated", module="arviz")


def size(height: float = 3.3) -> dict[str, tuple[float, float]]:
    """The ``figure_kwargs`` that make an ArviZ plot as wide as the page and `height` inches tall.

    Examples
    --------
    >>> az.plot_trace(result, col_wrap=1, figure_kwargs=plots.size(4))  # doctest: +SKIP
    """
    return {"figsize": (WIDTH, height)}


def bars(outcomes: ArrayLike, heights: ArrayLike, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw a distribution over whole numbers, with ticks on whole numbers only.

    Further keywords, such as `color` and `label`, go to Matplotlib's ``bar``.
    """
    ax = ax or plt.gca()
    ax.bar(np.asarray(outcomes), np.asarray(heights), **{"width": 0.75, **style})
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def curve(
    x: ArrayLike,
    height: ArrayLike,
    *,
    shade: tuple[float, float] | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw a density or a likelihood, shading the area between the two ends of `shade`.

    `x` must increase. Further keywords, such as `color` and `label`, go to Matplotlib's ``plot``.
    """
    ax = ax or plt.gca()
    x, height = np.asarray(x), np.asarray(height)
    (line,) = ax.plot(x, height, **style)
    line.sticky_edges.y.append(0)  # type: ignore[union-attr]  # It is a list.
    ax.update_datalim([(x[0], 0)])
    if shade is not None:
        low, high = np.clip(shade, x[0], x[-1])
        inside = np.concatenate([[low], x[(low < x) & (x < high)], [high]])
        ax.fill_between(
            inside, np.interp(inside, x, height), color=line.get_color(), alpha=0.25, linewidth=0
        )
    return ax
