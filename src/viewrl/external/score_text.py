"""From a file to text, and from a cell's text to a number, as people really write them."""

import gzip
import math
import re
import unicodedata
import zlib
from pathlib import Path

from viewrl.core.errors import UserError

MOST_BYTES = 100_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_MULTIPLES = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6}
_MOST_STEPS = 1e15  # a float holds every whole number below this


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if len(content) > MOST_BYTES:
        raise UserError(f"{path}: a file of scores may have {MOST_BYTES:,} bytes at most. Keep fewer evaluations.")
    return content


def read_text(path: Path) -> str:
    """From UTF-8, UTF-16 or Windows-1252, with any system's line ends."""
    from charset_normalizer import from_bytes

    content = read_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path}: this is a workbook or an archive. Save the sheet as CSV, or unpack the archive.")
    # The encodings are judged by the start of the header, since rows of numbers look like no language at all.
    text = from_bytes(content, cp_isolation=_ENCODINGS, steps=1, chunk_size=16, threshold=1).best()
    if text is None:
        raise UserError(f"{path}: not readable as text. Save it as CSV in UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def stem(path: str) -> str:
    """Without an extension such as `.csv` or `.json.gz`."""
    return re.sub(r"(?i)(\.(csv|tsv|txt|tab|dat|log|md|jsonl?|npz))?(\.gz)?$", "", path, count=1)


def clean(cell: object) -> str:
    """A cell's text, without what makes two cells that look alike differ. An absent value is empty."""
    if cell is None or cell != cell:
        return ""
    text = str(cell)
    if not text.isascii():
        text = re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFKC", text))
    return text.strip(" \t\r\n\0\x1a")


def plain(name: str) -> str:
    """Only its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """The words of `eval/mean_reward` or `GameScoreAverage`, in lower case."""
    return re.findall(r"\d+\.\d+[km]?|[^\W_]+|%", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def word_set(text: str) -> set[str]:
    """For long lists of words in the source."""
    return set(text.split())


def number(cell: str, mark: str) -> float | None:
    """None unless it is a finite number with the decimal mark `mark`."""
    group = "." if mark == "," else ","
    text = cell
    if not cell.replace(mark, "", 1).isdecimal():
        text = re.sub(
            r"(?<=\d)[\s'\u2019_](?=\d{3}(?!\d))|(?<=^[-+])\s|\s(?=%)", "", re.sub("[\u2212\u2013]", "-", cell)
        )
        grouped = rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{mark}\d*)?%?"
        if group in text and not re.fullmatch(grouped, text):
            return None
    try:
        value = float(text.replace(group, "").replace(mark, ".").removesuffix("%"))
    except ValueError:
        return None
    if not math.isfinite(value):
        return None
    return value / 100 if text.endswith("%") else value


def step_count(cell: str) -> int | None:
    """From 100000, 100,000, 100.000, 1e5 or 100k."""
    if cell.isdecimal() and len(cell) < 15:
        return int(cell)
    if re.fullmatch(r"[1-9]\d{0,2}([.,\s]\d{3}){1,4}", cell):
        return int(re.sub(r"\D", "", cell))
    factor = _MULTIPLES.get(cell[-1:], 1)
    digits = cell[:-1].rstrip() if factor > 1 else cell
    thousands = factor == 1000 and re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)  # 1,000k
    value = number(digits, "," if digits.rfind(",") > digits.rfind(".") and not thousands else ".")
    return round(value * factor) if value is not None and 0 <= value * factor < _MOST_STEPS else None
