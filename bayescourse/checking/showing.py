"""Write inputs and results for a person to read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

EXPRESSION = "__expression__"


def arguments(data: Mapping[str, Any], most: int = 12) -> str:
    return ", ".join(f"{name}={value(item, most)}" for name, item in data.items())


def value(item: Any, most: int = 12) -> str:
    """Of an array with more than `most` values, only the ends are shown."""
    if isinstance(item, dict) and EXPRESSION in item:
        return item[EXPRESSION] if len(item[EXPRESSION]) <= 6 * most else "<too long to show>"
    if isinstance(item, dict):
        return (
            "{" + ", ".join(f"{k!r}: {value(x, most)}" for k, x in list(item.items())[:most]) + "}"
        )
    if isinstance(item, list):
        shown = [value(x, most) for x in item[:most]] + ["..."] * (len(item) > most)
        return f"[{', '.join(shown)}]"
    if isinstance(item, str):
        return repr(item[:200])
    formats: Any = {"float_kind": "{:.6g}".format}
    text = np.array2string(
        np.asarray(item), separator=", ", threshold=most, edgeitems=2, formatter=formats
    )
    return " ".join(text.split()) + f" (shape {np.shape(item)})" * (np.size(item) > most)
