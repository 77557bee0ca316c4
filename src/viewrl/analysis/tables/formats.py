"""A finished table as CSV, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from viewrl.analysis.scores.csv_io import write_table
from viewrl.runs.folder import atomically

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
_LATEX = {
    **{chr(code): f"$\\{name}$" for code, name in enumerate(_GREEK.split(), ord("\N{GREEK SMALL LETTER ALPHA}"))},
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which would belong to the line break before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the default font encoding has a straight quote in no other face
    "±": r"$\pm$",
    "²": r"$^2$",
    "✓": r"$\surd$",
    "\n": " ",
}


def number(value: float, digits: int = 3) -> str:
    """Empty if there is none."""
    return "" if pd.isna(value) else f"{value:z.{digits}f}"


def markdown(rows: Sequence[Sequence[str]], caption: str) -> str:
    """The first row is the header."""

    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", cell).replace("\n", " ")

    lines = ["| " + " | ".join(map(text, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:], "", text(caption), ""])


def latex(rows: Sequence[Sequence[str]], caption: str) -> str:
    """A `table` that needs no package. With graphicx, it shrinks to fit the page."""
    escapes = str.maketrans(_LATEX)
    header, *lines = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption.translate(escapes)}}}",
            r"\providecommand{\resizebox}[3]{#3}% with \usepackage{graphicx}, a large table shrinks to fit",
            r"\resizebox{!}{\ifdim\height>.85\textheight.85\textheight\else\height\fi}{%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}[b]{{{'l' * len(rows[0])}}}",
            *(r"\hline", header, r"\hline", *lines, r"\hline"),
            r"\end{tabular}}}",
            r"\end{table}",
            "",
        ]
    )


def write_formats(frame: pd.DataFrame, paths: Sequence[Path], caption: str) -> None:
    """`frame` holds text; `paths` are those of the three formats."""
    frame = frame.fillna("").astype(str)
    write_table(frame, paths[0])
    rows = [list(map(str, frame.columns)), *frame.to_numpy().tolist()]
    for path, render in zip(paths[1:], (markdown, latex), strict=True):
        with atomically(path) as partial:
            partial.write_text(render(rows, caption), encoding="utf-8")
