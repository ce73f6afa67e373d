"""Parts of a recording."""

from dataclasses import replace
from typing import Any

from beliefhost.recording.data import Recording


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
