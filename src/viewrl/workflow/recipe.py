"""What goes into the image: the Dockerfile, the files that it copies, and the same steps in Apptainer's format."""

import io
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewrl.core.errors import UserError
from viewrl.core.places import STUDY, TEMPLATE

_TRANSLATED = {"FROM", "ARG", "ENV", "COPY", "RUN"}
_WITHOUT_EFFECT = {"COMMENT", "LABEL", "MAINTAINER", "CMD"}  # on `apptainer exec`


@dataclass(frozen=True)
class Recipe:
    """The Dockerfile with its two arguments. A `base` of None is the Dockerfile's own.

    Each file is taken from `root` if it is there, and otherwise from viewrl, so a study need hold only what it changes.
    """

    variant: str
    base: str | None = None
    root: Path = STUDY

    def source(self, name: str) -> Path:
        """Where the file `name` of the build context lies."""
        own = self.root / name
        if not own.exists() and not (TEMPLATE / name).exists():
            raise UserError(f"Dockerfile: COPY {name}: there is no such file in {self.root}. Name each file in full.")
        return own if own.exists() else TEMPLATE / name

    def build_arguments(self) -> dict[str, str]:
        """The values that replace the defaults of the Dockerfile's ARG instructions."""
        return {"VARIANT": self.variant} | ({"BASE_IMAGE": self.base} if self.base else {})

    def _parsed(self) -> Any:
        from dockerfile_parse import DockerfileParser  # not at the top, since a user's ready image may lack it

        content = io.BytesIO(self.source("Dockerfile").read_bytes())
        return DockerfileParser(fileobj=content, build_args=self.build_arguments())

    def instructions(self) -> list[tuple[str, str]]:
        """Each instruction of the Dockerfile that affects a job, and its text."""
        steps = [(step["instruction"], step["value"]) for step in self._parsed().structure]
        return [(word, text) for word, text in steps if word not in _WITHOUT_EFFECT]

    def files(self) -> list[tuple[str, str]]:
        """Each file that is copied in, and its place in the image."""
        copies = []
        for word, text in self.instructions():
            if word == "COPY" and "--from=" not in text:
                *names, target = (part for part in text.split() if not part.startswith("--"))
                for name in names:
                    into_folder = target.endswith("/") and self.source(name).is_file()
                    copies.append((name, target + Path(name).name if into_folder else target))
        return copies

    def content(self) -> bytes:
        """All that decides what the image holds."""
        sources = [self.source(name) for name, _ in self.files()]
        copied = [file.read_bytes() for path in sources for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
        return repr([self.build_arguments(), self.instructions(), copied]).encode()

    def write_context(self, folder: Path) -> None:
        """Gather the Dockerfile and the files that it copies."""
        if self.variant == "cuda12" and "cuda12" not in repr(self.instructions()):
            raise UserError(
                f"{self.source('Dockerfile')} does not know the variant cuda12. Make your changes in a new copy of "
                f"{TEMPLATE / 'Dockerfile'}, or choose another image_variant."
            )
        for name in ("Dockerfile", *(name for name, _ in self.files())):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if self.source(name).is_dir():
                shutil.copytree(self.source(name), folder / name, dirs_exist_ok=True)
            else:
                shutil.copy(self.source(name), folder / name)

    def definition(self) -> str:
        """The same steps as an Apptainer definition file, to be built in the context folder."""
        steps, bases = self.instructions(), self._parsed().parent_images
        if unknown := {word for word, _ in steps} - _TRANSLATED:
            raise UserError(f"Dockerfile: {min(unknown)} has no Apptainer form here. Use image_builder=buildah.")
        if len(bases) != 1:
            raise UserError("Dockerfile: Apptainer's build needs exactly one FROM. Use image_builder=buildah.")
        base = Path(bases[0]).expanduser()
        origin = f"localimage\nFrom: {base.resolve()}" if base.exists() else f"docker\nFrom: {bases[0]}"
        sections = {
            "files": [
                f"{name}/. {target}" if self.source(name).is_dir() else f"{name} {target}"
                for name, target in self.files()
            ],
            "post": [self._shell_line(word, text) for word, text in steps if word in ("ARG", "ENV", "RUN")],
            "environment": [self._shell_line(word, text) for word, text in steps if word == "ENV"],
        }
        body = "".join(f"\n%{name}\n" + "".join(f"    {line}\n" for line in lines) for name, lines in sections.items())
        return f"Bootstrap: {origin}\n{body}"

    def build(self, image: Path, builder: str) -> None:
        """See `viewrl.workflow.image.build_image`."""
        from viewrl.workflow.image import build_image

        build_image(self, image, builder)

    def _shell_line(self, word: str, text: str) -> str:
        if word == "RUN":
            return f"({text}) || exit"
        name, given = text.partition("=")[0], self.build_arguments()
        if word == "ARG" and name in given:
            return f"export {name}={shlex.quote(given[name])}"
        if " " in name:
            raise UserError(f"Dockerfile: write `{word} {text}` as `{word} NAME=VALUE`.")
        return f"export {text}"
