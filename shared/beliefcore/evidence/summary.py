"""Statistics of labelled rows, from which the classifiers in `beliefcore.sources` make masses."""

from math import sqrt

from beliefcore.evidence.notation import name_of
from beliefcore.evidence.rows import plain_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from beliefcore.evidence.frame import Frame


def class_statistics(frame: "Frame", rows: "Iterable[Any]", labels: "Iterable[str]") -> "dict[str, Any]":
    """`counts`, `lows`, `highs`, `means` and `deviations`, each indexed [class][feature] and fit for JSON.

    None or NaN is no reading. A class with no readings of a feature has the count 0, and None for the rest.
    """
    if hasattr(rows, "itertuples"):  # a pandas table would give its column names
        rows = rows.itertuples(index=False)
    rows, labels = list(rows), list(labels)
    if not rows or len(rows) != len(labels):
        raise ValueError(f"need one label per row, and some rows: got {len(rows)} rows, {len(labels)} labels")
    if isinstance(rows[0], (int, float)):
        raise ValueError("each row is a list of features, even if there is only one: [[1.5], [2.0]]")
    width = len(rows[0])
    readings: dict[str, list[list[float]]] = {name: [[] for _ in range(width)] for name in frame.names}
    for number, (row, label) in enumerate(zip(rows, labels), 1):
        columns = readings.get(name_of(frame, label))
        if columns is None:
            raise ValueError(f"row {number}: the label {label!r} is not in the frame")
        try:
            values = plain_row(row, width)
        except ValueError as error:
            raise ValueError(f"row {number}: {error}")
        for column, given, value in zip(columns, row, values):
            if value is not None:
                column.append(value)
            elif given is not None and given == given:
                raise ValueError(f"row {number}: {given!r} is not a finite number")
    summaries = [[_summary(column) for column in readings[name]] for name in frame.names]
    keys = ("counts", "lows", "highs", "means", "deviations")
    return {key: [[summary[k] for summary in row] for row in summaries] for k, key in enumerate(keys)}


def _summary(values: list[float]) -> "tuple[Any, ...]":
    if not values:
        return 0, None, None, None, None
    count, low = len(values), min(values)
    mean = low + sum([value - low for value in values]) / count  # exact for a constant feature
    spread = sum([(value - mean) ** 2 for value in values])
    return count, low, max(values), mean, sqrt(spread / (count - 1)) if count > 1 else 0.0
