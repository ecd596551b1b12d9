"""Upload files and run workflows through Galaxy's API."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import requests
import yaml

from local_galaxy.server import Galaxy
from wrappers.state import flatten_state
from wrappers.tool_xml import ROOT, get_tool_form

WORKFLOWS = {path.stem: path for path in sorted(ROOT.glob("workflows/*/*.ga"))}
CAR_INPUTS = ("X_train", "y_train", "X_test", "y_test")
JOB_TIMEOUT_SECONDS = 900


def upload_files(galaxy: Galaxy, history: str, paths: Iterable[Path]) -> list[str]:
    """Return dataset ids. Galaxy detects the datatypes, as it does for a user."""
    paths = list(paths)
    elements = [{"src": "files", "name": path.name, "ext": "auto", "auto_decompress": True} for path in paths]
    response = requests.post(
        f"{galaxy.url}/api/tools/fetch",
        headers={"x-api-key": galaxy.user_key},
        data={"history_id": history, "targets": json.dumps([{"destination": {"type": "hdas"}, "elements": elements}])},
        files={f"files_{index}|file_data": path.read_bytes() for index, path in enumerate(paths)},
        timeout=300,
    )
    response.raise_for_status()
    wait_for_jobs(galaxy, history)
    return [dataset["id"] for dataset in response.json()["outputs"]]


def run_tool(galaxy: Galaxy, history: str, tool: str, values: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Run it with flat option `values`, and wait. Returns the outputs by name, as another tool takes them."""
    inputs = flatten_state(get_tool_form(tool), values)
    outputs = galaxy.api.tools.run_tool(history, f"fnn_{tool}", inputs)["outputs"]
    wait_for_jobs(galaxy, history)
    return {output["output_name"]: {"src": "hda", "id": output["id"]} for output in outputs}


def import_workflow(galaxy: Galaxy, path: Path) -> str:
    return str(galaxy.api.workflows.import_workflow_dict(json.loads(path.read_text()))["id"])


def read_example_inputs(name: str) -> dict[str, Any]:
    """Read the inputs of the workflow's planemo test."""
    directory = WORKFLOWS[name].parent
    job = yaml.safe_load((directory / f"{name}-tests.yml").read_text())[0]["job"]
    return {label: directory / value["path"] if isinstance(value, dict) else value for label, value in job.items()}


def get_car_inputs(directory: Path) -> dict[str, Path]:
    return {name: directory / f"{name}.tsv" for name in CAR_INPUTS}


def run_workflow(galaxy: Galaxy, path: Path, inputs: Mapping[str, Any], output_directory: Path) -> dict[str, Path]:
    """Upload the inputs that are paths, run the workflow, and save its outputs in `output_directory`, by label."""
    api = galaxy.api
    history = api.histories.create_history(path.stem)["id"]
    files = {label: value for label, value in inputs.items() if isinstance(value, Path)}
    datasets = zip(files, upload_files(galaxy, history, files.values()), strict=True)
    values = {**inputs, **{label: {"src": "hda", "id": dataset} for label, dataset in datasets}}
    workflow = import_workflow(galaxy, path)
    invocation = api.workflows.invoke_workflow(workflow, values, history_id=history, inputs_by="name")["id"]

    def is_scheduled() -> bool:
        _are_jobs_finished(galaxy, history)  # later steps would wait for a failed job in vain
        return api.invocations.show_invocation(invocation)["state"] not in ("new", "ready")

    _wait_until(galaxy, is_scheduled)
    wait_for_jobs(galaxy, history)
    output_directory.mkdir(parents=True, exist_ok=True)
    outputs = {}
    for label, output in api.invocations.show_invocation(invocation)["outputs"].items():
        extension = api.datasets.show_dataset(output["id"])["extension"].replace("tabular", "tsv")
        outputs[label] = output_directory / f"{label.lower().replace(' ', '_')}.{extension}"
        api.datasets.download_dataset(output["id"], str(outputs[label]), use_default_filename=False)
    return outputs


def wait_for_jobs(galaxy: Galaxy, history: str) -> None:
    _wait_until(galaxy, lambda: _are_jobs_finished(galaxy, history))


def _are_jobs_finished(galaxy: Galaxy, history: str) -> bool:
    jobs = galaxy.api.jobs.get_jobs(history_id=history)
    for job in jobs:
        if job["state"] == "error":
            details = galaxy.api.jobs.show_job(job["id"], full_details=True)
            raise RuntimeError(f"{job['tool_id']} failed: {details['stderr']} See {galaxy.log}")
    return all(job["state"] == "ok" for job in jobs)


def _wait_until(galaxy: Galaxy, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + JOB_TIMEOUT_SECONDS
    while not is_done():
        galaxy.require_running()
        if time.monotonic() > deadline:
            raise RuntimeError(f"Galaxy did not finish within {JOB_TIMEOUT_SECONDS} s. See {galaxy.log}")
        time.sleep(0.5)
