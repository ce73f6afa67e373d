"""A hardware-in-the-loop run: the same recording through the board's Pipeline and the host's."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from beliefcore.decision import Decision
from beliefcore.link import messages
from beliefcore.model import Model
from beliefcore.pipeline import Pipeline
from beliefhost import feed
from beliefhost.accelerate import compile_kernels
from beliefhost.board import install, modules
from beliefhost.board.comparison import Comparison
from beliefhost.board.connection import Board
from beliefhost.board.link import Link, RequestFailed
from beliefhost.board.slices import Slicer
from beliefhost.errors import InputError
from beliefhost.model_file import StoredModel
from beliefhost.progress import progress
from beliefhost.recording import Recording

SCRATCH = "/_beliefnode_hil"
MODEL_FILE = "model.bin"
MODULES = ("beliefnode.hil", "beliefnode.bench")

# A flashed node's code must not stand in for the scratch copy, even if boot.py has imported it.
LAUNCH = f"""
import sys
sys.path[:] = [{SCRATCH!r}]
for name in list(sys.modules):
    if name.split('.')[0] in {modules.PACKAGES}:
        del sys.modules[name]
from beliefnode import hil
hil.serve()
"""


@dataclass(frozen=True)
class Result:
    """A cost is None if the run had nothing to measure it on."""

    decisions: int
    mismatches: int
    feature_mismatches: int
    max_mass_error: float
    us_per_decision: float | None
    bytes_per_sample: float | None
    bytes_per_decision: float | None
    heap_bytes: int
    first_mismatches: list[str]

    @property
    def passed(self) -> bool:
        return self.decisions > 0 and self.mismatches == 0


def run(board: Board, model: StoredModel, chunks: Iterable[Recording]) -> Result:
    """Installs the model and its code in the scratch folder, and streams the chunks through them."""
    board.run("import gc, sys; gc.collect()")
    mpy, free_bytes = board.evaluate("(getattr(sys.implementation, '_mpy', 0), gc.mem_free())")
    files = modules.compile_for(mpy, [*MODULES, *model.modules()])
    files[MODEL_FILE] = model.packed()
    size = sum(map(len, files.values()))
    more = "" if size > free_bytes else ", but loading and running it needed more than the rest"
    too_big = InputError(
        f"the model is too big for the board's heap: stored with its code it takes {size:,} bytes "
        f"and {free_bytes:,} are free{more}. Train it on fewer columns",
        board.name,
    )
    if size > free_bytes:
        raise too_big
    install.mirror(board, SCRATCH, files)
    with board.serve(LAUNCH) as link:
        try:
            return stream(link, f"{SCRATCH}/{MODEL_FILE}", model, chunks)
        except RequestFailed as failure:
            if failure.exception.startswith("MemoryError"):
                raise too_big from failure
            raise


def stream(link: Link, model_path: str, model: Model, chunks: Iterable[Recording]) -> Result:
    """`link` leads to `beliefnode.hil.serve()`, on a board that has the model at `model_path`."""
    link.request(messages.LOAD, model_path.encode())
    comparison = Comparison(model)
    for pair in progress(_both_sides(link, model, chunks), "Comparing", "decisions"):
        comparison.add(*pair)
    heap_bytes, busy_us, taking, deciding = json.loads(link.request(messages.COSTS))
    return Result(
        decisions=comparison.decisions,
        mismatches=comparison.mismatches,
        feature_mismatches=comparison.feature_mismatches,
        max_mass_error=comparison.max_mass_error,
        us_per_decision=_mean(busy_us, comparison.decisions),
        bytes_per_sample=_mean(*taking),
        bytes_per_decision=_mean(*deciding),
        heap_bytes=heap_bytes,
        first_mismatches=comparison.examples,
    )


def _both_sides(
    link: Link, model: Model, chunks: Iterable[Recording]
) -> Iterator[tuple[str, Decision | None, list[int], messages.Report | None]]:
    """The arguments of `Comparison.add`. The host takes whole batches, exactly as `replay` does."""
    compile_kernels()
    slicer = Slicer(model)
    for batch in feed.batches(model.sources, model.period_ms, chunks):
        if batch.start_ms is not None:
            pipeline = Pipeline(model, batch.start_ms, batch.independent)
            link.request(messages.START, json.dumps([batch.start_ms, batch.independent]).encode())
        replies = (link.request(messages.STEP, step) for step in slicer.steps(batch))
        reports = (messages.Report(reply) for reply in replies if reply)
        for ours, report in zip_longest(_decisions(pipeline, batch), reports):
            tick = (ours or report).time_ms
            row = batch.elapsed_at(tick) // model.period_ms
            place = f"row {row}" if batch.independent else f"at {batch.seconds(tick)} s"
            yield place, ours, list(pipeline.features), report


def _decisions(pipeline: Pipeline, batch: feed.Batch) -> Iterator[Decision]:
    while decision := pipeline.step(batch.blocks, batch.now_ms):
        yield decision


def _mean(total: int, count: int) -> float | None:
    return round(total / count, 2) if count else None
