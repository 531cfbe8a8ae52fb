"""CSV files, in and out."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autograder.course.text import MAX_MEGABYTES, read_text
from autograder.errors import CourseError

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
    text = read_text(path)
    for delimiter in DELIMITERS:
        rows = _rows(path, text, delimiter)
        for header in islice(rows, HEADER_WITHIN_ROWS):
            if is_header(set(map(squeeze, header.cells))):
                body = [row for row in rows if row.cells != header.cells]
                _check_shape(header, body)
                return Table(path, delimiter, header.cells, body)
    return None


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if "".join(cells).strip():
            yield Row(f"{path}, line {line}", cells)
        line = reader.line_num + 1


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
