"""A row of features, as the classifiers in `beliefcore.sources` read it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeAlias

    Row: TypeAlias = Sequence[float | None]


def plain_row(row: "Row", width: int) -> "list[Any]":
    """Python's own numbers, since numpy's wrap around and JSON refuses them. NaN and infinity become None."""
    if isinstance(row, dict):
        raise ValueError("a row is a list of readings in the order of the features, not a dict")
    if len(row) != width:
        raise ValueError(f"the row has {len(row)} features, not {width}")
    values = []
    for given in row:
        value = given.tolist() if given is not None and hasattr(given, "tolist") else given
        if value is not None and not isinstance(value, (int, float)):
            raise ValueError(f"{value!r} is not a number")
        values.append(None if value is None or value - value != 0 else value)
    return values
