"""Print the table of settings in docs/configuration.md, from the typed models."""

import json
from collections.abc import Iterator

from viewrl.core.schema import Model
from viewrl.core.settings import Settings


def rows(model: type[Model] = Settings, prefix: str = "") -> Iterator[str]:
    """One line of Markdown per setting."""
    for name, field in model.model_fields.items():
        if isinstance(field.default, Model):
            yield from rows(type(field.default), f"{name}.")
        else:
            yield f"| `{prefix}{name}` | `{json.dumps(field.default)}` | {field.description} |"


if __name__ == "__main__":
    print("| Key | If no file sets it | Meaning |", "|---|---|---|", *rows(), sep="\n")
