"""Generate each workflow's .ga file, from its short source in workflows/ beside this file.

Galaxy warns that a tool has changed unless a step has a value for every option, so the defaults are filled in here.
A step in a source has a `tool`, a `doc`, flat option values under `with`, connections under `from`, and labels for the
`outputs` and `figures` that it shows. All its other outputs are hidden. A step of Galaxy's own is given in full.
"""

import json
import re
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from gxformat2 import python_to_workflow

from galaxy_fnn import __version__
from wrappers.catalog import WRAPPERS
from wrappers.state import create_full_state, flatten_state
from wrappers.tool_xml import PACKAGE_DIRECTORY, ROOT, VERSION_SUFFIX, get_tool_form

CREATOR = "The galaxy-fnn contributors"
EXTRACT = {"tool_id": "__EXTRACT_DATASET__", "tool_version": "1.0.2"}
DIRECTIVES = {"image": "history_dataset_as_image", "table": "history_dataset_as_table", "link": "history_dataset_link"}


def read_workflow_sources() -> dict[str, dict[str, Any]]:
    return {
        path.stem: yaml.safe_load(path.read_text()) for path in sorted((PACKAGE_DIRECTORY / "workflows").glob("*.yml"))
    }


def generate_workflow_files() -> dict[Path, str]:
    files = {}
    for name, source in read_workflow_sources().items():
        entry = {
            "name": "main",
            "subclass": "Galaxy",
            "publish": True,
            "primaryDescriptorPath": f"/{name}.ga",
            "testParameterFiles": [f"/{name}-tests.yml"],
            "authors": [{"name": CREATOR}],
        }
        directory = ROOT / "workflows" / name
        files[directory / ".dockstore.yml"] = yaml.safe_dump({"version": 1.2, "workflows": [entry]}, sort_keys=False)
        files[directory / f"{name}.ga"] = (
            json.dumps(_create_workflow(name, source), indent=2, ensure_ascii=False) + "\n"
        )
    return files


def _create_workflow(name: str, source: dict[str, Any]) -> dict[str, Any]:
    steps: dict[str, Any] = {}
    outputs: dict[str, str] = {}
    for label, step in source["steps"].items():
        steps[label] = _create_tool_step(step) if "tool" in step else step
        outputs |= {title: f"{label}/{output}" for output, title in step.get("outputs", {}).items()}
        for figure, title in step.get("figures", {}).items():  # a report can show a dataset, but no part of a list
            steps[extractor := f"Pick: {title}"] = EXTRACT | {
                "doc": "Takes one figure from the list.",
                "in": {"input": f"{label}/figures"},
                "state": {"which": {"which_dataset": "by_identifier", "identifier": figure}},
                "out": {"output": {"rename": title}},
            }
            outputs[title] = f"{extractor}/output"
    workflow: dict[str, Any] = python_to_workflow(
        {key: source[key] for key in ("label", "doc", "tags", "inputs")}
        | {"class": "GalaxyWorkflow", "license": "MIT", "release": __version__, "steps": steps}
        | {"creator": [{"class": "Organization", "name": CREATOR}], "report": {"markdown": _create_report(source)}}
        | {"outputs": {label: {"outputSource": source_name} for label, source_name in outputs.items()}}
    )
    workflow["uuid"] = _create_stable_uuid(name)
    _arrange_steps(name, workflow["steps"])
    return workflow


def _create_tool_step(step: dict[str, Any]) -> dict[str, Any]:
    form = get_tool_form(step["tool"])
    values, links = step.get("with", {}) | ({"png": True} if "figures" in step else {}), step.get("from", {})
    if unknown := {*values, *links} - set(form.xpath(".//@name")):
        raise ValueError(f"{step['tool']} has no option {unknown}")
    titles, paths = step.get("outputs", {}), flatten_state(form, values | links)
    return {
        "doc": step["doc"],
        "tool_id": f"fnn_{step['tool']}",
        "tool_version": f"{__version__}+galaxy{VERSION_SUFFIX}",
        "state": create_full_state(form, values),
        "in": {path: source_name for path, source_name in paths.items() if path.rpartition("|")[2] in links},
        "out": {
            output.name: {"rename": titles[output.name]} if output.name in titles else {"hide": True}
            for output in WRAPPERS[step["tool"]].outputs
        },
    }


def _create_report(source: dict[str, Any]) -> str:
    """A line such as `image: Loss` shows the output with that label."""

    def format_directive(match: re.Match[str]) -> str:
        arguments = {"link": f', label="{match[2]}"', "table": ", compact=true, show_column_headers=false"}.get(
            match[1], ""
        )
        return f'```galaxy\n{DIRECTIVES[match[1]]}(output="{match[2]}"{arguments})\n```'

    return f"# {source['label']}\n\n" + re.sub(
        rf"(?m)^({'|'.join(DIRECTIVES)}): (.+)$", format_directive, source["report"]
    )


def _arrange_steps(name: str, steps: dict[str, Any]) -> None:
    """Position each step one column to the right of those that feed it."""
    columns: dict[int, int] = {}
    column_heights: Counter[int] = Counter()
    for step in steps.values():
        links = [
            link
            for connections in step["input_connections"].values()
            for link in (connections if isinstance(connections, list) else [connections])
        ]
        column = columns[step["id"]] = max((columns[link["id"]] + 1 for link in links), default=0)
        step["position"] = {"left": 320 * column, "top": column_heights[column]}
        step["uuid"] = _create_stable_uuid(f"{name}/{step['label']}")
        column_heights[column] += 130 + 42 * len(step.get("post_job_actions") or ()) + 40 * len(links)


def _create_stable_uuid(name: str) -> str:
    return str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_OID, f"galaxy-fnn/{name}").bytes, version=4))
