"""These tests build real images from a local base image, which mmdebstrap makes, so they need no registry.

Set VIEWRL_TEST_IMAGE to a ready image to skip the build from the Dockerfile.
"""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pytest

from support import copy_project, snakemake


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True).strip()


@pytest.fixture(scope="session")
def scratch():
    """A folder outside both the checkout and the temporary folders, which Apptainer binds by itself."""
    folder = Path(tempfile.mkdtemp(prefix="viewrl-", dir="/srv"))
    storage = f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/graph"\nrunroot = "{folder}/run"\n'
    (folder / "storage.conf").write_text(storage)
    with pytest.MonkeyPatch.context() as patch:
        # Root inside a sandbox lacks capabilities that both tools want by default.
        patch.setenv("APPTAINER_USERNS", "1")
        patch.setenv("BUILDAH_ISOLATION", "chroot")
        patch.setenv("APPTAINER_MKSQUASHFS_ARGS", "-noI -noD -noF")  # compressing takes minutes
        patch.setenv("CONTAINERS_STORAGE_CONF", str(folder / "storage.conf"))
        yield folder
    subprocess.run(["umount", folder / "graph/overlay"], check=False, capture_output=True)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def base_folder(scratch):
    output("mmdebstrap", "--quiet", "--variant=apt", "--include=ca-certificates", "bookworm", scratch / "base")
    output("chown", "-R", "root:root", scratch / "base")  # a user namespace maps no other owner
    return scratch / "base"


@pytest.fixture(scope="session")
def clone(scratch):
    """A fresh copy of the project, in which the default image does not exist yet."""
    return copy_project(scratch / "clone")


@pytest.fixture(scope="session")
def in_clone(clone):
    """Run Snakemake there."""
    return partial(snakemake, cwd=clone)


@pytest.fixture(scope="session")
def image(request, scratch, clone, in_clone):
    """The CPU variant, built from the Dockerfile by the workflow itself."""
    if ready := os.environ.get("VIEWRL_TEST_IMAGE"):
        return Path(ready)
    container = output("buildah", "from", "scratch")
    output("buildah", "add", "--quiet", container, request.getfixturevalue("base_folder"), "/")
    output("buildah", "config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", container)
    output("buildah", "commit", "--quiet", "--rm", container, "localhost/base")
    config = ["image_builder=buildah", "image_variant=cpu", "base_image=localhost/base", f"results={scratch}/none"]
    in_clone("figures", "--cores", "all", "--use-singularity", "--config", *config)
    (built,) = clone.glob(".images/*.sif")
    return built.rename(scratch / "viewrl.sif")
