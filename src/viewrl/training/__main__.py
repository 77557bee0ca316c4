"""Train the run that a folder's `spec.json` describes: `python -m viewrl.training OPTIONS_JSON FOLDER`."""

import sys
from pathlib import Path

from viewrl.core.errors import reported
from viewrl.runs.folder import RunFolder
from viewrl.runs.options import Options
from viewrl.training.runner import train

if __name__ == "__main__":
    with reported():
        folder = RunFolder(Path(sys.argv[2]))
        train(folder.read_spec(), folder, Options.model_validate_json(sys.argv[1]))
