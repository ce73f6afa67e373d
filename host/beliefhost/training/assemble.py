"""Decides which sources are judged together, has a judge fitted for each group, and makes the model."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from beliefcore.model import FORMAT, MAX_CLASSES, VERSION
from beliefcore.signals.source import Source
from beliefhost.accelerate import compile_kernels
from beliefhost.errors import InputError
from beliefhost.layout import Layout, plan_layout
from beliefhost.model_file import StoredModel
from beliefhost.progress import progress
from beliefhost.recording.data import Integers, Recording
from beliefhost.training import network
from beliefhost.training.examples import Examples, Mask, collect

log = logging.getLogger(__name__)


def train(recordings: Sequence[Recording], seed: int = 0) -> StoredModel:
    """Fit a model to labelled recordings. The same recordings and seed give the same model."""
    layout = plan_layout(recordings)
    examples = collect(layout, recordings)
    return fit_model(layout, examples, np.ones(len(examples.labels), bool), seed)


def fit_model(layout: Layout, examples: Examples, allowed: Mask, seed: int = 0) -> StoredModel:
    """Fit a model to the allowed examples."""
    classes = sorted(set(examples.labels[allowed]))
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{len(classes)} classes")
    of_class = [allowed & (examples.labels == name) for name in classes]
    sources = layout.sources()
    compile_kernels()
    kept: list[int] = []
    groups: list[dict[str, Any]] = []
    for name, members in progress(list(_groups(sources).items()), "Fitting", "sources"):
        parts = [examples.sources[i] for i in members]
        usable = np.any([part.usable for part in parts], axis=0)
        by_class = [_best(usable & mask, examples.settled) for mask in of_class]
        fields = None
        if any(map(len, by_class)):
            with threadpool_limits(1):  # threads only slow such small products down
                fields = network.fit(
                    [sources[i] for i in members], parts, by_class, np.random.default_rng(seed)
                )
        if fields is None:
            log.warning("%s has no readings that vary where there are labels, and is left out", name)
            continue
        places = list(range(len(kept), len(kept) + len(members)))
        groups.append({"name": name, "sources": places, "method": "network"} | fields)
        kept += members
    if not groups:
        raise InputError("no column has readings that vary where there are labels")
    return StoredModel(
        {
            "format": FORMAT,
            "version": VERSION,
            "classes": classes,
            "timed": layout.timed,
            "period_ms": layout.period_ms,
            "rule": "dempster",
            "filter": "forward",
            "sources": [layout.fields[i] for i in kept],
            "groups": groups,
        }
    )


def _groups(sources: Sequence[Source]) -> dict[str, list[int]]:
    """One anchor or one plain number says little alone, so each of these kinds is judged together."""
    groups: dict[tuple[str, bool], list[int]] = {}
    for i, source in enumerate(sources):
        together = source.kind in ("rssi", "values") and len(source.columns) == 1
        groups.setdefault((source.kind if together else source.name, together), []).append(i)
    return {
        "+".join(sources[i].name for i in members) if name != "rssi" else name: members
        for (name, _), members in groups.items()
    }


def _best(candidates: Mask, settled: Mask) -> Integers:
    """Prefer windows that hold one class alone, unless the class is too brief to have any."""
    pure = candidates & settled
    return np.flatnonzero(pure if pure.any() else candidates)
