"""Build a virtual environment from the lock file. The Makefile and the container image both use this."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CUDA_ONLY = ("nvidia-", "cuda-", "triton==")


def has_gpu() -> bool:
    """Whether NVIDIA's driver lists one."""
    program = shutil.which("nvidia-smi")
    return bool(program) and subprocess.run([str(program), "-L"], capture_output=True, check=False).returncode == 0


def pip_install(environment: Path, *arguments: str, optional: bool = False) -> bool:
    """The lock is complete, so pip resolves nothing."""
    command = [str(environment / "bin/python"), "-m", "pip", "install", "-qq", "--no-deps", *arguments]
    failed = subprocess.run(command, capture_output=optional, check=False).returncode
    if failed and not optional:
        sys.exit("make_env: pip failed; its message is above.")
    return not failed


def install_cpu_torch(environment: Path, pin: str) -> bool:
    """Look in pip's configured sources first, and then in PyTorch's own index."""
    sources: list[list[str]] = [[], ["--index-url", CPU_INDEX, "--retries", "1", "--timeout", "20"]]
    return any(pip_install(environment, f"{pin}+cpu", *source, optional=True) for source in sources)


def main() -> None:
    """Install everything in the lock, less the CUDA libraries if torch's CPU build will do."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--lock", type=Path, default=Path("requirements.lock"))
    parser.add_argument("--torch", choices=["auto", "cpu", "cuda"], default="auto")
    arguments = parser.parse_args()
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("make_env: Meta-World and viewrl need Python 3.11 to 3.13. Choose one: make PYTHON=python3.12")

    print(f"Installing {arguments.lock} into {arguments.environment}; this takes a few minutes.", flush=True)
    venv.create(arguments.environment, with_pip=True, symlinks=True)
    pins = [line for line in arguments.lock.read_text().splitlines() if line and not line.startswith("#")]
    if sys.platform == "linux" and (arguments.torch == "cpu" or (arguments.torch == "auto" and not has_gpu())):
        if install_cpu_torch(arguments.environment, next(pin for pin in pins if pin.startswith("torch=="))):
            pins = [pin for pin in pins if not pin.startswith(("torch==", *CUDA_ONLY))]
        else:
            print("No CPU build of torch is within reach; taking the CUDA build, of about 3 GB.", flush=True)
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        print(*pins, sep="\n", file=file, flush=True)
        pip_install(arguments.environment, "--requirement", file.name)


if __name__ == "__main__":
    main()
