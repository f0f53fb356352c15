"""What the text in one cell of a table means."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from actparse.io.names import tidy

_ABSENT = ("NaN", "-NaN", "NA", "N/A", "Null", "None", "NaT", "<NA>", "-", "--", "?")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "#NAME?")
MISSING = frozenset(
    {"", *_SPREADSHEET_ERRORS, *(f(word) for word in _ABSENT for f in (str, str.lower, str.upper))}
)

_BOOLEANS = {"true": 1.0, "false": 0.0}
_PLAIN = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?"),
}
_MOMENT = re.compile(
    r"-?(?:\d+ days?,? )?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?|\d{1,4}[-/.]\d\d?[-/.]\d.*"
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value, NaN if it is missing, None if it is no number with this decimal mark.

    >>> number("1.234,5", ","), number("(2.5)"), number("walk")
    (1234.5, -2.5, None)
    """
    text = cell.strip()
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if text in MISSING:
        return math.nan
    if text[0] + text[-1] == "()":
        text = "-" + text[1:-1]
    elif text[-1] == "-":
        text = "-" + text[:-1]
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(r"[, ']" if decimal == "." else r"[. ']", "", text)
    if decimal == ",":
        text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def reading(cell: str, decimal: str = ".") -> float | None:
    """As `number`, for a cell of a signal, where `True` and `False` are 1 and 0."""
    value = number(cell, decimal)
    return _BOOLEANS.get(cell.strip().lower()) if value is None else value


@lru_cache(maxsize=1024)
def is_value(cell: str) -> bool:
    """Whether the cell holds a number or a time."""
    text = cell.strip()
    if text in MISSING:
        return False
    return number(text) is not None or number(text, ",") is not None or is_moment(text)


def is_moment(cell: str) -> bool:
    """Whether the cell is written like a date or a time of day."""
    return bool(_MOMENT.fullmatch(cell.strip()))


def is_word(cell: str) -> bool:
    """Whether the cell holds text, and not a value or a mark for a missing one."""
    return cell.strip() not in MISSING and not is_value(cell)


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark that `cells` show. Raises ValueError with the cell that leaves it open."""
    open_case = None
    marks: set[str] = set()
    for cell in cells:
        if "," not in cell and "." not in cell:
            continue
        if marks == {"."} and "," not in cell:
            continue
        if "," in marks and separator != ",":
            break
        point, comma = number(cell, "."), number(cell, ",")
        if point is None and comma is not None:
            marks.add(",")
        elif point is not None and "," not in cell:
            marks.update("." * (point == comma))
        elif point is not None and comma is None:
            marks.add(".")
        elif point is not None:
            open_case = open_case or cell
    if "," in marks or "." in marks:
        return "," if "," in marks and (separator != "," or "." not in marks) else "."
    # Spreadsheets separate by semicolons exactly where the comma is the decimal mark.
    if open_case and separator != ";":
        raise ValueError(open_case)
    return "," if open_case else "."


def guarded(text: str) -> str:
    """`text` as a cell that no spreadsheet takes for a formula.

    >>> guarded("=1+1"), label(guarded("=1+1"))
    ("'=1+1", '=1+1')
    """
    return "'" + text if _FORMULA.match(text) else text


def label(cell: str) -> str:
    """The label or name in a cell, which `guarded` may have written."""
    text = tidy(cell)
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
