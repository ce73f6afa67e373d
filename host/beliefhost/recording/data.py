"""A recording in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Recording:
    """Rows of one subject in time order (a stretch), a chunk of them, or a table of independent rows."""

    name: str  # the path as typed, for messages
    time_ms: Integers | None  # from the stretch's first row, rounded up, never decreasing; None for a table
    start_s: float  # the time of the stretch's first row, in the recording's own seconds
    columns: dict[str, Floats]  # inputs only, in SI units; NaN is no reading
    labels: Texts | None = None  # "" where unknown
    subjects: Texts | None = None
    continues: bool = False  # a later chunk of the same stretch or table

    def __len__(self) -> int:
        arrays = (self.time_ms, self.labels, self.subjects, *self.columns.values())
        return next((len(array) for array in arrays if array is not None), 0)


def join_chunks(chunks: Sequence[Recording]) -> Recording:
    """Put the chunks of one stretch together."""

    def joined(field: str) -> Any:
        parts = [getattr(chunk, field) for chunk in chunks]
        return None if parts[0] is None else np.concatenate(parts)

    return replace(
        chunks[0],
        time_ms=joined("time_ms"),
        columns={name: np.concatenate([c.columns[name] for c in chunks]) for name in chunks[0].columns},
        labels=joined("labels"),
        subjects=joined("subjects"),
    )


def select_rows(recording: Recording, rows: Any) -> Recording:
    """The rows that a slice or a mask picks. Times still count from the stretch's first row."""

    def picked(values: Any) -> Any:
        return None if values is None else values[rows]

    return replace(
        recording,
        time_ms=picked(recording.time_ms),
        columns={name: values[rows] for name, values in recording.columns.items()},
        labels=picked(recording.labels),
        subjects=picked(recording.subjects),
    )
