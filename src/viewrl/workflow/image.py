"""Build the image from the Dockerfile, with Apptainer alone or through docker, podman or buildah."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from viewrl.core.errors import UserError
from viewrl.core.places import STUDY

_PIP_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_CERT")


def apptainer() -> str | None:
    """The program, under either of its names."""
    return shutil.which("apptainer") or shutil.which("singularity")


@dataclass(frozen=True)
class Recipe:
    """The Dockerfile with its two arguments. A `base` of None is the Dockerfile's own."""

    variant: str
    base: str | None = None
    root: Path = STUDY

    def instructions(self) -> list[tuple[str, str]]:
        """Each instruction of the Dockerfile and its text, with the arguments filled in."""
        text = re.sub(r"\\\n\s*", "", re.sub(r"(?m)^\s*#.*\n", "", (self.root / "Dockerfile").read_text()))
        chosen, steps = {"VARIANT": self.variant, "BASE_IMAGE": self.base}, []
        for line in filter(str.strip, text.splitlines()):
            word, _, rest = line.partition(" ")
            if word == "ARG":
                name, _, default = rest.partition("=")
                chosen[name] = chosen.get(name) or default
            else:
                steps.append((word, re.sub(r"\$\{(\w+)\}", lambda found: chosen.get(found[1]) or found[0], rest)))
        return steps

    def files(self) -> list[tuple[str, str]]:
        """Each file that is copied in, and its place in the image."""
        copies = (text.split() for word, text in self.instructions() if word == "COPY")
        return [(source, target + Path(source).name) for *sources, target in copies for source in sources]

    def content(self) -> bytes:
        """All that decides what the image holds."""
        return repr([self.instructions(), [(self.root / name).read_bytes() for name, _ in self.files()]]).encode()

    def definition(self) -> str:
        """The same steps as an Apptainer definition file."""
        steps = self.instructions()
        if unknown := {word for word, _ in steps} - {"FROM", "COPY", "RUN", "ENV"}:
            raise UserError(f"Dockerfile: {min(unknown)} has no Apptainer form here. Use image_builder=buildah.")
        base = steps[0][1]
        origin = f"localimage\nFrom: {Path(base).resolve()}" if Path(base).exists() else f"docker\nFrom: {base}"
        sections = {
            "files": [f"{source} {target}" for source, target in self.files()],
            "post": [f"({text}) || exit" for word, text in steps if word == "RUN"],
            "environment": [f"export {text}" for word, text in steps if word == "ENV"],
        }
        body = "".join(f"\n%{name}\n" + "".join(f"    {line}\n" for line in lines) for name, lines in sections.items())
        return f"Bootstrap: {origin}\n{body}"

    def build(self, image: Path, builder: str) -> None:
        """Write a SIF. It gets its name only when it is complete."""
        program = apptainer()
        if not program or not (builder == "apptainer" or shutil.which(builder)):
            raise UserError(
                f"image_builder: {builder if program else 'apptainer'} is not installed. See viewrl doctor."
            )
        image = image.absolute()
        image.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(image.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=image.parent) as scratch:
            if image.exists():
                return
            print(f"viewrl: building {image} with {builder}; this is done once", file=sys.stderr)
            work = Path(scratch)
            source = self._write_definition(work) if builder == "apptainer" else self._build_archive(work, builder)
            self._run([program, "build", *source[:-1], str(work / "image.sif"), source[-1]])
            (work / "image.sif").replace(image)

    def _write_definition(self, work: Path) -> list[str]:
        # A bind's target has to exist in the image before %post runs.
        mounts = _pip_mounts(work)
        setup = [
            f'mkdir -p "$SINGULARITY_ROOTFS"{shlex.quote(str(target if source.is_dir() else target.parent))}'
            + ("" if source.is_dir() else f' && touch "$SINGULARITY_ROOTFS"{shlex.quote(str(target))}')
            for source, target in mounts
        ]
        (work / "image.def").write_text(self.definition() + "\n%setup\n" + "\n".join(setup) + "\n")
        return [*(f"--bind={source}:{target}:ro" for source, target in mounts), str(work / "image.def")]

    def _build_archive(self, work: Path, builder: str) -> list[str]:
        tag, archive = f"localhost/viewrl:{self.variant}", work / "image.tar"
        options = [f"--build-arg=VARIANT={self.variant}", *[f"--build-arg=BASE_IMAGE={self.base}"] * bool(self.base)]
        if builder != "docker":  # which cannot mount anything into a build
            options += [f"--volume={source}:{target}:ro" for source, target in _pip_mounts(work)]
        self._run([builder, "build", *options, "--tag", tag, "."])
        export = ["push", tag, f"docker-archive:{archive}"] if builder == "buildah" else ["save", "-o", archive, tag]
        self._run([builder, *map(str, export)])
        return [f"docker-archive:{archive}"]

    def _run(self, command: list[str]) -> None:
        # At its default level, compressing the packages takes longer than installing them.
        environment = {"APPTAINER_MKSQUASHFS_ARGS": "-comp gzip -Xcompression-level 1", **os.environ}
        if subprocess.run(command, cwd=self.root, env=environment, stdout=sys.stderr, check=False).returncode:
            raise UserError(
                f"image: `{shlex.join(command)}` failed; its output is above. If this machine may not build images, "
                "build one elsewhere and pass --config image=FILE.sif (see docs/cluster.md)."
            )


def _pip_mounts(work: Path) -> list[tuple[Path, Path]]:
    """Let the build use the host's package mirror, wheel folder and certificates, and leave no trace of them."""
    mounts, lines = [], []
    for name in _PIP_VARIABLES:
        if value := os.environ.get(name):
            if Path(value).exists():
                mounts.append((Path(value).resolve(), Path("/mnt", name.lower())))
                value = str(mounts[-1][1])
            lines.append(f"{name.removeprefix('PIP_').lower().replace('_', '-')} = {value}\n")
    if lines:
        (work / "pip.conf").write_text("[global]\n" + "".join(lines))
        mounts.append((work / "pip.conf", Path("/etc/pip.conf")))
    return mounts
