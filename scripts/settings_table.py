"""Print the tables of settings that end docs/configuration.md, from the common settings and the cards."""

import json
from collections.abc import Iterator

from viewrl.core import registry
from viewrl.core.schema import Model
from viewrl.core.settings import CommonSettings
from viewrl.core.text import markdown_table

HEADER = ["Key", "If no file sets it", "Meaning"]


def rows(model: type[Model], prefix: str = "") -> Iterator[list[str]]:
    """One row per setting that a user can set."""
    for name, field in model.model_fields.items():
        if isinstance(field.default, Model):
            yield from rows(type(field.default), f"{prefix}{name}.")
        elif field.description:
            yield [f"`{prefix}{name}`", f"`{json.dumps(field.default)}`", field.description]


def tables() -> Iterator[str]:
    """The common settings, then those of each learner and each method."""
    yield from ("### Common settings", markdown_table(HEADER, list(rows(CommonSettings))))
    for name, room in registry.built_in_sections().items():
        card = registry.built_in_card(room, name)
        if own := list(rows(card.settings, f"{name}.")):
            yield from (f"### The {card.label} {card.kind}", f"From *{card.citation}*.", markdown_table(HEADER, own))


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
