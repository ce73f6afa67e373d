"""What a recording's labels say about a decision. Training and evaluation read them the same way."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from beliefhost.errors import InputError
from beliefhost.layout import WINDOW_MS
from beliefhost.recording import Recording


class Fact(NamedTuple):
    row: int  # the newest row at that moment
    label: str  # empty where unknown
    settled: bool  # the label has held for the length of a window


class Truth:
    def __init__(self, recording: Recording) -> None:
        if recording.labels is None:
            raise InputError(
                'there is no column label; if it has another name, add --column "NAME=label"', recording.name
            )
        self._labels = labels = recording.labels
        self._time_ms = recording.time_ms
        self._changes = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]]).tolist()

    def of(self, index: int, elapsed_ms: int) -> Fact:
        """The fact for the decision with this index and time: a table has one decision per row."""
        if self._time_ms is None:
            return Fact(index, self._labels[index], True)
        row = max(int(self._time_ms.searchsorted(elapsed_ms, side="right")) - 1, 0)
        since_ms = self._time_ms[self._changes[bisect_right(self._changes, row) - 1]]
        return Fact(row, self._labels[row], bool(elapsed_ms - since_ms >= WINDOW_MS))
