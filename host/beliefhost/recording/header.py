"""Finds the header and the delimiter in a file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from beliefhost.errors import InputError
from beliefhost.recording.names import ROLES, SENSORS, UNITS, Column

MAX_COLUMNS = 1024
MAX_HEADER_LINE = 100

_DELIMITERS = ",;\t|"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,:eE+-]*")

Describe = Callable[[str], Column]


@dataclass(frozen=True)
class Header:
    cells: list[str]
    delimiter: str
    line: int
    last_line: int  # the next one, if that holds the units


def find_header(path: str, lines: Sequence[str], describe: Describe) -> Header:
    """Take the line and delimiter with the most known names, then the usual width, then the most names."""
    try:
        candidates = [c for d in _DELIMITERS for c in _candidates(lines[:MAX_HEADER_LINE], d, describe)]
    except csv.Error as error:
        raise InputError(f"not CSV: {error}", path) from error
    if not candidates:
        raise InputError("no header; the first row must name the columns", path)
    header = max(candidates, key=lambda candidate: candidate[0])[1]
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"{len(header.cells)} columns; the limit is {MAX_COLUMNS}", path, header.line)
    below = "".join(lines[header.line : min(header.line + 1, MAX_HEADER_LINE)])
    if len(header.cells) == 1 and len(below.split()) > 1 and any(map(_NUMBER.fullmatch, below.split())):
        raise InputError(
            "cells must be separated by commas, semicolons or tabs, not spaces", path, header.line
        )
    return _with_units(header, _split(below, header.delimiter), describe)


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _candidates(
    lines: Sequence[str], delimiter: str, describe: Describe
) -> Iterator[tuple[tuple[int, ...], Header]]:
    rows = [(line, cells) for line, text in enumerate(lines, 1) if any(cells := _split(text, delimiter))]
    widths = Counter(len(cells) for _, cells in rows)
    numbers_above = False
    for line, cells in rows:
        if len(cells) == 1 and any(other in cells[0] for other in _DELIMITERS):
            continue
        words = [cell for cell in cells if cell and not _NUMBER.fullmatch(cell)]
        numbers = len(words) < sum(map(bool, cells))
        # Once the data may have begun, a known name could be a label or a note, so ask for more.
        needed = 2 if numbers_above else int(numbers)
        if numbers and numbers_above:
            continue
        numbers_above = numbers_above or (numbers and widths[len(cells)] > 1)
        known = sum(describe(word).kind in (*ROLES, *SENSORS) for word in words[:MAX_COLUMNS])
        if known >= needed:
            usual = widths[len(cells)] == max(widths.values())
            yield (known, usual, len(words), -line), Header(cells, delimiter, line, line)


def _with_units(header: Header, below: list[str], describe: Describe) -> Header:
    """Some loggers give the units a row of their own."""
    if len(below) != len(header.cells) or not any(below) or any(map(_NUMBER.fullmatch, below)):
        return header
    units = [cell.strip("()[]-") for cell in below]
    cells = [f"{name} ({unit})" if unit else name for name, unit in zip(header.cells, units, strict=True)]
    columns = [describe(cell) for cell, unit in zip(cells, units, strict=True) if unit]
    if not columns or any(column.kind in UNITS and column.scale is not None for column in columns):
        return Header(cells, header.delimiter, header.line, header.line + 1)
    return header
