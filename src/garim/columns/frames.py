"""Any table of named columns, as names and one sequence of cells per column."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from garim.errors import InputRefused

type Cells = Sequence[Any]


def by_column(data: Any, columns: Sequence[str] | None = None) -> tuple[list[str], list[Cells]]:
    """Take rows with `columns`, dicts, named tuples, a cursor, or a pandas or polars frame."""
    library = type(data).__module__.partition(".")[0]
    if library == "polars" and hasattr(data, "get_columns"):
        return data.columns, [series.to_list() for series in data.get_columns()]
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data)
    if columns is None and getattr(data, "description", None):
        columns = [entry[0] for entry in data.description]
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputRefused(
            f"a table is a list of rows or a data frame, not {type(data).__name__}; "
            "for one record, use mask_record"
        )
    rows = data if isinstance(data, list) else list(data)
    if rows and isinstance(rows[0], Mapping):
        return _from_dicts(rows, columns)
    if columns is None and rows:
        first = rows[0]
        columns = first.keys() if hasattr(first, "keys") else getattr(first, "_fields", None)
        if columns is None:
            raise InputRefused("these rows do not name their columns; pass columns=[...]")
    names = [str(name) for name in columns or ()]
    return names, transposed(rows, len(names))


def transposed(rows: Sequence[Sequence[Any]], width: int) -> list[Cells]:
    """Turn rows into columns. A row of another width is refused: rules go by position."""
    shapes = set(map(type, rows))
    if any(
        issubclass(shape, str | bytes | Mapping) or not hasattr(shape, "__len__")
        for shape in shapes
    ):
        raise InputRefused("every row must be a list or tuple of cells, or every row a dict")
    if set(map(len, rows)) - {width}:
        number = next(n for n, row in enumerate(rows, 1) if len(row) != width)
        raise InputRefused(f"row {number} has {len(rows[number - 1])} cells for {width} columns")
    return [list(map(itemgetter(index), rows)) for index in range(width)]


def _from_dicts(rows: list[Any], columns: Sequence[str] | None) -> tuple[list[str], list[Cells]]:
    if not all(issubclass(shape, Mapping) for shape in set(map(type, rows))):
        raise InputRefused("every row must be a list or tuple of cells, or every row a dict")
    keys = columns or list(
        dict.fromkeys(key for shape in dict.fromkeys(map(tuple, rows)) for key in shape)
    )
    return [str(key) for key in keys], [[row.get(key) for row in rows] for key in keys]


def _from_pandas(frame: Any) -> tuple[list[str], list[Cells]]:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = []
    for _, series in frame.items():
        missing = series.isna()
        cells.append(
            (series.astype(object).mask(missing, None) if missing.any() else series).tolist()
        )
    return [str(name) for name in frame.columns], cells
