"""Every tool and workflow, in a real Galaxy."""

import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from helpers import FORMAT_1, ROOT
from local_galaxy.client import (
    WORKFLOWS,
    get_car_inputs,
    import_workflow,
    run_tool,
    run_workflow,
    upload_files,
    wait_for_jobs,
)
from local_galaxy.package import run_planemo_test
from wrappers.catalog import WRAPPERS
from wrappers.state import flatten_state
from wrappers.tool_xml import get_tool_form

pytestmark = pytest.mark.galaxy
RUNNABLES = [*sorted(ROOT.glob("tools/fnn_*.xml")), *WORKFLOWS.values()]


@pytest.fixture(scope="module")
def planemo_runs(galaxy, request, tmp_path_factory):
    """planemo mostly waits, so the selected runs run in parallel."""
    items = [item for item in request.session.items if item.originalname == "test_planemo"]
    with ThreadPoolExecutor(4) as pool:
        yield {
            path: pool.submit(run_planemo_test, galaxy, path, tmp_path_factory.mktemp("planemo"))
            for path in (item.callspec.params["path"] for item in items)
        }


@pytest.mark.parametrize("path", RUNNABLES, ids=lambda path: path.name)
def test_planemo(planemo_runs, path):
    assert planemo_runs[path].result() == []


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_workflow_opens_without_upgrade_messages(galaxy, name):
    editor = f"{galaxy.url}/api/workflows/{import_workflow(galaxy, WORKFLOWS[name])}/download?style=editor"
    assert galaxy.api.make_get_request(editor).json()["upgrade_messages"] == {}


def run_car_workflow(galaxy, data, output_directory, workflow=WORKFLOWS["car-prices"]):
    outputs = run_workflow(galaxy, workflow, get_car_inputs(data), output_directory)
    return pd.read_csv(outputs["Metrics"], sep="\t", index_col=0).value["r2"]


def test_a_workflow_saved_by_the_first_release_runs_and_gives_its_outputs(galaxy, tmp_path):
    assert run_car_workflow(galaxy, ROOT / "test-data", tmp_path, FORMAT_1 / "car-prices.ga") > 0.8


def test_the_real_car_data_runs_through_the_workflow(reference_data, galaxy, tmp_path):
    assert run_car_workflow(galaxy, reference_data / "cars", tmp_path) > 0.83


def upload_to_new_history(galaxy, *paths):
    history = galaxy.api.histories.create_history(paths[0].name)["id"]
    return history, [{"src": "hda", "id": id} for id in upload_files(galaxy, history, paths)]


def download_table(galaxy, output):
    return pd.read_csv(io.BytesIO(galaxy.api.datasets.download_dataset(output["id"])), sep="\t", index_col=0)


def test_the_published_digit_network_gives_its_published_results(reference_data, galaxy):
    history, (weights, table) = upload_to_new_history(
        galaxy, *(reference_data / "digits" / n for n in ("weights.mat", "digits.tsv.gz"))
    )
    model = run_tool(galaxy, history, "import", {"weights": weights, "target": "digit"})["model"]
    metrics = download_table(
        galaxy, run_tool(galaxy, history, "evaluate", {"model": model, "table": table})["metrics"]
    ).value
    assert (metrics["accuracy"], metrics["loss"]) == (0.9752, pytest.approx(0.0287629, abs=1e-6))


def test_leukemia_trains_from_its_matrix_and_sample_sheet(reference_data, galaxy):
    names = "expression_train.tsv.gz", "samples.tsv", "expression_test.tsv.gz"
    history, (train, sheet, test) = upload_to_new_history(
        galaxy, *(reference_data / "leukemia" / name for name in names)
    )
    values = {"table": train, "transposed": True, "answers": "file", "labels": sheet, "test_table": test}
    rows = download_table(galaxy, run_tool(galaxy, history, "train", values)["predictions"])
    assert len(rows) == 34
    assert (rows.iloc[:, 0] == rows.iloc[:, -1]).sum() > 20  # always saying ALL gets 20


def test_every_tool_with_one_main_input_maps_over_a_collection(galaxy):
    names = "patients.csv", "patients.h5", "spec.json", "xor.mat"
    history, (table, model, spec, weights) = upload_to_new_history(
        galaxy, *(ROOT / "test-data" / name for name in names)
    )

    def map_over(dataset):
        description = {"collection_type": "list", "name": "List", "element_identifiers": [dataset | {"name": "one"}]}
        collection = galaxy.api.histories.create_dataset_collection(history, description)["id"]
        return {"batch": True, "values": [{"src": "hdca", "id": collection}]}

    training_values = {
        "table": map_over(table),
        "answers": "name",
        "target": "diagnosis",
        "spec": spec,
        "trials": 1,
        "folds": 2,
    }
    runs = dict.fromkeys(["split", "train", "compare", "tune"], training_values) | {
        "import": {"weights": map_over(weights)}
    }
    model_values = {"model": map_over(model), "table": table}
    runs |= dict.fromkeys(["predict", "evaluate", "explain", "trace", "export"], model_values)
    assert WRAPPERS.keys() - runs.keys() == {"build", "rank"}  # one has no input, and the other takes a whole list
    results = {
        tool: galaxy.api.tools.run_tool(history, f"fnn_{tool}", flatten_state(get_tool_form(tool), values))
        for tool, values in runs.items()
    }
    wait_for_jobs(galaxy, history)
    assert [tool for tool, run in results.items() if not run["implicit_collections"]] == []


def test_a_target_is_found_by_name_in_any_column_order(galaxy, tmp_path):
    table = pd.read_csv(ROOT / "test-data" / "patients.csv")
    table[table.columns[::-1]].to_csv(path := tmp_path / "reversed.csv", index=False)
    history, (dataset, spec) = upload_to_new_history(galaxy, path, ROOT / "test-data" / "spec.json")
    values = {
        "table": dataset,
        "answers": "pick",
        "target": "diagnosis",
        "spec": spec,
        "details": True,
        "missing": "harbour",
    }
    columns = download_table(galaxy, run_tool(galaxy, history, "train", values)["columns"])
    assert (columns.used_as["diagnosis"], columns.missing["hospital"]) == (
        "target",
        (table.hospital == "harbour").sum(),
    )


def test_columns_that_the_first_release_saved_as_positions_keep_their_meaning(galaxy, tmp_path):
    inputs = {"Table": ROOT / "test-data" / "patients.csv"}
    outputs = run_workflow(galaxy, FORMAT_1 / "picked-columns.ga", inputs, tmp_path)
    uses = pd.read_csv(outputs["Columns"], sep="\t", index_col=0).used_as
    names = pd.read_csv(inputs["Table"]).columns
    assert uses[names[[0, 2, 3, 6]]].tolist() == ["id", *["left out: ignored on request"] * 2, "target"]


def test_forms_offer_and_read_a_windows_csv(galaxy, tmp_path):
    (path := tmp_path / "windows.csv").write_bytes(("ward;cost\n" + "Médecine;1,5\nICU;2,5\n" * 10).encode("cp1252"))
    history, (table,) = upload_to_new_history(galaxy, path)
    form = galaxy.api.tools.build("fnn_split", history_id=history)
    (field,) = [field for field in form["inputs"] if field["name"] == "table"]
    assert [option["id"] for option in field["options"]["hda"]] == [table["id"]]
    parts = run_tool(galaxy, history, "split", {"table": table})
    assert set(download_table(galaxy, parts["train"]).index) == {"Médecine", "ICU"}
