"""The Tool Shed tarball, and planemo's tests of it with requirements from conda-forge."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from local_galaxy.server import Galaxy, run_galaxy
from wrappers.tool_xml import ROOT

PLANEMO = Path(sys.executable).with_name("planemo")
CONDA_TIMEOUT_SECONDS = 3600


def unpack_tarball(directory: Path) -> Path:
    """Build it from a copy, since planemo writes it beside its source."""
    source = directory / "source"
    for name in ("tools", "scripts", "test-data"):
        shutil.copytree(ROOT / name, source / name, symlinks=True)
    shutil.copy(ROOT / ".shed.yml", source)
    subprocess.run([PLANEMO, "shed_build", source], check=True, cwd=directory, capture_output=True)
    shutil.unpack_archive(next(directory.rglob("*.tar.gz")), directory / "unpacked")
    shutil.rmtree(source)
    return directory / "unpacked"


def run_planemo_test(galaxy: Galaxy, path: Path, directory: Path) -> list[Any]:
    """Return the problems with a tool or workflow. planemo crashes if one call has both kinds."""
    directory.mkdir(exist_ok=True)
    server = ["--galaxy_url", galaxy.url, "--galaxy_admin_key", galaxy.admin_key, "--galaxy_user_key", galaxy.user_key]
    command = [PLANEMO, "test", "--engine", "external_galaxy", *server, "--no_shed_install", path]
    run = subprocess.run(list(map(str, command)), cwd=directory, capture_output=True, text=True, timeout=1500)
    if not (report := directory / "tool_test_output.json").exists():
        return [run.stderr[-3000:]]
    results = [test["data"] for test in json.loads(report.read_text())["tests"]]
    problems = [(r.get("output_problems"), r.get("execution_problem")) for r in results if r["status"] != "success"]
    return problems if problems or (results and not run.returncode) else [run.stdout[-3000:]]


def run_conda_tests(directory: Path, conda: Path) -> None:
    """`conda` is the prefix of a conda installation. Galaxy's resolver is the only way to the libraries."""
    tools = unpack_tarball(directory)
    resolver = {"type": "conda", "prefix": str(conda), "ensure_channels": "conda-forge", "auto_init": False}
    with run_galaxy(directory / "galaxy", tools=tools, overrides={"dependency_resolvers": [resolver]}) as galaxy:
        print("Galaxy is installing the requirements, which takes several minutes.", flush=True)
        api = galaxy.api
        api.timeout = CONDA_TIMEOUT_SECONDS
        resolved = api.tools.install_dependencies("fnn_train")
        if not resolved or {requirement["dependency_type"] for requirement in resolved} != {"conda"}:
            sys.exit(f"The requirements did not resolve through conda: {resolved}\n{galaxy.log.read_text()[-5000:]}")
        print("Resolved:", ", ".join(f"{package['name']} {package['version']}" for package in resolved), flush=True)
        paths = sorted(tools.glob("fnn_*.xml"))
        with ThreadPoolExecutor(4) as pool:
            problems = list(pool.map(lambda path: run_planemo_test(galaxy, path, directory / path.stem), paths))
    for path, tool_problems in zip(paths, problems, strict=True):
        print(path.name, tool_problems or "passed")
    sys.exit(any(problems))
