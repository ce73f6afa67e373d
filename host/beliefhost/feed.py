"""From a recording's rows to what a Pipeline takes: blocks of integer samples, and the time they reach.

This does for a recording what drivers and the sampling loop do on a board.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from beliefcore import ticks
from beliefcore.signals import level, motion
from beliefcore.signals.block import MISSING, Block
from beliefcore.signals.source import Source
from beliefcore.signals.windows import quiet_periods
from beliefhost.recording.data import Integers, Recording, join_chunks
from beliefhost.subsets import select_rows

# Short enough that a Pipeline decides in every period that has rows, even blank ones.
_BATCH_PERIODS = 50


@dataclass(frozen=True)
class Batch:
    blocks: list[Block]  # one per source; only the samples from `start` to `end` belong to this batch
    now_ms: int  # the tick up to which all samples have been given
    start_ms: int | None  # if not None, a new Pipeline starts at this tick
    independent: bool  # rows of a table, one per period
    elapsed_ms: int  # `now_ms` as time since the stretch's first row
    start_s: float  # that row's time in the recording

    def elapsed_at(self, tick: int) -> int:
        return self.elapsed_ms + ticks.diff(tick, self.now_ms)

    def seconds(self, tick: int) -> float:
        """A decision's tick in the recording's own seconds."""
        return round(self.start_s + self.elapsed_at(tick) / 1000, 6)


def batches(sources: Sequence[Source], period_ms: int, chunks: Iterable[Recording]) -> Iterator[Batch]:
    """Cut chunks into batches. A column that a chunk lacks is silent."""
    quiet_ms = quiet_periods(list(sources), period_ms) * period_ms
    last_ms = skipped_ms = 0
    for chunk in _whole_stamps(chunks):
        start_ms = None
        if not chunk.continues:
            start_ms = last_ms = skipped_ms = 0
        independent = chunk.time_ms is None
        elapsed = (
            last_ms + period_ms * np.arange(1, len(chunk) + 1) if chunk.time_ms is None else chunk.time_ms
        )
        # Ticks cannot span a gap of a week, and all is forgotten long before: leave the rest of it out.
        skips = np.maximum(np.diff(elapsed, prepend=last_ms) - quiet_ms, 0) // period_ms * period_ms
        clock = elapsed - skipped_ms - np.cumsum(skips)
        samples = [_Samples(source, chunk, clock) for source in sources]
        cuts = np.flatnonzero((np.diff(clock // (_BATCH_PERIODS * period_ms)) > 0) | (skips[1:] > 0)) + 1
        for first, end in pairwise([0, *cuts.tolist(), len(chunk)]):
            parts = [(first, first, last_ms + quiet_ms - 1, skipped_ms)] if skips[first] else []
            skipped_ms += int(skips[first])
            last_ms = int(elapsed[end - 1])
            for low, high, elapsed_ms, skipped in [*parts, (first, end, last_ms, skipped_ms)]:
                blocks = [source.block(low, high) for source in samples]
                now_ms = (elapsed_ms - skipped) & ticks.MASK
                yield Batch(blocks, now_ms, start_ms, independent, elapsed_ms, chunk.start_s)
                start_ms = None


def drive(batches: Iterable[Batch], start: Callable[[int, bool], Any]) -> Iterator[tuple[Batch, Any, Any]]:
    """Run a Pipeline or Windows, made by `start(start_ms, independent)`. Yields (batch, it, its result)."""
    for batch in batches:
        if batch.start_ms is not None:
            stepper = start(batch.start_ms, batch.independent)
        while result := stepper.step(batch.blocks, batch.now_ms):
            yield batch, stepper, result


def _whole_stamps(chunks: Iterable[Recording]) -> Iterator[Recording]:
    """Cut again, so that rows with the same time are never in two chunks."""
    held: list[Recording] = []
    for chunk in chunks:
        if held and not chunk.continues:
            yield join_chunks(held)
            held = []
        if chunk.time_ms is None:
            yield chunk
            continue
        cut = int(np.searchsorted(chunk.time_ms, chunk.time_ms[-1]))
        if cut:
            yield join_chunks([*held, select_rows(chunk, slice(cut))])
            held, chunk = [], replace(select_rows(chunk, slice(cut, None)), continues=True)
        held.append(chunk)
    if held:
        yield join_chunks(held)


class _Samples:
    """One source's readings in a chunk, in its integer unit."""

    def __init__(self, source: Source, chunk: Recording, clock: Integers) -> None:
        silent = np.full(len(chunk), np.nan)
        values = np.column_stack([chunk.columns.get(name, silent) for name in source.columns])
        absent = np.isnan(values)
        is_motion = source.module == motion.__name__
        self._rows = np.flatnonzero(~(absent.any(1) if is_motion else absent.all(1)))
        limit = motion.LIMIT if is_motion else level.LIMIT
        with np.errstate(over="ignore"):
            counts = np.rint((values[self._rows] - source.offsets) * source.scales).clip(-limit, limit)
        self._times = int_array(clock[self._rows] & ticks.MASK)
        self._values = int_array(np.nan_to_num(counts, nan=MISSING))

    def block(self, first_row: int, end_row: int) -> Block:
        block = Block(0, 0)
        block.times, block.values = self._times, self._values
        block.start, block.end = self._rows.searchsorted((first_row, end_row)).tolist()
        return block


def int_array(values: Any) -> "array[int]":
    """The core's kind of array. Giving kernels no other kind means that each is compiled once."""
    return array("i", np.asarray(values, np.int32).tobytes())
