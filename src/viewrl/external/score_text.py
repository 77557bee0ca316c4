"""Text tables as people really save them: any common encoding, delimiter and way of writing numbers."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from viewrl.core.errors import UserError

MOST_BYTES = 100_000_000
_HEADER_LINES = 200  # titles and notes before the header
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 with or without a byte order mark, or else Windows-1252."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise UserError(f"{path}: a file of scores may have {MOST_BYTES:,} bytes at most. Keep fewer evaluations.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path}: this is a workbook or an archive. Save the sheet as CSV.")
    encodings = ["utf-8-sig", "cp1252"]
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content[:2]:
        encodings = ["utf-16-le" if content[0] else "utf-16-be"]
    for encoding in encodings:
        try:
            return content.decode(encoding).rstrip("\x1a")
        except UnicodeDecodeError:
            continue
    raise UserError(f"{path}: not readable as text. Save it as CSV in UTF-8.")


def rows_from_header(text: str, is_header: Callable[[list[str]], bool], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells, from the first that is a header under some delimiter. Empty lines are skipped."""
    lines = io.StringIO(text, newline=None).readlines()
    try:
        for start, line in enumerate(lines[:_HEADER_LINES]):
            for delimiter in ",;\t|":
                if is_header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])):
                    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
                    for cells in reader:
                        if any(cleaned := [_clean(cell) for cell in cells]):
                            yield start + reader.line_num, cleaned
                    return
    except csv.Error as error:
        raise UserError(f"{path}: not readable as CSV ({error}). Is a quote left open?") from None


def _clean(cell: str) -> str:
    """Without what makes two cells that look alike differ."""
    return (
        cell.strip(" \t\n\0") if cell.isascii() else unicodedata.normalize("NFKC", cell).strip().strip("\u200b\ufeff\0")
    )


def decimal_mark(cells: Sequence[str]) -> str | None:
    """Of a column of numbers. None if every mark in it could as well separate thousands, as in 1,234."""
    unsure = False
    for cell in cells:
        if len(marks := re.findall("[.,]", cell)) > 1:
            return str(marks[-1]) if marks[0] != marks[-1] else ",."[marks[0] == ","]
        if marks and not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            return str(marks[0])
        unsure |= marks == [","]
    return None if unsure else "."


def number(cell: str, mark: str) -> float | None:
    """None unless it is a finite number."""
    text = re.sub(r"[\s'_]", "", cell).replace("\N{MINUS SIGN}", "-")
    if (group := ",."[mark == ","]) in text and not re.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{mark}\d*)?", text
    ):
        return None
    text, percent = text.replace(group, "").replace(mark, ".").removesuffix("%"), text.endswith("%")
    try:
        value = float(text) / (100 if percent else 1)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def step_count(cell: str) -> int | None:
    """From 100000, 100,000, 100.000, 1e5 or 100k."""
    if re.fullmatch(r"[1-9]\d{0,2}([.,\s]\d{3})+", cell):
        return int(re.sub(r"\D", "", cell))
    factor = _MULTIPLES.get(cell[-1:], 1)
    value = number(cell[:-1] if factor > 1 else cell, "," if "," in cell else ".")
    return None if value is None or value < 0 else round(value * factor)
