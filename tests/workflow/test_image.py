import re
import shutil
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from viewrl.core.errors import UserError
from viewrl.core.yaml_io import read_yaml
from viewrl.study.study import Study
from viewrl.workflow import container
from viewrl.workflow.container import Container
from viewrl.workflow.image import Recipe

from support import ROOT


def locked():
    pins = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    pins = [pin for pin in pins if pin.marker is None or pin.marker.evaluate()]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}


def test_the_lock_satisfies_the_project_and_is_what_is_installed():
    project, versions = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"], locked()
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in (Requirement(line) for line in group if not line.startswith("viewrl[")):
            version = versions[canonicalize_name(wanted.name)]
            assert version in wanted.specifier
            assert metadata.version(wanted.name).partition("+")[0] == version


def test_the_image_and_conda_install_the_lock_and_nothing_else():
    *conda, pip = read_yaml(ROOT / "environment.yml")["dependencies"]
    assert (conda, pip) == (["python=3.11", "pip"], {"pip": ["--requirement requirements.lock", "--editable ."]})
    recipe = Recipe("cuda")
    commands = "\n".join(text for word, text in recipe.instructions() if word == "RUN")
    assert f"--lock {dict(recipe.files())['requirements.lock']} --torch cuda" in commands
    assert "pip install" not in commands
    assert re.search(r":\d+\.\d+", recipe.instructions()[0][1])
    assert "nvidia-cudnn" in (ROOT / "requirements.lock").read_text()


def test_the_apptainer_definition_is_the_dockerfile(tmp_path):
    definition = Recipe("cpu").definition()
    assert definition.startswith("Bootstrap: docker\nFrom: docker.io/library/debian:")
    assert "10_nvidia.json /usr/share/glvnd/egl_vendor.d/10_nvidia.json" in definition
    assert "export NVIDIA_DRIVER_CAPABILITIES=compute,graphics" in definition
    assert "--torch cpu" in definition
    assert Recipe("cpu", str(tmp_path)).definition().startswith(f"Bootstrap: localimage\nFrom: {tmp_path}")


def test_a_new_lock_needs_a_new_image_and_new_code_does_not(checkout):
    before = Recipe("cpu", root=checkout).content()
    shutil.rmtree(checkout / "src")
    assert Recipe("cpu", root=checkout).content() == before
    (checkout / "requirements.lock").write_text("numpy==2.0\n")
    assert Recipe("cpu", root=checkout).content() != before


@pytest.mark.parametrize("gpu", [False, True])
def test_the_gpu_reaches_the_container_when_the_node_has_one(tmp_path, monkeypatch, gpu):
    monkeypatch.setattr(container, "_GPU_DEVICES", [tmp_path if gpu else tmp_path / "none"])
    made = Container(Study({"--config": {"results": str(tmp_path)}}), cuda=gpu)
    arguments = made.arguments("--cleanenv")
    assert ("--nv" in arguments.split(), "cuda" in made.image) == (gpu, gpu)
    assert made.arguments(arguments) == arguments


def test_a_named_image_is_never_built():
    Container(Study({"--config": {"image": "docker://example/viewrl:1"}}), cuda=False).prepare()
    with pytest.raises(UserError, match=r"--config: image: none\.sif does not exist"):
        Container(Study({"--config": {"image": "none.sif"}}), cuda=False).prepare()
