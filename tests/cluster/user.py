"""An unprivileged account, as a cluster gives one: no root, no range in /etc/subuid, and no torch outside the image."""

import os
import pwd
import secrets
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

from support import copy_project

_LEFT_OUT = shutil.ignore_patterns("torch", "torch-*", "triton*", "nvidia*", "mujoco*", "pybullet*", "*viewrl*")


class User:
    def __init__(self, name, home):
        self.name, self.home, self.clone = name, home, home / "viewrl"
        self.env = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT_"))}
        self.env |= {"HOME": str(home), "USER": name, "LANG": "C.UTF-8"}
        self.env["PATH"] = f"{home}/venv/bin:/usr/local/bin:/usr/bin:/bin:{home}/tools/bin"

    def own(self, path):
        subprocess.run(["chown", "-R", f"{self.name}:", path], check=True)
        return path

    def command(self, *words, env=None):
        variables = [f"{name}={value}" for name, value in (self.env | (env or {})).items()]
        become = ["setpriv", f"--reuid={self.name}", f"--regid={self.name}", "--init-groups"]
        return [*become, "env", "-i", *variables, *map(str, words)]

    def run(self, *words, env=None, cwd=None, prefix=(), check=True):
        """Run a command in the user's clone; `.stdout` of the result holds both streams."""
        done = subprocess.run(
            [*prefix, *self.command(*words, env=env)],
            cwd=cwd or self.clone,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=4 * 3600,
            check=False,
        )
        assert not (check and done.returncode), done.stdout
        return done

    def snakemake(self, *arguments, **options):
        return self.run("python", "-m", "snakemake", *arguments, **options)

    def viewrl(self, *arguments, **options):
        return self.run("python", "-m", "viewrl", *arguments, **options)


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _install(user):
    """The tests' own Python and packages may lie where only root can read them, so the user gets links to them."""
    version = f"python3.{sys.version_info.minor}"
    python = shutil.which(version, path="/usr/bin") or Path(sys.executable).resolve()
    subprocess.run([python, "-m", "venv", "--without-pip", user.home / "venv"], check=True)
    user.own(copy_project(user.clone).parent)
    packages = user.home / f"venv/lib/{version}/site-packages"
    source = sysconfig.get_path("purelib")

    def left_out(folder, names):
        return _LEFT_OUT(folder, names) if folder == source else []

    shutil.copytree(source, packages, symlinks=True, ignore=left_out, copy_function=_link_or_copy, dirs_exist_ok=True)
    (packages / "viewrl.pth").write_text(str(user.clone / "src"))
    prefix = Path(shutil.which("apptainer")).resolve().parents[1]
    if (prefix / "conda-meta").exists():
        shutil.copytree(prefix, user.home / "tools", symlinks=True, copy_function=_link_or_copy)


@contextmanager
def unprivileged(home):
    name = f"viewrl{secrets.token_hex(3)}"
    subprocess.run(["useradd", "--system", "--user-group", f"--home-dir={home}", name], check=True)
    try:
        assert pwd.getpwnam(name).pw_uid != 0
        home.mkdir()
        _install(user := User(name, home))
        yield user
    finally:
        subprocess.run(["userdel", "--force", name], check=True)
