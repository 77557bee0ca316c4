"""Tables as text: any common delimiter, with titles above the header, comments, and rules as in Markdown."""

import csv
import io
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from viewrl.core.errors import UserError
from viewrl.external.column_names import role_of
from viewrl.external.options import Options
from viewrl.external.score_text import clean, number, plain
from viewrl.external.sheet import Sheet, each

MOST_CELLS = 50_000_000
_HEADER_LINES = 200  # titles and notes before the header
_RULES = "-:=+` "  # what a rule or a code fence is drawn with
_SPACES = r"\s+"


def read_delimited(path: Path, text: str, options: Options) -> Sheet:
    """Every cell stays text, so that `007` is kept and `4,250` is read only once the decimal mark is known."""
    content = text.rstrip("\0\x1a").encode()
    start, delimiter, header = _find_header(path, content, options)
    lines = io.BytesIO(content)
    for _ in range(start + 1):
        lines.readline()
    body = lines.tell()
    counts = (
        map(len, map(bytes.split, lines))
        if delimiter == _SPACES
        else map(bytes.count, lines, repeat(delimiter.encode()))
    )
    width = max(len(header), max(counts, default=0) + 1)  # of the longest row
    if width * content.count(b"\n") > MOST_CELLS or width > 100_000:
        raise UserError(f"{path}: a table may have {MOST_CELLS:,} cells and 100,000 columns at most. Keep fewer.")
    lines.seek(body)
    try:
        cells = pd.read_csv(
            lines, sep=delimiter, names=list(range(width)), index_col=False, dtype=object, na_filter=False,
            skipinitialspace=True, skip_blank_lines=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise UserError(f"{path}: not readable as CSV ({str(error).strip()}). Is a quote left open?") from None
    cells.index = pd.Index(np.arange(len(cells)) + start + 2)
    sheet = Sheet(path, "a table", cells, delimiter=delimiter)
    _drop_other_lines(sheet, header)
    _name_columns(sheet, header, start + 1)
    return sheet


def _find_header(path: Path, content: bytes, options: Options) -> tuple[int, str, list[str]]:
    """The first of the lines that name the most roles: its position, its delimiter and its cells."""
    lines = [line.decode().rstrip("\n") for line in islice(io.BytesIO(content), _HEADER_LINES)]
    asked = {plain(name) for names in options.columns.values() for name in names.split("+")}

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int]:
        cells = [cell for cell in candidate[2] if cell]
        roles = {cell if plain(cell) in asked else role_of(cell) for cell in cells} - {None}
        has_number = any(number(cell, ".") is not None for cell in cells)
        return len(roles) - has_number, len(candidate[2]) if len(cells) > 1 else 1

    try:
        candidates = [*_split(lines, ",;\t|")]
    except csv.Error as error:
        raise UserError(f"{path}: not readable as CSV ({error}). Is it a table of scores?") from None
    if not any(len(cells) > 1 for _, _, cells in candidates):
        candidates += [(index, _SPACES, line.split()) for index, line in enumerate(lines) if line.strip()]
    if not candidates:
        raise UserError(f"{path}: it is empty, with no header row. A table needs: algorithm, task, seed, score.")
    return max(candidates, key=merit)


def _split(lines: list[str], delimiters: str) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(lines):
        for delimiter in [mark for mark in delimiters if mark in line] or delimiters[0]:
            cells = [clean(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if any(cells):
                yield index, delimiter, cells


def _drop_other_lines(sheet: Sheet, header: list[str]) -> None:
    """Drop empty lines, rules, comments, the headers of joined files, and text below the table."""
    cells, first = sheet.cells, next(index for index, name in enumerate(header) if name)
    last = max(index for index, name in enumerate(header) if name)

    def suspect(cell: str) -> bool:
        return not (text := clean(cell)).strip(_RULES) or text == header[first] or text.startswith("#")

    # Only rows with an odd first cell are looked at one by one.
    positions = np.flatnonzero(each(cells[first], suspect, bool))
    wanted = np.ones(len(cells), dtype=bool)
    for position, values in zip(positions, cells.iloc[positions].to_numpy(), strict=True):
        row = [clean(cell) for cell in values]
        comment = row[0].startswith("#") and (last == 0 or not any(row[last:]))
        wanted[position] = not (comment or row[: len(header)] == header or not "".join(row).strip(_RULES))
    for position in np.flatnonzero(wanted)[::-1][:_HEADER_LINES] if last - first > 1 else ():
        row = [clean(cell) for cell in cells.iloc[position]]
        if any(row[first + 1 :]) or " " not in row[first]:
            break
        wanted[position] = False
        sheet.notes.append(f"line {cells.index[position]} was taken for a remark, and left out: {row[first][:80]}")
    sheet.cells = cells if wanted.all() else cells[wanted]


def _name_columns(sheet: Sheet, header: list[str], line: int) -> None:
    """Empty columns without a name are dropped."""
    names: dict[int, str] = {}
    last = max(index for index, name in enumerate(header) if name)
    for index in range(sheet.cells.shape[1]):
        name = header[index] if index < len(header) else ""
        if not name and not (filled := each(sheet.cells[index], clean) != "").any():
            continue
        if index > last:
            raise sheet.error("more cells than the header has. Quote numbers with a decimal comma.", filled.idxmax())
        if (role := role_of(name)) and any(name.casefold() == other.casefold() for other in names.values()):
            raise sheet.error(f"two {role} columns are called '{name}'. Keep one.", line)
        names[index] = name if name and name not in names.values() else f"{name or 'unnamed'} (column {index + 1})"
    sheet.cells = pd.DataFrame({name: sheet.cells[index] for index, name in names.items()}, copy=False)
    if 0 in names and not header[0] and len(sheet.cells):  # pandas and R write the rows' numbers without a name
        numbers = np.sort(pd.to_numeric(sheet.cells[names[0]], errors="coerce"))
        if numbers[0] in (0, 1) and (np.diff(numbers) == 1).all():
            sheet.ignored.add(names[0])
