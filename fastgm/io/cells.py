"""Text and numbers in CSV cells, as spreadsheets treat them."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from fastgm.validation import BadValue

# Apostrophes are included, so that text that already looks protected comes back unchanged.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def write_rows(stream: TextIO, rows: Iterable[Sequence[Any]], delimiter: str = ",") -> None:
    """Write CSV in which no text is taken for a formula."""
    plain = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    # Before Python 3.13, a carriage return that does not end the lines is left unquoted.
    quoted = csv.writer(stream, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [protect(cell) for cell in row]
        (quoted if any("\r" in cell for cell in cells) else plain).writerow(cells)


def protect(value: Any) -> str:
    """A value as text, behind an apostrophe if a spreadsheet would evaluate it."""
    text = str(value)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unprotect(cell: str) -> str:
    """Undo `protect`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def with_decimal_points(cells: list[str], delimiter: str) -> list[str]:
    """Rewrite the decimal commas of a column of numbers; refuse marks that could group digits."""
    expected, other = ",." if delimiter == ";" else ".,"
    text = "".join(cells)
    if "," not in text and other not in text:
        return cells
    rewritten = list(cells)
    numbers = []
    for row, cell in enumerate(cells):
        if _NUMBER.fullmatch(number := cell.replace(",", ".")):
            rewritten[row] = number
            numbers.append(row)
    # A few other cells are faults, to be reported for what they are; more make a column of text.
    if 2 * len(numbers) < len(cells) - cells.count(""):
        return cells
    rows = [row for row in numbers if other in cells[row]]
    mixed = any(expected in cells[row] for row in numbers)
    if rows and (mixed or all(_THOUSANDS.fullmatch(cells[row]) for row in rows)):
        raise BadValue(
            f"{cells[rows[0]]!r} is ambiguous, as {other!r} may mark decimals or thousands. "
            f"Write decimals with {expected!r}, and no thousands separators.",
            rows[0],
        )
    return rewritten
