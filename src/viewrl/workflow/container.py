"""Which image the jobs run in, and what of the host they see."""

import hashlib
import os
import re
import shlex
from pathlib import Path

from viewrl.core.errors import UserError
from viewrl.core.places import IN_CHECKOUT, PACKAGE
from viewrl.core.plugins import PLUGIN_SLOTS
from viewrl.study.study import Study
from viewrl.workflow.image import Recipe

PYTHON = "/opt/venv/bin/python"
_GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # Linux, and Windows' subsystem


class Container:
    """The image is named after its recipe, so a changed lock builds a new one. No job has it as an input."""

    def __init__(self, study: Study, *, cuda: bool) -> None:
        self.study, config = study, study.config
        variant = config.image_variant if config.image_variant != "auto" else "cuda" if cuda else "cpu"
        self.recipe = Recipe(variant, config.base_image or os.environ.get("VIEWRL_BASE_IMAGE"))
        # An installed viewrl is reached through a link, since the packages beside it must stay out.
        self.code = PACKAGE.parent if IN_CHECKOUT else Path(".images/code").absolute()
        digest = hashlib.sha256(self.recipe.content()).hexdigest()[:10]
        self.image = os.path.expanduser(config.image or f".images/viewrl-{variant}-{digest}.sif")  # noqa: PTH111
        if not re.fullmatch(r"[\w@%+=:,./-]+", self.image):
            raise UserError(f"{study.where('image')}: Snakemake cannot quote this path. Link to it by a plain name.")

    def prepare(self) -> None:
        """Build the default image if it is missing. Snakemake pulls a URI by itself."""
        if not IN_CHECKOUT:
            self.code.mkdir(parents=True, exist_ok=True)
            if (link := self.code / "viewrl").resolve() != PACKAGE.resolve():
                link.unlink(missing_ok=True)
                link.symlink_to(PACKAGE.resolve())
        if "://" in self.image or Path(self.image).exists():
            return
        if self.study.config.image:
            raise UserError(f"{self.study.where('image')}: {self.image} does not exist. Leave it out to build one.")
        self.recipe.build(Path(self.image), self.study.config.image_builder)

    def arguments(self, given: str) -> str:
        """Add to the user's arguments for `apptainer exec`. A cluster job does this again on its own node."""
        words = shlex.split(given)
        if "--nv" not in words and any(device.exists() for device in _GPU_DEVICES):
            words.append("--nv")
        files = [f for e in self.study.experiments.values() for f in (e.path, *e.external_files)]
        plugins = (getattr(run.settings.plugin, kind) for run in self.study.runs.values() for kind in PLUGIN_SLOTS)
        files += [Path(plugin.path) for plugin in plugins if plugin]  # analysis jobs read them again
        for folder in dict.fromkeys([self.study.results, self.study.catalog.root, PACKAGE, *(f.parent for f in files)]):
            # Both ends of a symbolic link, as `results -> /scratch/...` is how people use a cluster.
            for path in (folder.resolve(), Path(os.path.normpath(folder.absolute()))):
                fields = ("type=bind", f"source={path}", f"destination={path}")
                mount = ",".join('"{}"'.format(field.replace('"', '""')) for field in fields)
                if not path.is_relative_to(Path.cwd()) and mount not in words:
                    words += ["--mount", mount]
        return shlex.join(words)
