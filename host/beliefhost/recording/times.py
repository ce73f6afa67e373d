"""From a time column to whole milliseconds since the start of a stretch."""

import re
from typing import Any

import numpy as np
import pandas as pd

from beliefhost.recording.cells import Cells
from beliefhost.recording.data import Floats, Integers
from beliefhost.recording.names import Column

MAX_SPAN_DAYS = 366

_EPOCH_S = (1e9, 4e9)  # the years 2001 to 2096
_MIN_STEPS = 10  # fewer say nothing about the unit
# Steps between rows, in seconds, from which a smaller unit is the likelier reading.
_SLOW_MOTION_S, _SLOW_OTHER_S, _SLOW_EPOCH_S = 2, 20, 900
_CLOCK = r"\d+:[0-5]\d:[0-5]\d(?:[.,]\d+)?"
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ].*)?|\d{8}T.*"


def is_written_out(column: Column, first_cell: str) -> bool:
    """Whether times are dates or times of day, and not numbers."""
    return "%" in column.unit or re.search(r"\d[-/:T]\d|\d\.\d+\.\d", first_cell) is not None


class Clock:
    """Reads one file's time column, block after block."""

    def __init__(self, column: Column, position: int, first_cell: str, has_motion: bool) -> None:
        self._column, self.position, self._has_motion = column, position, has_motion
        self.written_out = is_written_out(column, first_cell)
        self._time_of_day = re.fullmatch(_CLOCK, first_cell) is not None
        self._scale: float | None = None
        self.start_s = self._last_s = 0.0

    def seconds(self, cells: Cells) -> Floats:
        if self.written_out:
            values = self._parse(cells)
        else:
            values, complaint = cells.numbers(self.position)
            if complaint:
                raise complaint
        for row in np.flatnonzero(np.isnan(values))[:1]:
            raise cells.error("the time is missing", row, self.position)
        if self._scale is None:
            self._scale = 1 if self.written_out else self._find_scale(cells, values)
        return values * self._scale if self._scale >= 1 else values / round(1 / self._scale)

    def milliseconds(self, cells: Cells, seconds: Floats, rows: slice, continues: bool) -> Integers:
        """Times of some rows of one stretch, rounded up so that no decision can use a later sample."""
        seconds = seconds[rows]
        if not continues:
            self.start_s = self._last_s = float(seconds[0])
        since = np.concatenate([[self._last_s], seconds]) - self.start_s
        # Whole microseconds first: what is finer is float noise, and must not round up.
        micros = np.rint(np.clip(since, -1, MAX_SPAN_DAYS * 86400 + 1) * 1e6).astype(np.int64)
        for row in np.flatnonzero(np.diff(micros) < 0)[:1]:
            cause = (
                f"time runs backwards, by {since[row] - since[row + 1]:.6g} s; "
                "sort the rows by time, or give each run its own file or subject"
            )
            raise cells.error(cause, rows.start + row, self.position)
        for row in np.flatnonzero(since[1:] > MAX_SPAN_DAYS * 86400)[:1]:
            cause = (
                f"more than {MAX_SPAN_DAYS} days after the first row; split the file where the clock jumps"
            )
            raise cells.error(cause, rows.start + row, self.position)
        self._last_s = float(seconds[-1])
        return ((micros[1:] + 999) // 1000).astype(np.int64)

    def _parse(self, cells: Cells) -> Floats:
        distinct, codes = cells.distinct(self.position)
        texts = pd.Series(distinct, dtype=object)
        values: Floats = self._since_zero(texts).to_numpy("timedelta64[us]") / np.timedelta64(1, "s")
        for row in np.flatnonzero((np.isnan(values) & (texts != "").to_numpy())[codes])[:1]:
            cause = (
                f"cannot read {distinct[codes[row]][:40]!r} as a time; "
                "write seconds or 2024-12-31 23:59:59.5, or "
                f'give the form, as in --column "{self._column.header}=time (%d/%m/%Y %H:%M:%S.%f)"'
            )
            raise cells.error(cause, row, self.position)
        return values[codes]

    def _since_zero(self, texts: Any) -> Any:
        form = self._column.unit
        if "%" not in form:
            form, texts = "ISO8601", texts.str.replace(",", ".")
            if self._time_of_day:
                return pd.to_timedelta(texts.where(texts.str.fullmatch(_CLOCK)), errors="coerce")
            # With points between them, the day always comes before the month.
            texts = texts.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", regex=True)
            texts = texts.where(texts.str.fullmatch(_DATE))
        try:
            dates = pd.to_datetime(texts, format=form, utc=True, errors="coerce")
        except (ValueError, re.error):  # the form itself is wrong, so no cell fits it
            dates = pd.to_datetime(texts.where(texts.isna()), utc=True)
        return dates - pd.Timestamp(0, tz="UTC").as_unit("us")

    def _find_scale(self, cells: Cells, values: Floats) -> float:
        """Seconds per unit. With no unit given that is 1, unless the values can only be epoch times."""
        if self._column.unit:
            return self._column.scale or 1
        steps = np.diff(values)
        steps = steps[steps > 0]
        step = float(np.median(steps)) if len(steps) >= _MIN_STEPS else 0
        epoch = next((s for s in (1, 1e-3, 1e-6, 1e-9) if _EPOCH_S[0] <= values[0] * s < _EPOCH_S[1]), None)
        slow = _SLOW_MOTION_S if self._has_motion else _SLOW_EPOCH_S if epoch else _SLOW_OTHER_S
        if step * (epoch or 1) < slow:
            return epoch or 1
        unit, word = ("ms", "milli") if step < 5e3 else ("us", "micro") if step < 2e6 else ("ns", "nano")
        cause = (
            f"rows are {step:g} apart, which looks like {word}seconds; give the unit in the header or with "
            f'--column "{self._column.header}=time ({unit})", or (s) if they are seconds'
        )
        raise cells.error(cause, 0, self.position)
