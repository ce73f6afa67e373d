"""The simulator: runs the node's Pipeline on recordings, and writes what it decides."""

import csv
import logging
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TextIO

from beliefcore.decision import Decision
from beliefcore.model import Model
from beliefcore.pipeline import Pipeline
from beliefhost import feed
from beliefhost.accelerate import compile_kernels
from beliefhost.errors import InputError
from beliefhost.output import spreadsheet_text
from beliefhost.recording import Recording, read_chunks
from beliefhost.recording.find import AnyPath
from beliefhost.recording.reader import Renames
from beliefhost.usable import check_usable

log = logging.getLogger(__name__)


def read_for(
    model: Model, path: AnyPath, renames: Renames = (), without: Collection[str] = ()
) -> Iterator[Recording]:
    """The chunks of a recording, checked to fit the model. The sources named in `without` stay silent."""
    names = [source.name for source in model.sources]
    for name in without:
        if name not in names:
            raise InputError(f"the model has no source {name!r}; it has {', '.join(names)}")
    sources = [source for source in model.sources if source.name not in without]
    if not sources:
        raise InputError("that leaves the model no source")
    chunks = read_chunks(path, [column for source in sources for column in source.columns], renames)
    first = next(chunks)
    hears_anchors = any(s.kind == "rssi" and s.columns[0] in first.columns for s in sources)
    for source in sources:
        absent = [column for column in source.columns if column not in first.columns]
        if absent and source.kind == "rssi" and hears_anchors:  # a logger lists only the anchors it has heard
            log.warning("%s: there is no column %s, so that anchor counts as not heard", path, absent[0])
        elif absent:
            cure = f'if it has another name, add --column "NAME={absent[0]}"'
            if len(sources) > 1:
                cure += f"; to decide without it, add --without {source.name}"
            raise InputError(f"the model needs a column {absent[0]}, and there is none; {cure}", path)
    if first.time_ms is None and model.timed:
        raise InputError("the model was trained on a series in time, but there is no column time", path)
    return check_usable(sources, chain([first], chunks))


def too_short(model: Model, path: AnyPath) -> InputError:
    return InputError(f"it ends before the first decision, at {model.period_ms / 1000:g} s", path)


def replay(model: Model, chunks: Iterable[Recording]) -> Iterator[tuple[float | None, Decision]]:
    """Each decision with its time in the recording's own seconds, or with None for a table's row."""
    compile_kernels()
    batches = feed.batches(model.sources, model.period_ms, chunks)
    for batch, _, decision in feed.drive(batches, partial(Pipeline, model)):
        yield batch.seconds(decision.time_ms), decision


def write_decisions(model: Model, decisions: Iterable[tuple[float | None, Decision]], stream: TextIO) -> int:
    """Write decisions.csv, and return its number of rows."""
    writer = csv.writer(stream, lineterminator="\n")
    trust = [f"trust_{source.name}" for source in model.sources]
    writer.writerow(["time", "decision", "sure", "belief", "plausibility", "conflict", *trust])
    labels = [spreadsheet_text(name) for name in model.frame.names]
    count = 0
    for seconds, decision in decisions:
        label = "" if decision.best is None else labels[decision.best]
        figures = [decision.belief, decision.plausibility, decision.conflict, *decision.trust]
        writer.writerow([seconds, label, int(decision.sure), *[f"{figure:.4f}" for figure in figures]])
        count += 1
    return count
