"""A file as rows of text cells."""

import csv
import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from smartgrid_pz.core import checks

MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES = 200_000_000, 50_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class Sheet(NamedTuple):
    """One way to read a file: a workbook's sheet, or a text split at one separator."""

    rows: Callable[[], Iterable[Sequence[str]]]
    separator: str | None = None
    name: str | None = None


def text_of(path: Path) -> str:
    """A text file's contents, in Unicode or a Western European encoding."""
    checks.size("the file's size in bytes", path.stat().st_size, MAX_TEXT_BYTES)
    return str(
        charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=2).best() or ""
    )


def sheets(path: Path, name: str | None) -> list[Sheet]:
    """All ways to read a file, or the workbook's sheet of this name."""
    if path.suffix.lower() not in _WORKBOOKS:
        if name is not None:
            raise ValueError(f"sheet must be None but for a workbook: {', '.join(_WORKBOOKS)}")
        text = text_of(path).replace("\r\n", "\n").replace("\r", "\n")
        return [Sheet(partial(_split, text, separator), separator) for separator in "\t;|, "]
    checks.size("the workbook's size in bytes", path.stat().st_size, MAX_WORKBOOK_BYTES)
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = (
                book.sheet_names
                if name is None
                else [checks.choice("sheet", name, book.sheet_names)]
            )
            cells = {n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in names}
    except CalamineError as error:
        raise ValueError(f"it cannot be opened as a workbook: {error}") from None
    return [Sheet(partial(_as_text, rows), name=title) for title, rows in cells.items()]


def _split(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise ValueError(f"row {reader.line_num} is not CSV; is a quote open? ({error})") from None


def _lines(text: str) -> Iterator[str]:
    """Block by block, since a `StringIO` takes four bytes per character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 100_000) + 1 or len(text)
        yield from StringIO(text[start:end])
        start = end


def _as_text(rows: list[list[Any]]) -> Iterator[list[str]]:
    return ([_written(cell) for cell in row] for row in rows)


def _written(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
