import subprocess
import sys
import sysconfig
import venv

import pytest

from viewrl.training.process import prepare_process

from support import ROOT, copy_project

prepare_process(threads=1)


@pytest.fixture
def experiment(tmp_path):
    """Write an experiment file and return its path."""

    def write(text, name="mine"):
        path = tmp_path / f"{name}.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project that a test may edit."""
    return copy_project(tmp_path / "checkout")


@pytest.fixture(scope="session")
def wheel_python(tmp_path_factory):
    """An environment with viewrl from its wheel, and with this environment's other packages."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], check=True, cwd=ROOT)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", *folder.glob("*.whl")]
    subprocess.run(install, check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    return python
