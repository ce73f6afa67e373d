"""From a block of rows to columns of numbers and of text."""

import io
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefhost.errors import InputError
from beliefhost.recording.data import Floats, Texts
from beliefhost.recording.rows import Block, Rows

_NO_READING = ["", "NaN", "nan", "-nan", "NA", "N/A", "#N/A", "null", "None", "-"]
_NO_READING_ANY_CASE = {word.lower() for word in _NO_READING}
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TO_POINT = {".": str.maketrans("\N{MINUS SIGN}", "-"), ",": str.maketrans("\N{MINUS SIGN},.", "-.,")}


class Cells:
    """The columns at the positions `numeric` and `textual` of one block. Others are not parsed."""

    def __init__(
        self,
        path: str,
        rows: Rows,
        block: Block,
        decimal: str,
        numeric: Collection[int],
        textual: Collection[int],
    ) -> None:
        self._path, self._rows, self._block, self._decimal = path, rows, block, decimal
        self._frame = self._parse(numeric, textual)
        # pandas guesses at a column that is not plainly numeric (True would become 1), so take those as text.
        odd = [position for position in numeric if self._frame[position].dtype.kind not in "if"]
        if odd:
            self._frame[odd] = self._parse((), odd)[odd]

    def __len__(self) -> int:
        return len(self._block.lines)

    def _parse(self, numeric: Collection[int], textual: Collection[int]) -> Any:
        return pd.read_csv(
            io.BytesIO(self._block.data),
            sep=self._rows.delimiter,
            decimal=self._decimal,
            header=None,
            names=range(len(self._rows.header)),
            usecols=[*numeric, *textual],
            dtype=dict.fromkeys(textual, object),
            na_values=dict.fromkeys(numeric, _NO_READING),
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )

    def distinct(self, position: int) -> tuple[list[str], NDArray[np.intp]]:
        """A text column's distinct cells, trimmed, and each row's index among them."""
        codes, cells = pd.factorize(self._frame[position].to_numpy())
        return [cell.strip() for cell in cells.tolist()], codes

    def texts(self, position: int) -> Texts:
        cells, codes = self.distinct(position)
        return np.array(cells, object)[codes]

    def numbers(self, position: int) -> tuple[Floats, InputError | None]:
        """A column's values, with NaN for text, and the error to raise if the text is not welcome."""
        column, complaint = self._frame[position], None
        if column.dtype.kind in "if":
            values = column.to_numpy(np.float64)
        else:
            cells, codes = self.distinct(position)
            plain = np.array([cell.translate(_TO_POINT[self._decimal]) for cell in cells], object)
            values = pd.to_numeric(plain, errors="coerce").astype(np.float64)[codes]
            filled = np.array([cell.lower() not in _NO_READING_ANY_CASE for cell in cells])[codes]
            for row in np.flatnonzero(np.isnan(values) & filled)[:1]:
                complaint = self.error(self._not_a_number(cells[codes[row]]), row, position)
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise self.error("infinity is not a reading; leave the cell empty for none", row, position)
        return values + 0.0, complaint  # a copy, in which -0 is 0 however it was parsed

    def _not_a_number(self, cell: str) -> str:
        cause = f"{cell[:40]!r} is not a number"
        if looks_numeric(cell):
            cause += f"; write it with {self._decimal!r} as the decimal mark and no thousands separator"
        return cause

    def error(self, cause: str, row: int, position: int) -> InputError:
        return InputError(cause, self._path, int(self._block.lines[row]), self._rows.header[position])


def looks_numeric(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d[\d.,'\s]*", cell) is not None


def decimal_mark(path: str, rows: Rows, block: Block, positions: Sequence[int]) -> str:
    """The mark that most fractions in these columns have. Only among semicolons is 1,234 taken for one."""
    if rows.delimiter == "," and b'"' not in block.data:
        return "."
    cells = Cells(path, rows, block, ".", (), positions)
    fractions: dict[str, list[str]] = {".": [], ",": []}
    for position in positions:
        for match in filter(None, map(_FRACTION.fullmatch, cells.distinct(position)[0])):
            fractions[match[1]].append(match[0])
    likely = rows.delimiter == ";" or not all(map(_THOUSANDS.fullmatch, fractions[","]))
    return "," if likely and len(fractions[","]) >= len(fractions["."]) else "."
