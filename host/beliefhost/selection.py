"""Feature selection by correlation with the class, the first step of the range classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

THRESHOLD = 0.3  # the class then explains 9% of a feature's variance


def class_correlations(rows: Any, labels: Sequence[Any]) -> list[float]:
    """Each feature's correlation ratio with the class, from 0 to 1. None or NaN is no reading.

    For two classes this is the size of Pearson's r. For more it is the largest r of any numbering of the
    classes, so it does not depend on what they are called. A constant or empty feature gets 0.
    """
    table = pd.DataFrame(np.asarray(rows, dtype=float))
    if table.empty or len(table) != len(labels):
        raise ValueError(
            f"need one label per row, and some rows: got {len(table)} rows, {len(labels)} labels"
        )
    classes = pd.Series(list(labels))
    table = table[classes.notna()]
    table = table.where(np.isfinite(table))
    table -= table.min()  # makes a constant feature exactly 0
    groups = table.groupby(classes)
    between = (groups.count() * (groups.mean() - table.mean()) ** 2).sum()
    total = ((table - table.mean()) ** 2).sum()
    return [float(ratio) for ratio in np.sqrt((between / total).fillna(0.0).clip(0.0, 1.0))]


def select_features(
    rows: Any, labels: Sequence[Any], *, count: int | None = None, threshold: float = THRESHOLD
) -> list[int]:
    """The indices, in column order, of the best `count` features whose correlation reaches `threshold`.

    The best feature is always kept. Give this the training rows only.
    """
    if (count is not None and count < 1) or not 0.0 <= threshold <= 1.0:
        raise ValueError("count must be 1 or more, and threshold from 0 to 1")
    correlations = class_correlations(rows, labels)
    best, *rest = sorted(range(len(correlations)), key=lambda i: -correlations[i])
    return sorted([best, *(i for i in rest if correlations[i] >= threshold)][:count])
