"""The integer features that a node computes, window by window, from the core's own code."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TextIO

from beliefcore.fields import load
from beliefcore.signals.block import MISSING
from beliefcore.signals.source import Source
from beliefcore.signals.windows import Windows
from beliefhost import feed
from beliefhost.accelerate import compile_kernels
from beliefhost.recording import Recording


def feature_names(source: Source) -> list[str]:
    names = load(source.module, "NAMES").split()
    return [f"{column}_{name}" for column in source.columns for name in names]


def each_window(
    sources: Sequence[Source], period_ms: int, chunks: Iterable[Recording]
) -> Iterator[tuple[feed.Batch, Windows]]:
    """Yields at the end of each window. The Windows object is reused, so copy what must last."""
    compile_kernels()
    batches = feed.batches(sources, period_ms, chunks)
    for batch, windows, _ in feed.drive(batches, partial(Windows, list(sources), period_ms)):
        yield batch, windows


def write_features(
    sources: Sequence[Source], windows: Iterable[tuple[feed.Batch, Windows]], stream: TextIO
) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["time", *[name for source in sources for name in feature_names(source)]])
    for batch, window in windows:
        seconds = batch.seconds(window.time_ms)
        writer.writerow([seconds, *["" if value == MISSING else value for value in window.features]])
