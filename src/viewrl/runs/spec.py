"""A run as a value: fully resolved settings, a task and a seed."""

import hashlib
import json
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from viewrl.core.errors import UserError
from viewrl.core.schema import Model, validate
from viewrl.core.settings import Settings

FORMAT_VERSION = 1

Scale = Literal["smoke", "laptop", "paper"]
SCALES: tuple[Scale, ...] = get_args(Scale)
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class RunSpec(Model):
    """`algorithm` and `scale` only name where the settings came from; they are not part of the id."""

    algorithm: str
    task: str
    seed: Seed
    scale: Scale
    settings: Settings

    @property
    def suite(self) -> str:
        """The part of the task's name before the slash."""
        return self.task.partition("/")[0]

    @property
    def name(self) -> str:
        """For messages."""
        return f"{self.algorithm}{' (blind)' if self.settings.blind else ''} {self.task} seed {self.seed}"

    @cached_property
    def id(self) -> str:
        """A hash of what changes the result, the same on every machine."""
        settings = self.settings.identity()
        science = json.dumps({"task": self.task, "seed": self.seed, "settings": settings}, sort_keys=True)
        return hashlib.sha256(science.encode()).hexdigest()[:12]

    def changed(self, **fields: Any) -> Self:
        """Another run. Unlike `model_copy`, this does not keep the cached id."""
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | fields)

    def to_record(self) -> dict[str, Any]:
        """The content of `spec.json`."""
        fields = self.model_dump(exclude={"settings": self.settings.unused_sections})
        return {"format_version": FORMAT_VERSION, "id": self.id, **fields}

    @classmethod
    def from_record(cls, record: dict[str, Any], source: str) -> Self:
        """The inverse of `to_record`."""
        if (version := record.get("format_version")) != FORMAT_VERSION:
            raise UserError(
                f"{source}: format_version is {version}; this viewrl reads {FORMAT_VERSION}. Update viewrl."
            )
        return validate(cls, {k: v for k, v in record.items() if k not in ("format_version", "id")}, source)
