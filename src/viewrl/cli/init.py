"""Make a folder in which `snakemake` runs a study."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from viewrl.core.errors import UserError
from viewrl.core.places import STUDY_FILES, TEMPLATE


def configure(parser: ArgumentParser) -> None:
    """Add the arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="it may exist; nothing in it is overwritten")


def run(arguments: Namespace) -> int:
    """Copy the workflow and the configuration."""
    folder: Path = arguments.folder
    if taken := [name for name in STUDY_FILES if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} exists already. Choose another folder, or move it away.")
    try:
        for name in STUDY_FILES:
            (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (TEMPLATE / name).is_dir():
                shutil.copytree(TEMPLATE / name, target, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(TEMPLATE / name, target)
    except OSError as error:
        raise UserError(f"{folder}: cannot be written: {error.strerror or error}. Choose another folder.") from None
    print(f"In {folder}, choose experiments in config/config.yaml and run: snakemake --cores all")
    return 0
