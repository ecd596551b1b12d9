"""The commands from end to end, on inputs where tools of this kind are prone to fail."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn import cli
from galaxy_fnn.commands import COMMANDS
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.layers import LAYER_LABELS, LayerConfig
from galaxy_fnn.serialization.model_file import read_model
from helpers import assert_error, make_classification_table, make_regression_table

SPATIAL_LAYERS = list(LAYER_LABELS)[list(LAYER_LABELS).index("reshape") :]
CHOICES = [
    (option.name, value)
    for options in (ModelConfig, LayerConfig)
    for option in options.get_declarations().values()
    for value in option.form.choices or ()
    if value not in ("auto", "recommended")
    and (option.name, value) != ("network", "perceptron")
    and option.name != "effort"
]


@pytest.mark.slow
def test_every_tool_runs_on_twenty_rows_with_its_defaults(fnn):
    table = make_regression_table(20)
    spec = fnn.write_spec()
    model = fnn("train", table=table, target="y", spec=spec).model
    results = {
        "predict": fnn("predict", model=model, table=table).read_table(),
        "evaluate": fnn("evaluate", model=model, table=table).read_table(),
        "compare": fnn("compare", table=table, target="y").read_table(),
        "explain": fnn("explain", model=model, table=table).read_table("attributions"),
        "export": fnn("export", model=model, table=table).read_table("encoded"),
        "split": pd.concat(map(fnn("split", table=table).read_table, ("train", "test"))),
    }
    assert {name: len(rows) for name, rows in results.items()} == dict.fromkeys(
        COMMANDS.keys() - {"build", "train", "tune", "trace", "import", "rank"}, 20
    )
    assert "loss_after_step" in set(fnn("trace", model=model, table=table).read_table("trace").quantity)
    assert len(fnn("tune", table=table, target="y", trials=6).read_table("trials")) == 6


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), CHOICES)
def test_each_choice_runs_and_is_saved(fnn, name, value):
    layers = {"type": value, "activation": f"8:{value}", "initializer": f"8:relu:{value}"}
    if name == "padding" or value in SPATIAL_LAYERS:
        axes = 1 if "1d" in value else 2
        layer = f"conv2d:padding={value}" if name == "padding" else "reshape:36" if value == "reshape" else value
        layers[name] = f"36:relu,reshape:{('36x1', '6x6x1')[axes - 1]},{layer},flatten"
    table = make_regression_table(30).assign(y=lambda t: t.y.abs())
    if value in ("binary", "multilabel", "binary_crossentropy", "temperature", "step", "perceptron"):
        table = make_classification_table([0, 1], 30)
    elif value in ("multiclass", "softmax", "categorical_crossentropy"):
        table = make_classification_table(list("abc"), 30)
    result = fnn.train(table, spec={"layers": layers[name]} if name in layers else {name: value})
    saved = json.loads((result.directory / "trained_spec.json").read_text())
    assert value in [part.get(name) for part in (saved["layers"] if name in layers else [saved])]
    assert np.isfinite(result.read_table("history").val_loss).all()


def test_mae_and_mape_mean_what_they_say(fnn):
    result = fnn("evaluate", table=b"y\n100\n10\n", predictions=b"predicted\n110\n20\n")
    assert result.metrics[["mae", "mape"]].tolist() == [10, 0.55]


@pytest.mark.parametrize("labels", [["ALL", "AML", "CML"], ["1", "2", "5"]])
def test_labels_are_used_as_they_are(fnn, labels):
    table = make_classification_table(labels)
    result = fnn.train(table, spec={"epochs": 40, "learning_rate": 0.03}, task="multiclass", test_table=table)
    assert set(result.read_text().predicted_y) == set(labels)
    assert list(result.read_table().filter(like="p_")) == [f"p_{label}" for label in labels]


@pytest.mark.parametrize(("name", "flags"), [("id", {}), ("tube", {}), ("tube", {"id": "tube"})])
def test_ids_pass_through_and_are_never_features(fnn, name, flags):
    table = make_regression_table(10)
    table.insert(0, name, [f"{number:03}" for number in range(1, 11)])
    trained = fnn.train(table, **flags)
    assert [column.name for column in trained.metadata.transformer.encoders] == ["a", "b"]
    for command in ("predict", "evaluate"):
        assert fnn(command, model=trained.model, table=table).read_text()[name].tolist() == table[name].tolist()


def test_columns_are_matched_by_name(fnn):
    table = make_regression_table()
    model, row = fnn.train(table).model, table[:1]
    shapes = row, row[["a", "b"]], row[["b", "a"]], row[["a", "b"]].assign(c="x")
    assert len({fnn("predict", model=model, table=shape).read_text().predicted_y.item() for shape in shapes}) == 1
    assert_error(fnn.get_error("predict", model=model, table=row[["a"]].assign(d=1)), "missing_columns", columns=["b"])


def test_the_saved_model_is_that_of_the_best_epoch(fnn):
    table = make_regression_table(200)
    validation = table.assign(y=table.y * 0.3)  # training passes this slope early on, and moves beyond it
    spec = {"layers": "none", "epochs": 10, "patience": 50, "optimizer": "sgd"}
    result = fnn.train(table, spec=spec, validation_table=validation)
    history = result.read_table("history")
    assert len(history) == 10
    assert 0 < history.val_loss.idxmin() == history.kept.idxmax() < 9
    assert fnn("evaluate", model=result.model, table=validation).metrics["loss"] == pytest.approx(
        history.val_loss.min(), rel=1e-5
    )
    last = fnn.train(table, spec=spec | {"keep": "last"}, validation_table=validation).model
    assert fnn("evaluate", model=last, table=validation).metrics["loss"] == pytest.approx(
        history.val_loss.iloc[-1], rel=1e-5
    )


def test_history_ends_where_early_stopping_fired(fnn):
    history = fnn.train(make_regression_table(), spec={"epochs": 500, "patience": 3, "learning_rate": 0.1}).read_table(
        "history"
    )
    assert history.epoch.tolist() == list(range(1, history.val_loss.idxmin() + 1 + 3 + 1))


@pytest.mark.parametrize("spec", [{"optimizer": "sgd", "learning_rate": 1e3}, {"learning_rate": 1e5}])
def test_divergence_fails_the_job(fnn, spec):
    error = fnn.get_error(
        "train", table=make_regression_table(), target="y", spec=fnn.write_tiny_spec(epochs=10, **spec)
    )
    assert_error(error, "diverged", learning_rate=spec["learning_rate"])


def test_a_setting_of_zero_is_zero(fnn):
    result = fnn.train(make_regression_table(), spec={"optimizer": "adamw", "learning_rate": 0, "weight_decay": 0})
    assert result.read_table("history").val_loss.nunique() == 1
    assert result.metadata.config.weight_decay == 0


def test_a_model_works_under_any_file_name(fnn, tmp_path):
    result = fnn.train(make_regression_table(), test_table=make_regression_table(seed=1))
    stored = shutil.copy(result.model, tmp_path / "dataset_1000.dat")
    assert (
        fnn("predict", model=stored, table=make_regression_table(seed=1))
        .read_text()
        .predicted_y.equals(result.read_text().predicted_y)
    )


@pytest.mark.slow
def test_two_processes_give_identical_files(fnn, tmp_path):
    table = make_classification_table(list("pqr")).assign(color=list("rgbyk") * 12)
    arguments = fnn.format_arguments(
        "train",
        table=table,
        target="y",
        test_table=table,
        spec=fnn.write_tiny_spec(layers="8:relu,dropout:0.3", members=3),
    )
    for name in ("first", "second"):
        process = subprocess.run(
            [sys.executable, "-m", "galaxy_fnn", *arguments, "--out", tmp_path / name], capture_output=True
        )
        assert (process.returncode, process.stderr) == (0, b"")
    for name in ("predictions.tsv", "history.tsv"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
    first, second = (read_model(tmp_path / name / "model.h5") for name in ("first", "second"))  # HDF5 stores times
    assert first.metadata == second.metadata
    np.testing.assert_equal(first.member_weights, second.member_weights)
    assert not fnn.train(table, seed=1).read_table("history").equals(fnn.train(table, seed=2).read_table("history"))


def test_test_rows_do_not_affect_the_model(fnn):
    table = make_regression_table()
    assert fnn.train(table, test_table=table * 1e9).metadata == fnn.train(table).metadata


def test_an_error_is_one_line_on_standard_error_with_exit_code_2(tmp_path, capsys):
    assert cli.run(["build", "--epochs", "0", "--out", str(tmp_path / "out")]) == 2
    assert capsys.readouterr() == ("", 'Error: epochs is "0", but it should be greater than or equal to 1.\n')
    assert cli.run(["build", "--layers", "none", "--out", str(tmp_path / "out")]) == 0
    assert capsys.readouterr() == ("Adam at learning rate 0.001, 100 epochs, batches of 32\n", "")


def test_a_second_run_leaves_no_output_of_the_first(fnn):
    table, directory = make_regression_table(), fnn.directory / "results"
    flags = {"table": table, "target": "y", "spec": fnn.write_tiny_spec(), "out": directory}
    cli.execute_command(fnn.format_arguments("train", **flags, test_table=table, png=True))
    assert (directory / "validation_predictions.tsv").exists()
    (directory / "figures" / "own.png").write_bytes(b"a user's file")
    cli.execute_command(fnn.format_arguments("train", **flags))
    assert not (directory / "validation_predictions.tsv").exists()
    assert [path.name for path in (directory / "figures").iterdir()] == ["own.png"]


def test_a_decimal_comma_in_a_search_list_gets_a_question(fnn):
    error = fnn.get_error("tune", table=make_regression_table(), target="y", learning_rates="0,001")
    assert_error(error, "decimal_comma_in_list", number="0.001")


def test_a_fractional_memory_grant_is_a_number(fnn, monkeypatch):
    monkeypatch.setenv("GALAXY_MEMORY_MB", "700.2")
    assert_error(fnn.get_error("split", table=make_regression_table()), "insufficient_memory", granted_mb=700)
