"""Label arrays of draws as the xarray objects that ArviZ reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescourse.sampling.run import Sampled

if TYPE_CHECKING:
    import xarray as xr

SAMPLE_DIMS = ("chain", "draw")
_RESERVED = (*SAMPLE_DIMS, "dataset")


@dataclass(frozen=True)
class Labels:
    """Names for the axes of each site, and labels for the positions along each axis."""

    plates: Mapping[str, Sequence[str | None]]
    dims: Mapping[str, Sequence[str]]
    coords: Mapping[str, Any]

    def axes(self, name: str, count: int) -> list[str]:
        given = self.dims.get(name) or self.plates.get(name, ())
        padded = [*([given] if isinstance(given, str) else given), *[None] * count]
        return [
            axis if axis and axis not in _RESERVED else f"{name}_dim_{number}"
            for number, axis in enumerate(padded[:count])
        ]


def dataset(arrays: Mapping[str, np.ndarray], lead: Sequence[str], labels: Labels) -> "xr.Dataset":
    """Label arrays whose first axes are `lead`."""
    # Imported here so that the sampling core works where only JAX and NumPyro are installed.
    import xarray as xr

    variables, coords = {}, {}
    for name, values in arrays.items():
        axes = [*lead, *labels.axes(name, values.ndim - len(lead))]
        variables[name] = (axes, values)
        for axis, length in zip(axes, values.shape, strict=True):
            coords[axis] = np.asarray(labels.coords.get(axis, np.arange(length)))
            if len(coords[axis]) != length:
                raise ValueError(
                    f"coords has {len(coords[axis])} labels for '{axis}', "
                    f"but '{name}' has {length} values along it."
                )
    return xr.Dataset(variables, coords, attrs={"inference_library": "numpyro"})


def tree(runs: Sequence[Sampled], labels: Labels, many: bool) -> "xr.DataTree":
    """Gather runs into one result. With `many`, each array gains a ``dataset`` dimension."""
    import xarray as xr

    groups = {}
    for group, first in runs[0].groups.items():
        if not all(group in run.groups for run in runs):
            continue
        if any(run.groups[group].keys() != first.keys() for run in runs):
            raise ValueError(f"The data sets give the model different sites in {group}.")
        lead: tuple[str, ...] = () if group == "observed_data" else SAMPLE_DIMS
        if many:
            lead = (*lead, "dataset")
            columns = {name: [run.groups[group][name] for run in runs] for name in first}
            first = {name: _stacked(arrays, len(lead) - 1) for name, arrays in columns.items()}
        elif group == "observed_data":
            first = {name: np.atleast_1d(values) for name, values in first.items()}
        own = Labels({}, {}, labels.coords) if group == "sample_stats" else labels
        groups[group] = dataset(first, lead, own)
    return xr.DataTree.from_dict(groups)


def _stacked(arrays: list[np.ndarray], axis: int) -> np.ndarray:
    """Stack arrays, padding those of smaller data sets with NaN."""
    largest = np.max([array.shape for array in arrays], axis=0).astype(int)
    if any(array.shape != tuple(largest) for array in arrays):
        arrays = [
            np.pad(x.astype(float), [(0, gap) for gap in largest - x.shape], constant_values=np.nan)
            for x in arrays
        ]
    return np.stack(arrays, axis=axis)
