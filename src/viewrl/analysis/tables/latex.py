"""A table in LaTeX, with booktabs' rules.

A table is never shrunk. One that is too wide is split into parts that each repeat the rows' names, and one that is too
long goes on in another float.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from viewrl.analysis.tables.cells import Number, Shape, is_summary
from viewrl.analysis.tables.latex_text import escape
from viewrl.analysis.typesetting import ems, narrowest, words, wrap
from viewrl.study.layout import Layout

Rows = Sequence[Sequence[str]]

DEFAULT_WIDTH = 4.75  # inches: the text of LaTeX's article class, which is narrower than any conference's
_EMS_PER_INCH = 72.27 / 9  # \footnotesize is 8 or 9 points in the usual styles
_GAP = 0.75  # ems between columns: twice \tabcolsep
_BOLD = 1.15  # how much wider a bold number is
_SHARES = (math.inf, 0.36, 0.28, 0.22)  # of the width, for any column of text: each is tried in turn
_SHARE_WHEN_SPLIT = 0.31
_TITLE_LINES = 2.5  # about so many, for a column's title in a table that is short of room
_LINES_PER_FLOAT = 44
_LINES_OF_RULES = 2  # the room that a tabular's rules and the gap after it take
_WITHOUT_BOOKTABS = (
    r"\providecommand{\toprule}{\noalign{\hrule}}\providecommand{\midrule}{\toprule}"
    r"\providecommand{\bottomrule}{\toprule}% plain rules, unless booktabs is loaded"
)


@dataclass(frozen=True)
class _Column:
    """Widths are in ems. Text that is wider than its place is wrapped."""

    index: int
    width: float
    head_width: float | None  # of its numbers; None in a column of text


@dataclass(frozen=True)
class _Tabular:
    source: list[str]
    lines: int  # on the page


def latex(
    rows: Rows, caption: str, shape: Shape | None = None, layout: Layout | None = None, footnote: str = ""
) -> str:
    """The first row is the header. Without a float there is no caption, and `footnote` stands below the table."""
    layout = layout or Layout()
    tabulars = list(_Typesetter(rows[0], shape or Shape(), layout).tabulars(rows[1:]))
    if not layout.float_:
        below = [rf"\par\smallskip {escape(footnote)}\par"] if footnote else []
        return "\n".join([f"% {escape(caption)}", r"\begingroup", *_stacked(tabulars), *below, r"\endgroup", ""])
    floats: list[list[_Tabular]] = []
    for tabular in tabulars:
        if floats and sum(part.lines for part in (*floats[-1], tabular)) <= _LINES_PER_FLOAT:
            floats[-1].append(tabular)
        else:
            floats.append([tabular])
    environment, source = "table*" if layout.width == "two-column" else "table", []
    for count, parts in enumerate(floats, 1):
        text = caption if count == 1 else f"Continued, part {count} of {len(floats)}. {caption}"
        source += [rf"\begin{{{environment}}}", r"\centering", rf"\caption{{{escape(text, layout.math)}}}"]
        if layout.label:
            source.append(rf"\label{{{layout.label}}}" if count == 1 else rf"\label{{{layout.label}-{count}}}")
        source += [r"\smallskip", *_stacked(parts), rf"\end{{{environment}}}"]
    return "\n".join([*source, ""])


def _stacked(tabulars: Sequence[_Tabular]) -> list[str]:
    source = [_WITHOUT_BOOKTABS, r"\footnotesize\setlength{\tabcolsep}{3pt}\noindent"]
    for index, tabular in enumerate(tabulars):
        source += [r"\par\medskip\noindent", *tabular.source] if index else tabular.source
    return source


class _Typesetter:
    """Lays out one table's rows at one width."""

    def __init__(self, header: Sequence[str], shape: Shape, layout: Layout) -> None:
        self.header, self.shape, self.math = header, shape, layout.math
        self.room = layout.inches(DEFAULT_WIDTH) * _EMS_PER_INCH + _GAP  # the last column has no gap after it
        self.keys = range(1 if shape.grouped else 0, shape.keys)  # a heading has a row of its own, not a column

    def tabulars(self, rows: Rows) -> Iterator[_Tabular]:
        """One if it fits. Otherwise long texts are wrapped, and then the table is split."""
        for share in _SHARES:
            columns = self._columns(rows, share)
            if _width(columns) <= self.room:
                yield from self._pages(rows, columns)
                return
        for part in self._parts(rows):
            columns = self._columns(part, _SHARE_WHEN_SPLIT)
            keys, others = columns[: len(self.keys)], columns[len(self.keys) :]
            for some in _spread(others, self.room - _width(keys)):
                yield from self._pages(part, keys + some)

    def _groups(self, rows: Rows) -> list[Rows]:
        return [list(group) for _, group in groupby(rows, key=lambda row: row[0])] if self.shape.grouped else [rows]

    def _filled(self, rows: Rows) -> list[int]:
        return [index for index in range(self.shape.keys, len(self.header)) if any(row[index] for row in rows)]

    def _parts(self, rows: Rows) -> list[Rows]:
        """Groups that fill different columns are set apart, so that each can leave out its empty ones."""
        alike = groupby(self._groups(rows), key=self._filled)
        return [[row for group in groups for row in group] for _, groups in alike]

    def _columns(self, rows: Rows, share: float) -> list[_Column]:
        """Those that name the rows, and those with a value. Text wider than `share` of the table is wrapped."""
        return [self._column(index, [row[index] for row in rows], share) for index in (*self.keys, *self._filled(rows))]

    def _column(self, index: int, cells: list[str], share: float) -> _Column:
        title = self.header[index]
        numbers = [cell for cell in cells if isinstance(cell, Number)]
        texts = [cell for cell in cells if not isinstance(cell, Number)]
        head_width = max((ems(cell.head) * (_BOLD if cell.best else 1) for cell in numbers), default=None)
        widths = [ems(text, self.math) for text in texts]
        widths += [(head_width or 0) + (ems(f" {cell.tail}") if cell.tail else 0) for cell in numbers]
        if share == math.inf:
            return _Column(index, max([ems(title, self.math), *widths]), head_width)
        most = _SHARES[1] * self.room - _GAP
        wanted = max([ems(title, self.math) / _TITLE_LINES, *widths])
        least = max(narrowest(text, self.math) for text in (title, *texts))
        if not numbers:
            wanted = min(wanted, share * self.room - _GAP)
        return _Column(index, min(most, max(wanted, least)), head_width)

    def _pages(self, rows: Rows, columns: list[_Column]) -> Iterator[_Tabular]:
        """The rows in as few tabulars as fit a page each. Each repeats the header and the current heading."""
        specification = "".join("l" if column.head_width is None else "r@{}l" for column in columns)
        span = sum(1 if column.head_width is None else 2 for column in columns)
        titles = " & ".join(self._title(column) for column in columns)
        top = [rf"\begin{{tabular}}{{@{{}}{specification}@{{}}}}", r"\toprule", rf"{titles} \\"]
        bottom = [r"\bottomrule", r"\end{tabular}"]
        top_lines = _LINES_OF_RULES + self._height(self.header, columns)
        body: list[str] = []
        lines = top_lines
        for group in self._groups(rows):
            first_summary = next((row for row in group if is_summary(row[self.shape.keys - 1])), None)
            for index, row in enumerate(group):
                if body and lines + self._height(row, columns) > _LINES_PER_FLOAT:
                    yield _Tabular([*top, *body, *bottom], lines)
                    body, lines = [], top_lines
                begins = index == 0 or not body
                if begins or row is first_summary:
                    body.append(r"\midrule")
                if begins and self.shape.grouped:
                    heading = self._text(row[0], _width(columns) - _GAP)
                    body.append(rf"\multicolumn{{{span}}}{{@{{}}l@{{}}}}{{\emph{{{heading}}}}} \\")
                    lines += 2
                body.append(" & ".join(self._cell(row[column.index], column) for column in columns) + r" \\")
                lines += self._height(row, columns)
        yield _Tabular([*top, *body, *bottom], lines)

    def _height(self, row: Sequence[str], columns: list[_Column]) -> int:
        return max(1, *(len(wrap(row[column.index], column.width + 0.01, self.math)) for column in columns))

    def _title(self, column: _Column) -> str:
        if column.head_width is None:
            return self._text(self.header[column.index], column.width, "b")
        text = self._text(self.header[column.index], column.width, "b", r"\centering")
        return rf"\multicolumn{{2}}{{c}}{{{text}}}"

    def _cell(self, cell: str, column: _Column) -> str:
        """A column of numbers is two in LaTeX: the numbers to the right, and what follows them to the left."""
        if column.head_width is None:
            return self._text(cell, column.width)
        if not isinstance(cell, Number):
            return rf"\multicolumn{{2}}{{l}}{{{self._text(cell, column.width)}}}" if cell else "&"
        head = escape(cell.head).replace("-", "$-$")
        tail = self._text(cell.tail, column.width - column.head_width)
        return (rf"\textbf{{{head}}} &" if cell.best else f"{head} &") + (f" ~{tail}" if tail else "")

    def _text(self, text: str, width: float, anchor: str = "t", alignment: str = r"\raggedright") -> str:
        """In a box of several lines if it is wider than `width`."""
        if ems(text, self.math) <= width + 0.01:
            return escape(text, self.math)
        pieces = (wrap(word, width + 0.01, self.math) for word in words(text, self.math))
        breakable = " ".join(r"\allowbreak{}".join(escape(piece, self.math) for piece in word) for word in pieces)
        return rf"\parbox[{anchor}]{{{width * 9:.0f}pt}}{{{alignment}\strut {breakable}\strut}}"


def _width(columns: Sequence[_Column]) -> float:
    return sum(column.width + _GAP for column in columns)


def _spread(columns: list[_Column], room: float) -> list[list[_Column]]:
    """The fewest runs of columns that each fit, of about equal length."""
    for count in range(1, len(columns)):
        edges = [math.ceil(len(columns) * index / count) for index in range(count + 1)]
        runs = [columns[start:end] for start, end in pairwise(edges)]
        if all(_width(run) <= room for run in runs):
            return runs
    return [[column] for column in columns] or [[]]
