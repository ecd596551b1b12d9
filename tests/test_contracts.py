"""One test for each interface, run on every entry of its registry. A new entry needs only an example here."""

import io

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn import FNNEstimator, load_model
from galaxy_fnn.io.frames import convert_frame
from galaxy_fnn.io.readers import READERS, open_reader
from galaxy_fnn.io.readers.base import ReadRequest
from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import compute_point_estimates
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.layers import LAYERS
from galaxy_fnn.nn.network import build_network
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.layers import LAYER_LABELS
from galaxy_fnn.options.tables import TableOptions
from galaxy_fnn.options.tasks import TASK_DECLARATIONS
from galaxy_fnn.options.tools import TrainingOptions
from galaxy_fnn.preprocessing.features import FEATURE_TYPES
from galaxy_fnn.preprocessing.inference import infer_features
from galaxy_fnn.preprocessing.shape import InputShape
from galaxy_fnn.preprocessing.transformer import ColumnTransformer
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.inference import create_task
from galaxy_fnn.tasks.predictions import Predictions
from helpers import expect_error, make_classification_table, make_regression_table

TABLE = pd.DataFrame({"name": ["a b", "é", "c"], "count": [1, -20, 3], "size": [0.5, np.nan, 1e-7]})


def save_workbook(table):
    table.to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


def save_arff(table):
    declarations = "".join(f"@attribute '{name}' string\n" for name in table)
    return f"% a comment\n@relation example\n{declarations}@data\n" + table.to_csv(
        header=False, index=False, na_rep="?"
    )


FILE_EXAMPLES = {
    "arff": save_arff,
    "parquet": lambda table: table.to_parquet(),
    "excel": save_workbook,
    "delimited": lambda table: table.to_csv(index=False).encode(),
}
COLUMN_EXAMPLES = {
    "time": ["02:47", "14:30:10", "9:05 pm", None] * 5,
    "number": [0.5, None, -3, 8, 2.25, 7] * 3,
    "date": ["2020-01-31", None, "2021-06-01", "2022-03-05", "2020-02-01", "2023-12-24"] * 3,
    "boolean": ["yes", None, "no", "no", "yes", "no"] * 3,
    "category": ["red", None, "blue", "green", "red", "red"] * 3,
}
TASK_EXAMPLES = {
    "regression": make_regression_table(),
    "binary": make_classification_table(["p", "q", "p"]).assign(a=lambda t: t.a % 10),
    "multiclass": make_classification_table(["p", "q", "r"]),
    "multilabel": make_classification_table(["p", "q", "p,q"]),
}


@pytest.mark.parametrize("name", READERS)
def test_reader(fnn, name):
    content = FILE_EXAMPLES[name](TABLE)
    with open_reader(path := fnn.write_file(content), ReadRequest("table")) as reader:
        assert type(reader) is READERS[name]
        assert reader.format_name
    table = TableFile(path, "table", TableOptions(table=path)).read_table()
    assert table.names == list(TABLE)
    assert table.get_text("name").to_pylist() == TABLE.name.tolist()
    for column in ("count", "size"):
        np.testing.assert_array_equal(table.parse_numbers(column), TABLE[column])
    assert np.diff(table.line_numbers).tolist() == [1, 1]
    with expect_error("no_rows"):
        TableFile(fnn.write_file(FILE_EXAMPLES[name](TABLE[:0])), "table", TableOptions(table=path)).read_table()


@pytest.mark.parametrize("name", FEATURE_TYPES)
def test_feature_type(name):
    table = convert_frame({"x": COLUMN_EXAMPLES[name]}, "table")
    (feature,), _ = infer_features(table, TrainingOptions(table="unused"), [], np.zeros((len(table), 1)))
    assert type(feature.encoder) is FEATURE_TYPES[name]
    transformer = ColumnTransformer.fit([feature], np.arange(len(table)), "standard", table)
    x, (encoder,) = transformer.transform([feature.values]), transformer.encoders

    assert np.isfinite(x).all()
    assert len(np.unique(x, axis=0)) == len(set(COLUMN_EXAMPLES[name]))  # a missing value is distinct too
    assert len({item.name for item in transformer.describe_inputs()}) == x.shape[1]
    assert encoder.describe_usage()
    assert not any(mask.any() for mask in encoder.find_anomalies(feature.values).values())
    assert transformer.transform([encoder.get_reference_value()]).shape == (1, x.shape[1])
    grid = encoder.create_grid(feature.values)
    assert len(np.unique(transformer.transform([grid.values]), axis=0)) == len(grid.coordinates) > 1
    if (recovered := transformer.inverse_transform(x)) is not None:
        np.testing.assert_allclose(recovered[:, 0], feature.values, atol=1e-6)

    stored = ColumnTransformer.model_validate_json(transformer.model_dump_json())
    assert stored == transformer
    for index in range(6):  # a row is encoded alone as it is among the others
        np.testing.assert_array_equal(stored.transform(stored.read_values(table.take(np.array([index])))), x[[index]])


@pytest.mark.parametrize("name", TASKS)
def test_task(name, tmp_path):
    frame = TASK_EXAMPLES[name]
    table = convert_frame(frame, "table")
    task = create_task(table, ["y"], "auto", None)
    assert type(task) is TASKS[name]
    y, unseen = task.read_targets(table, ["y"])
    task = task.fit(y)
    assert (unseen, len(task.baseline), task.get_known_mask(y).all()) == ([], len(task.output_names), True)
    assert np.asarray(task.format_columns(y, "")["y"]).tolist() == frame.y.tolist()
    assert len(task.describe_outputs(0.5)) == len(task.output_names)
    assert [task.find_output(output) for output in task.output_names] == list(range(len(task.output_names)))

    estimates = task.to_dense(y).astype(float)
    perfect = compute_point_estimates(Predictions.from_estimates(task, estimates).add_targets(y))
    assert (perfect[task.error_metric], perfect[task.score_metric], task.compute_error(estimates, y)) == (0, 1, 0)
    assert {task.primary_metric, task.secondary_metric, task.error_metric, task.score_metric} <= METRICS.keys()
    assert create_view(task).format_targets(y[0])

    estimator = FNNEstimator(name, layers="16:tanh", epochs=60, learning_rate=0.03).fit(frame[["a", "b"]], frame.y)
    assert estimator.score(frame, frame.y) > 0.85
    estimator.save(tmp_path / "model.h5")
    assert load_model(tmp_path / "model.h5").metadata == estimator.metadata


@pytest.mark.parametrize("name", LAYERS)
def test_layer(name):
    if name == "features":
        layers = "features:4:2"
    elif name in ("dense", "flatten", "reshape"):
        layers = {"reshape": "reshape:4x9,flatten"}.get(name, name)
    else:
        layers = f"reshape:{'12x3' if '1d' in name else '6x3x2'},{name},flatten"
    architecture = Architecture(ModelConfig.validate_options({"layers": layers}), InputShape(36, 30), 2)
    network = build_network(architecture, seed=0)
    summaries = architecture.summarize_layers()
    assert {n: layer.shape for n, layer in summaries.items()} == {
        n: o.activations.shape[1:] for n, o in network.layers.items()
    }
    assert architecture.count_parameters() == network.model.count_params()
    assert [n for n, outputs in network.layers.items() if outputs.kernel_layer] == architecture.kernel_layer_names


def test_registries_match_the_options():
    assert list(LAYERS) == list(LAYER_LABELS)
    assert list(TASKS) == list(TASK_DECLARATIONS)
