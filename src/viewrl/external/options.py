"""What a user can say about score files that do not say it themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

Role = Literal["algorithm", "task", "seed", "step", "score", "episode"]
ROLES: tuple[Role, ...] = get_args(Role)
NAMED_ROLES = ROLES[:3]  # whose values are names, and together name a run
Quantity = Literal["return", "success", "final_success", "normalized"]
QUANTITIES: tuple[Quantity, ...] = get_args(Quantity)

# These stand in for a column's name, as in `--column task=@file`.
FILE, FOLDER, HEADER = "@file", "@folder", "@header"


@dataclass(frozen=True)
class Options:
    """The options of `viewrl stats`, or the keys of an entry of `external`."""

    columns: Mapping[Role, str] = field(default_factory=dict)  # `a+b` joins two columns
    task: str | None = None
    algorithm: str | None = None
    naming: str | None = None  # what paths or runs' names hold, such as `{algorithm}/{task}.csv`
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column or role, the values to keep
    ignore: Sequence[str] = ()  # columns that may differ between the runs of one algorithm
    quantity: Quantity | None = None
    percent: bool = False
    decimal: Literal[".", ","] | None = None
    step_size: int | None = None  # simulator steps for each of the file's steps
    study: Path | None = None  # the experiment's folder, if they come from an experiment

    def show(self, option: str, value: str = "") -> str:
        """An option as the user would write it, for a message. `value` is `KEY=VALUE` for `column` and `where`."""
        if self.study is None:
            quoted = f"'{value}'" if any(character in value for character in " *(){") else value
            return f"`--{option.replace('_', '-')} {quoted}".rstrip() + "`"
        if option in ("column", "where"):
            key, _, text = value.partition("=")
            text = f"'{text}'" if text[:1] in "@*" else text
            return f"`{'columns' if option == 'column' else option}: {{{key}: {text}}}`"
        return f"`{option}: {repr(value) if option in ('decimal', 'naming') else value or 'true'}`"
