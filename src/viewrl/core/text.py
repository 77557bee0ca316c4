"""Plain text: tables for a terminal or for Markdown, and labels that hold math."""

import re
from collections.abc import Sequence

_FORMULA = re.compile(r"(?<!\\)\$((?:\\.|[^\\$])+)\$")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Left-aligned columns for a terminal."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The cells are Markdown already, so nothing is escaped."""
    from tabulate import tabulate  # it is slow to import, and most commands print no Markdown

    return tabulate(rows, header, tablefmt="github", disable_numparse=True)


def split_math(text: str) -> list[str]:
    """Plain text and formulas in turn, beginning and ending with plain text. A formula loses its dollar signs."""
    return _FORMULA.split(text)
