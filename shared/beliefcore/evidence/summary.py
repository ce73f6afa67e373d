"""Statistics of labelled rows, from which the classifiers in `beliefcore.sources` make masses."""

from math import sqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from beliefcore.evidence.frame import Frame


def class_statistics(frame: "Frame", rows: "Iterable[Any]", labels: "Iterable[str]") -> "dict[str, Any]":
    """`counts`, `lows`, `highs`, `means` and `deviations`, each indexed [class][feature] and fit for JSON.

    None or NaN is no reading. A class with no readings of a feature has the count 0, and None for the rest.
    """
    rows, labels = list(rows), list(labels)
    if not rows or len(rows) != len(labels):
        raise ValueError(f"need one label per row, and some rows: got {len(rows)} rows, {len(labels)} labels")
    width = len(rows[0])
    readings: dict[str, list[list[float]]] = {name: [[] for _ in range(width)] for name in frame.names}
    for i, (row, label) in enumerate(zip(rows, labels)):
        if label not in readings:
            raise ValueError(f"row {i + 1}: the label {label!r} is not in the frame")
        if len(row) != width:
            raise ValueError(f"row {i + 1} has {len(row)} features, but the first has {width}")
        for column, value in zip(readings[label], row):
            if value is not None and value == value:
                column.append(_plain(value, i))
    summaries = [[_summary(column) for column in readings[name]] for name in frame.names]
    keys = ("counts", "lows", "highs", "means", "deviations")
    return {key: [[summary[k] for summary in row] for row in summaries] for k, key in enumerate(keys)}


def _plain(value: "Any", row: int) -> float:
    """A Python int or float, also for a numpy one, which JSON would refuse."""
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, (int, float)) or value - value != 0:
        raise ValueError(f"row {row + 1}: {value!r} is not a finite number")
    return value


def _summary(values: list[float]) -> "tuple[Any, ...]":
    if not values:
        return 0, None, None, None, None
    count, low = len(values), min(values)
    mean = low + sum([value - low for value in values]) / count  # exact for a constant feature
    spread = sum([(value - mean) ** 2 for value in values])
    return count, low, max(values), mean, sqrt(spread / (count - 1)) if count > 1 else 0.0
