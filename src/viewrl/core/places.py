"""Where viewrl's code, and a study's Snakefile and configuration, lie."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IN_CHECKOUT = (PACKAGE.parents[1] / "Snakefile").exists() and PACKAGE.parent.name == "src"
TEMPLATE = PACKAGE.parents[1] if IN_CHECKOUT else PACKAGE / "template"

# What `viewrl init` copies. pyproject.toml puts the same into the wheel.
STUDY_FILES = (
    *("Snakefile", "config", "workflow", "profiles"),
    *("Dockerfile", ".dockerignore", "requirements.lock", "scripts/make_env.py"),
)

# The study is the working directory if that has a configuration; otherwise the one that came with viewrl.
STUDY = Path.cwd() if Path("config/suites").is_dir() and Path("config/config.yaml").is_file() else TEMPLATE
CONFIG = STUDY / "config"


def config_files(root: Path, kind: str) -> dict[str, Path]:
    """The YAML files of `config/KIND` by name: viewrl's own, and those under `root`, which win over them."""
    files = {path.stem: path for folder in (TEMPLATE / "config", root) for path in (folder / kind).glob("*.yaml")}
    return dict(sorted(files.items(), key=lambda item: item[1].name))
