"""What the judges for the published classifiers share: their tables, and their readings."""

from beliefcore.fields import items, require
from beliefcore.signals.block import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from beliefcore.fields import Fields

MAX_INPUTS = 7  # keeps the range classifier's focal sets exact, and so equal on host and board


def table(fields: "Fields", key: str, classes: int, width: int, low: int, gaps: bool = False) -> "list[Any]":
    """A row of numbers per class. With `gaps`, None stands for a class that had no readings."""
    require(width <= MAX_INPUTS, "inputs")
    rows = items(fields, key, list, classes, classes)
    for row in rows:
        require(len(row) == width, key)
        for value in row:
            require((gaps and value is None) or (isinstance(value, int) and low <= value < 1 << 29), key)
    return rows


def readings(features: "array[int]", inputs: "array[int]") -> "list[int | None]":
    return [None if features[i] == MISSING else features[i] for i in inputs]
