"""Specs and models are data: whole, safe to open, and readable by every later version."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxy_fnn import cli
from galaxy_fnn.errors import UserError
from galaxy_fnn.nn.backend import keras
from galaxy_fnn.options.resolution import resolve_without_table
from galaxy_fnn.options.storage import FORMAT_VERSION, read_spec, write_spec
from galaxy_fnn.serialization.model_file import read_model
from helpers import FORMAT_1, TEST_DATA, assert_error, expect_error, make_regression_table

MODEL, SPEC = TEST_DATA / "patients.h5", TEST_DATA / "spec.json"
KERNEL = "layers/dense/vars/0"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.h5")), ids=lambda path: path.stem)
def test_a_format_1_model_predicts_as_it_did(fnn, path):
    rows = FORMAT_1 / ("rows.tsv" if path.stem in ("classes", "numbers") else "mixed_rows.tsv")
    expected = pd.read_csv(FORMAT_1 / f"{path.stem}_predictions.tsv", sep="\t")
    pd.testing.assert_frame_equal(
        fnn("predict", model=path, table=rows).read_table()[expected.columns], expected, atol=1e-5
    )


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*_spec.json")), ids=lambda path: path.stem)
def test_a_format_1_spec_opens_whole(path):
    stored = json.loads(path.read_text())
    del stored["format_version"]
    assert stored.items() <= read_spec(path).get_applicable_values().items()


def test_format_1_scores_rank_as_they_did(fnn):
    expected = pd.read_csv(FORMAT_1 / "ranking.tsv", sep="\t")
    for bounds in (["accuracy_low", "accuracy_high"], ["log_loss_low", "log_loss_high"]):
        expected.loc[expected[bounds].nunique(axis=1) == 1, bounds] = np.nan  # an interval of zero width is left empty
    pd.testing.assert_frame_equal(
        fnn("rank", scores=FORMAT_1 / "scores.json").read_table("ranking"), expected, check_exact=True
    )


@pytest.mark.parametrize("name", ["model.h5", "model.weights.h5"])
def test_plain_keras_loads_the_weights(fnn, tmp_path, name):
    table = make_regression_table()
    result = fnn.train(
        table, spec={"layers": "5:tanh,batch_norm,dropout:0.2,4:relu", "scaling": "none"}, test_table=table
    )
    hidden = [
        keras.layers.Dense(5, "tanh"),
        keras.layers.BatchNormalization(),
        keras.layers.Dropout(0.2),
        keras.layers.Dense(4, "relu"),
    ]
    plain = keras.Sequential([keras.Input((2,)), *hidden, keras.layers.Dense(1)])
    plain.load_weights(shutil.copy(result.model, tmp_path / name))
    assert plain(table[["a", "b"]].to_numpy()).numpy().ravel() == pytest.approx(
        result.read_table().predicted_y, abs=1e-5
    )


def create_virtual_dataset(file):
    layout = h5py.VirtualLayout((2,), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "data", (2,))
    file.create_virtual_dataset(KERNEL, layout)


@pytest.mark.parametrize(
    ("replace", "code"),
    [
        (lambda file: file.__setitem__(KERNEL, h5py.ExternalLink("other.h5", "data")), "hdf5_link"),
        (lambda file: file.__setitem__(KERNEL, h5py.SoftLink("/layers/dense_1/vars/0")), "hdf5_link"),
        (
            lambda file: file.create_dataset(KERNEL, (2,), "f4", external=[("other.bin", 0, 8)]),
            "hdf5_unsupported_storage",
        ),
        (create_virtual_dataset, "hdf5_unsupported_storage"),
        (lambda file: file.create_dataset(KERNEL, (10**6, 10**6), "f4"), "hdf5_implausible_size"),
        (lambda file: file.__setitem__(KERNEL, file["layers"]), "hdf5_too_many_objects"),
        (lambda file: file.create_dataset(KERNEL, (2, 2), "f4"), "weights_do_not_fit"),
    ],
)
def test_unsafe_storage_is_refused(fnn, tmp_path, replace, code):
    with h5py.File(model := shutil.copy(MODEL, tmp_path), "r+") as file:
        del file[KERNEL]
        replace(file)
    with expect_error(code):
        read_model(Path(model))


def edit_metadata(directory, change):
    with h5py.File(model := shutil.copy(MODEL, directory / "changed.h5"), "r+") as file:
        metadata = json.loads(file.pop("galaxy_fnn")[()])
        change(metadata)
        file["galaxy_fnn"] = np.bytes_(json.dumps(metadata))
    return model


@settings(max_examples=300)
@given(st.integers(0, MODEL.stat().st_size - 1), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_harmless(shared_fnn, position, flip):
    content = bytearray(MODEL.read_bytes())
    content[position] ^= flip
    try:
        model = read_model(shared_fnn.write_file(bytes(content)))
    except UserError:
        return
    original = read_model(MODEL)
    assert model.metadata == original.metadata
    np.testing.assert_equal(model.member_weights, original.member_weights)


def corrupt_value(tree, data):
    """Replace one value, somewhere in a JSON tree, with a random one."""
    index = data.draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    if tree[index] and isinstance(tree[index], dict | list) and data.draw(st.booleans()):
        corrupt_value(tree[index], data)
    else:
        tree[index] = data.draw(JSON_VALUES)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_spec_is_refused_or_survives_a_round_trip(shared_fnn, data):
    corrupt_value(fields := json.loads(SPEC.read_text()), data)
    try:
        spec = resolve_without_table(read_spec(shared_fnn.write_file(json.dumps(fields))))
    except UserError as error:
        assert "\n" not in str(error)
    else:
        write_spec(path := shared_fnn.write_file(""), spec)
        assert read_spec(path) == spec


@settings(max_examples=150)
@given(st.data())
def test_changed_metadata_is_refused(shared_fnn, data):
    try:
        model = read_model(edit_metadata(shared_fnn.directory, lambda metadata: corrupt_value(metadata, data)))
    except UserError:
        return
    assert model.metadata == read_model(MODEL).metadata  # the new value happened to equal the old


@pytest.mark.slow
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_job_leaves_no_output(fnn, tmp_path, signal_number):
    arguments = fnn.format_arguments(
        "train", table=make_regression_table(), target="y", spec=fnn.write_tiny_spec(epochs=10**6), out=tmp_path / "out"
    )
    with subprocess.Popen([sys.executable, "-m", "galaxy_fnn", *arguments], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal_number)
    assert process.returncode != 0
    assert not list(tmp_path.glob("out/[!.]*"))


@pytest.mark.slow
@pytest.mark.parametrize("max_bytes", [2_000, 30_000])  # too little for the model; enough for all but the report
def test_a_full_disk_leaves_no_output(fnn, tmp_path, max_bytes):
    arguments = fnn.format_arguments(
        "train", table=make_regression_table(), target="y", spec=fnn.write_tiny_spec(), out=tmp_path / "out"
    )
    process = subprocess.run(
        [sys.executable, "-m", "galaxy_fnn", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr) == (2, "Error: File too large. No output was written.\n")
    assert not (tmp_path / "out").exists()


def test_a_newer_format_is_refused_naming_both_versions(fnn, tmp_path):
    with expect_error("unsupported_format_version", version=7, supported=FORMAT_VERSION):
        read_model(edit_metadata(tmp_path, lambda metadata: metadata.update(format_version=7)))
    with expect_error("unsupported_format_version", version=7, supported=FORMAT_VERSION):
        read_spec(fnn.write_file('{"format_version": 7}'))


def test_wrong_files_are_refused(fnn, tmp_path):
    h5py.File(tmp_path / "foreign.h5", "w").close()
    for command, flags, code in [
        ("predict", {"model": tmp_path / "foreign.h5"}, "foreign_hdf5_file"),
        ("predict", {"model": make_regression_table()}, "corrupt_model"),
        ("predict", {"model": MODEL.read_bytes()[:-99]}, "corrupt_model"),
        ("predict", {"model": MODEL, "table": MODEL}, "unsupported_binary_file"),
        ("predict", {"model": tmp_path / "absent"}, "file_not_found"),
        ("train", {"spec": SPEC.read_bytes()[:99]}, "invalid_json"),
        ("train", {"spec": b"[" * 100_000}, "invalid_json"),
        ("train", {"spec": b"{}"}, "missing_format_version"),
    ]:
        assert_error(fnn.get_error(command, **{"table": make_regression_table()} | flags), code)


def test_an_output_never_replaces_an_input(tmp_path):
    table = shutil.copy(TEST_DATA / "X_test.tsv", tmp_path / "train.tsv")
    with expect_error("output_would_replace_input", name="train.tsv"):
        cli.execute_command(["split", "--table", str(table), "--out", str(tmp_path)])
    assert list(tmp_path.iterdir()) == [table]
    assert table.read_bytes() == (TEST_DATA / "X_test.tsv").read_bytes()
