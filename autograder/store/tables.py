"""CSV files, in and out."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autograder.errors import CourseError
from autograder.store.text import MAX_MEGABYTES, read_text

DELIMITERS = ",;\t|"
# Titles and notes may stand above the header.
HEADER_WITHIN_ROWS = 20

# Moodle puts a student's whole online text in one cell.
csv.field_size_limit(MAX_MEGABYTES * 2**20)


@dataclass(frozen=True)
class Row:
    # The file and line, for messages.
    place: str
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        """The cell's text, or "" for a column that is not there."""
        return "" if column is None or column >= len(self.cells) else self.cells[column].strip()


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """The first of these columns that the table has, however it is spaced and capitalised."""
        header = [squeeze(name) for name in self.header]
        return next((header.index(name) for name in map(squeeze, names) if name in header), None)


def squeeze(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def read_table(path: Path, is_header: Callable[[set[str]], object]) -> Table | None:
    """The table under the first row whose squeezed cells `is_header` accepts, if there is one."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    for number, line in islice(
        ((n, line) for n, line in enumerate(lines) if squeeze(line)), HEADER_WITHIN_ROWS
    ):
        splits = {
            mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in DELIMITERS
        }
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        if is_header(set(map(squeeze, splits[delimiter]))):
            header, *rows = _rows(path, lines, number, delimiter)
            _check_shape(header, rows)
            return Table(path, delimiter, header.cells, [row for row in rows if row.cells != header.cells])
    return None


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    # Without `strict`, a quote that is never closed swallows the students after it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(f"{path}, line {line}", cells)
            line = start + reader.line_num + 1
    except csv.Error:
        raise CourseError(
            f"{path}, line {line}: a quotation mark is missing or misplaced. Mend it."
        ) from None


def _check_shape(header: Row, rows: list[Row]) -> None:
    for row in rows:
        if "".join(row.cells[len(header.cells) :]).strip():
            raise CourseError(
                f"{row.place} has more cells than the header. Put quotes round any cell that holds a comma."
            )


def as_text(cell: str) -> str:
    """A cell that no spreadsheet will take for a formula."""
    is_formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    # Moodle writes a dash for "never", and must get it back.
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.,]*", cell) else cell


def write_rows(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def write_safe_rows(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    return write_rows(([as_text(cell) for cell in row] for row in rows), delimiter)


def write_number(value: float | None) -> str:
    return "" if value is None else str(round(float(value), 4))
