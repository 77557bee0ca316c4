import os
import subprocess
import sys
from itertools import permutations
from uuid import UUID

import pytest

from viewrl.core.errors import UserError
from viewrl.envs import egl_devices, gl
from viewrl.envs.egl_devices import EGLDevice

MINE, OTHER = UUID(int=1), UUID(int=2)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    chosen = ("MUJOCO_GL", "MUJOCO_EGL_DEVICE_ID", "PYOPENGL_PLATFORM")
    monkeypatch.setattr(os, "environ", {key: value for key, value in os.environ.items() if key not in chosen})


def test_without_a_gl_library_one_message_gives_the_install_line(monkeypatch):
    monkeypatch.setattr(gl, "_LIBRARIES", {"egl": "libNotThere.so"})
    with pytest.raises(UserError, match="apt-get install libegl1"):
        gl.choose_backend()


def test_a_users_backend_is_kept():
    os.environ["MUJOCO_GL"] = "osmesa"
    assert gl.choose_backend() == "osmesa"


def test_osmesa_takes_over_from_an_egl_without_drivers():
    if not gl._installed("osmesa"):
        pytest.skip("needs libosmesa6")
    code = (
        "import os, viewrl.training.selftest as s; s.describe_rendering('dmc', 'cpu'); print(os.environ['MUJOCO_GL'])"
    )
    broken = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "/none.json"}
    done = subprocess.run([sys.executable, "-c", code], env=broken, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("osmesa\n", "")


@pytest.mark.parametrize("mine", [EGLDevice(MINE, 1), EGLDevice(None, 0)], ids=["uuid", "older driver"])
def test_the_rendering_gpu_is_found_by_identity(monkeypatch, mine):
    for devices in permutations([mine, EGLDevice(OTHER, 0), EGLDevice(None, None)]):
        monkeypatch.setattr(egl_devices, "egl_devices", lambda devices=devices: devices)
        egl_devices.render_on(MINE, 0)
        assert devices[int(os.environ.pop("MUJOCO_EGL_DEVICE_ID"))] is mine


def test_another_jobs_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(egl_devices, "egl_devices", lambda: [EGLDevice(OTHER, 0)])
    with pytest.raises(UserError, match="another job's"):
        egl_devices.render_on(MINE, 0)


def test_the_real_device_list_is_mujocos():
    code = (
        "from viewrl.envs.egl_devices import egl_devices; count = len(egl_devices())\n"
        "from mujoco.egl import egl_ext; print(count, len(egl_ext.eglQueryDevicesEXT()))"
    )
    ours, theirs = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"MUJOCO_GL": "egl"}).split()
    assert ours == theirs != b"0"
