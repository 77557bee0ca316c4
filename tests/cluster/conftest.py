"""These tests set up a machine as root, and then use viewrl on it as an unprivileged user.

They build real images from a local base image, which mmdebstrap makes, so they need no registry.
Set VIEWRL_TEST_IMAGE to a ready CPU image, as a sandbox folder, to skip the build from the Dockerfile.
Set VIEWRL_TEST_KEEP to keep the tests' folder under /srv.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from cluster.user import unprivileged


@pytest.fixture(scope="session")
def scratch():
    """A folder outside both the checkout and the temporary folders, which Apptainer binds by itself."""
    folder = Path(tempfile.mkdtemp(prefix="viewrl-", dir="/srv"))
    folder.chmod(0o755)
    yield folder
    if not os.environ.get("VIEWRL_TEST_KEEP"):
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def user(scratch):
    with unprivileged(scratch / "home") as made:
        yield made


@pytest.fixture
def folder(scratch, user):
    """An empty folder of the user's, outside the clone."""
    return user.own(Path(tempfile.mkdtemp(dir=scratch)))


@pytest.fixture(scope="session")
def base(scratch, user):
    """Debian 12 as a folder. Like a base image that the user pulled, it is the user's and has no device files."""
    options = ["--quiet", "--variant=apt", "--include=ca-certificates"]
    subprocess.run(["mmdebstrap", *options, "bookworm", scratch / "base"], check=True)
    shutil.rmtree(scratch / "base/dev")
    (scratch / "base/dev").mkdir()
    return user.own(scratch / "base")


@pytest.fixture(scope="session")
def build(request, scratch, user):
    """Let the workflow build a missing image, with the command that the manual gives for it."""

    def build(*config):
        (nothing := user.home / "nothing.yaml").write_text(
            "algorithms: [ppo]\ntasks: [probe/reach]\nseeds: [0]\noutputs: [curves]"
        )
        before = set(user.clone.glob(".images/viewrl-*"))
        config = [*config, f"experiments={nothing}", f"results={user.own(tempfile.mkdtemp(dir=scratch))}"]
        env = {"VIEWRL_BASE_IMAGE": request.getfixturevalue("base")}
        user.snakemake("figures", "--cores=1", "--use-singularity", "--config", *config, env=env)
        (built,) = {path for path in user.clone.glob(".images/viewrl-*") if path.suffix != ".lock"} - before
        return built

    return build


@pytest.fixture(scope="session")
def image(build):
    """The CPU variant. It is a sandbox, since some test machines let only root open /dev/fuse, which a SIF needs."""
    return Path(os.environ.get("VIEWRL_TEST_IMAGE") or build("image_format=sandbox"))
