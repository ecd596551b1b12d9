"""The Python package, installed away from the checkout. Its dependencies are this environment's."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from galaxy_fnn.flags import EXAMPLE
from helpers import ROOT, TEST_DATA

UV = ROOT / ".venv-uv" / "bin" / "uv"


def build_wheel(source):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--python", sys.executable], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def create_git_url(source):
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Package"]):
        subprocess.run([*git, *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [build_wheel, create_git_url])
def test_the_car_example_of_the_help_runs_from_an_empty_directory(package, tmp_path):
    source, installed, empty = (tmp_path / name for name in ("source", "installed", "empty"))
    shutil.copytree(ROOT / "scripts", source / "scripts", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = [UV, "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", installed]
    subprocess.run([*install, package(source)], check=True)
    empty.mkdir()
    arguments = {
        "cwd": empty,
        "env": os.environ | {"PYTHONPATH": str(installed)},
        "check": True,
        "capture_output": True,
    }
    origin = subprocess.run([sys.executable, "-c", "import galaxy_fnn; print(galaxy_fnn.__file__)"], **arguments).stdout
    assert origin.decode().startswith(str(installed))
    for line in EXAMPLE.splitlines()[1:4]:
        program, *flags = line.split()
        subprocess.run(
            [installed / "bin" / program, *(TEST_DATA / w if ".tsv" in w else w for w in flags)], **arguments
        )
    assert pd.read_csv(empty / "scored/metrics.tsv", sep="\t", index_col=0).value["r2"] > 0.8
