"""Estimate how wide a text is printed, and break it into lines."""

import re
import unicodedata

from viewrl.core.text import split_math

# Widths in ems, rounded up from those of Computer Modern and Times.
_WIDTHS = {
    **dict.fromkeys("il.,:;!'|[]", 0.28),
    **dict.fromkeys(" jf-", 0.34),
    **dict.fromkeys("trs()I", 0.4),
    **dict.fromkeys("0123456789aceoz/", 0.5),
    **dict.fromkeys("w±+=<>%&@#", 0.8),
    **dict.fromkeys("mMW", 0.95),
}
_AFTER_PUNCTUATION = re.compile(r"(?<=[/_=])|(?<=[^\W\d][-.,])")  # but not within a number


def _character_ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return _WIDTHS.get(character, 0.76 if character.isupper() else 0.56)


def ems(text: str, math: bool = False) -> float:
    """The width of one line of text, in units of the font size."""
    if not math:
        return sum(map(_character_ems, text))
    pieces = split_math(text)
    symbols = (re.sub(r"[{}^_]", "", re.sub(r"\\[A-Za-z]+", "x", formula)) for formula in pieces[1::2])
    return sum(map(ems, pieces[::2])) + 1.2 * sum(map(ems, symbols))


def words(text: str, math: bool = False) -> list[str]:
    """The text between spaces. A formula is never split."""
    return re.findall(r"(?:\\.|\$(?:\\.|[^\\$])+\$|\S)+", text) if math else text.split()


def wrap(text: str, most_ems: float, math: bool = False) -> list[str]:
    """Lines of at most that width. A word that is wider by itself is broken, unless it holds a formula."""
    lines: list[str] = []
    for word in words(text, math):
        if lines and ems(f"{lines[-1]} {word}", math) <= most_ems:
            lines[-1] += f" {word}"
        elif math and "$" in word:
            lines.append(word)
        else:
            lines += _broken(word, most_ems)
    return lines


def narrowest(text: str, math: bool = False) -> float:
    """The least width at which `wrap` breaks the text only at spaces and punctuation."""
    pieces = [[word] if math and "$" in word else _AFTER_PUNCTUATION.split(word) for word in words(text, math)]
    return max((ems(piece, math) for word in pieces for piece in word), default=0)


def _broken(word: str, most_ems: float) -> list[str]:
    """After punctuation where that is enough, as in `vcd.consistency_weight`, and otherwise anywhere."""
    lines = [""]
    for part in _AFTER_PUNCTUATION.split(word):
        for piece in [part] if ems(part) <= most_ems else part:
            if lines[-1] and ems(lines[-1] + piece) > most_ems:
                lines.append("")
            lines[-1] += piece
    return lines
