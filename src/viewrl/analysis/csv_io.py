"""Tables on disk. A label stays text in a spreadsheet, and comes back as it was written."""

from pathlib import Path

import pandas as pd

from viewrl.spec.folder import atomically

_TEXT = ("label", "id", "reason")
_FORMULA = r"^(?=[=+\-@\t\r'])"


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """A text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = {name: frame[name].astype(str).str.replace(_FORMULA, "'", regex=True) for name in _TEXT if name in frame}
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomically(path) as partial:
        frame.assign(**texts).to_csv(partial, index=False, float_format="%.10g", lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    """The inverse of `write_table`."""
    return pd.read_csv(path, converters=dict.fromkeys(_TEXT, lambda text: text.removeprefix("'")))
