"""What the Makefile does with a Galaxy. Its targets describe the actions."""

import argparse
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

from local_galaxy.client import CAR_INPUTS, WORKFLOWS, get_car_inputs, import_workflow, run_workflow, upload_files
from local_galaxy.cluster import run_cluster_tests
from local_galaxy.package import run_conda_tests
from local_galaxy.screenshots import make_screenshots
from local_galaxy.server import run_galaxy
from wrappers.tool_xml import ROOT

EXAMPLES = [*(f"{name}.tsv" for name in CAR_INPUTS), "patients.csv", "expression.tsv", "sample_sheet.tsv"]
EXAMPLE_HISTORY = "Example data (synthetic)"


def run_demo(data: Path, output_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as directory, run_galaxy(Path(directory)) as galaxy:
        print(f"Running the car workflow on {data}", flush=True)
        outputs = run_workflow(galaxy, WORKFLOWS["car-prices"], get_car_inputs(data), output_directory)
    scores = pd.read_csv(outputs["Metrics"], sep="\t", index_col="metric")
    print(f"\n{scores.to_string(float_format='{:.4f}'.format, na_rep='')}\n\nOutputs are in {output_directory}/")


def serve_galaxy(port: int) -> None:
    with run_galaxy(ROOT / ".galaxy" / "server", port) as galaxy:
        if not galaxy.api.histories.get_histories(name=EXAMPLE_HISTORY):
            for workflow in WORKFLOWS.values():
                import_workflow(galaxy, workflow)
            lessons = {path.name: path for path in ROOT.glob("workflows/lesson-*/test-data/*")}
            upload_files(galaxy, galaxy.api.histories.create_history("Lessons")["id"], lessons.values())
            history = galaxy.api.histories.create_history(EXAMPLE_HISTORY)["id"]
            upload_files(galaxy, history, (ROOT / "test-data" / name for name in EXAMPLES))
        print(f"Galaxy is ready at {galaxy.url} (Ctrl-C stops it).", flush=True)
        while True:
            galaxy.require_running()
            time.sleep(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["demo", "serve", "cluster", "conda", "pictures"])
    parser.add_argument("--data", type=Path, default=ROOT / "test-data")
    parser.add_argument("--out", type=Path, default=Path("demo-output"))
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--conda", type=Path, help="the prefix of a conda installation")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if arguments.action == "demo":
        run_demo(arguments.data, arguments.out)
    elif arguments.action == "serve":
        with suppress(KeyboardInterrupt):
            serve_galaxy(arguments.port)
    else:
        work_directory = ROOT / ".galaxy" / f"{arguments.action}-run"  # its logs stay until the next run
        shutil.rmtree(work_directory, ignore_errors=True)
        work_directory.mkdir(0o700)
        if arguments.action == "conda":
            run_conda_tests(work_directory, arguments.conda.resolve())
        else:
            {"cluster": run_cluster_tests, "pictures": make_screenshots}[arguments.action](work_directory)
