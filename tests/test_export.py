"""An exported model, in a Python that cannot import this package."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from helpers import TEST_DATA, load_digits_table, make_classification_table, make_regression_table

PLAIN_KERAS = """
import sys
sys.modules["galaxy_fnn"] = None
import keras, numpy
for directory in sys.argv[1:]:
    x = numpy.loadtxt(f"{directory}/encoded.tsv", delimiter="\\t", skiprows=1)
    model = keras.saving.load_model(f"{directory}/model.keras")
    has_offset = x.max() > 1e8  # predict() would first round the inputs to float32
    numpy.save(f"{directory}/outputs.npy", model(x) if has_offset else model.predict(x, verbose=0))
"""


def make_mixed_table():
    """Large offsets, missing values, an embedded category and a column without variance."""
    table = make_regression_table(300)
    table["b"] = table.b.where(table.index % 9 > 0)
    return table.assign(a=table.a + 1e9, y=table.y + 1e8, town=[f"t{n % 70}" for n in range(300)], flat=1)


@pytest.mark.slow
def test_exports_predict_as_the_predict_command_does(fnn):
    convolution = {"layers": "reshape:8x8,conv2d:4,batch_norm,average_pool2d,flatten", "output_activation": "sigmoid"}
    cases = [
        (make_mixed_table(), {"target": "y", "spec": fnn.write_tiny_spec(layers="8:relu,dropout:0.2,4:tanh")}),
        (make_mixed_table(), {"target": "y", "effort": "fast"}),
        (
            TEST_DATA / "patients.csv",
            {"target": "diagnosis", "spec": fnn.write_file('{"format_version": 2, "epochs": 5}')},
        ),
        (load_digits_table()[:200], {"target": "y", "task": "multiclass", "effort": "fast"}),
        (load_digits_table()[:200], {"target": "y", "task": "multiclass", "spec": fnn.write_tiny_spec(**convolution)}),
        (make_classification_table(list("pqr")), {"target": "y", "spec": fnn.write_spec(network="perceptron")}),
    ]
    results = []
    for table, flags in cases:
        model = fnn("train", table=table, **flags).model
        if isinstance(table, pd.DataFrame) and "flat" in table:
            table = table.assign(flat=7, b=table.b * 100)  # beyond the training range
        results.append((fnn("export", model=model, table=table), fnn("predict", model=model, table=table).read_table()))
    subprocess.run([sys.executable, "-c", PLAIN_KERAS, *(export.directory for export, _ in results)], check=True)
    for export, predictions in results:
        actual = predictions[export.read_table("description").query("side == 'output'").name].to_numpy()
        assert np.abs(np.load(export.directory / "outputs.npy") - actual).max() < 1e-4 * actual.std(axis=0).min()


def test_the_description_is_enough_to_encode_a_table(fnn):
    table = make_mixed_table().assign(color=["red", "Blue"] * 150)
    export = fnn("export", model=fnn.train(table).model, table=table)
    inputs, encoded = (
        export.read_text("description").query("side == 'input'").set_index("name"),
        export.read_table("encoded"),
    )
    assert list(inputs.index) == list(encoded)
    assert encoded.a.tolist() == pytest.approx(table.a.tolist(), abs=1e-6)
    assert encoded.b.tolist() == table.b.fillna(float(inputs.content["b"].split()[2])).tolist()
    assert encoded["b missing"].tolist() == table.b.isna().tolist()
    assert encoded["color=blue"].tolist() == (table.color == "Blue").tolist()
    assert encoded.town.tolist() == table.town.map(json.loads(inputs.indices["town"])).fillna(0).tolist()
