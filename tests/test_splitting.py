import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxy_fnn.splitting import SplitConstraints, make_folds
from helpers import TEST_DATA, assert_error

PATIENTS = TEST_DATA / "patients.csv"


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=2, max_size=80),
    st.integers(1, 7),
    st.floats(0.05, 0.9),
    st.sampled_from(["rows", "groups", "times"]),
)
def test_folds_partition_the_rows_and_obey_the_constraints(rows, count, fraction, kind):
    strata, labels = np.array([*rows, (0, 13)]).T
    folds = make_folds(SplitConstraints(strata, **{} if kind == "rows" else {kind: labels}), count, fraction, seed=0)
    assert len(folds) == count
    for fold in folds:
        assert len(fold.train_indices) and len(fold.validation_indices)
        assert sorted([*fold.train_indices, *fold.validation_indices]) == list(range(len(strata)))
        assert kind != "groups" or not set(labels[fold.train_indices]) & set(labels[fold.validation_indices])
        assert kind != "times" or labels[fold.train_indices].max() < labels[fold.validation_indices].min()


def test_five_folds_hold_each_row_once_with_equal_class_proportions():
    strata = np.repeat([0, 1], [80, 20])
    folds = make_folds(SplitConstraints(strata), 5, 0.2, seed=0)
    assert sorted(np.concatenate([fold.validation_indices for fold in folds])) == list(range(100))
    assert [strata[fold.validation_indices].sum() for fold in folds] == [4] * 5


@pytest.mark.parametrize("fraction", [0.05, 0.1, 0.2])
def test_sorted_classes_all_reach_validation(fraction):
    classes = np.repeat([0, 1, 2], 10)
    for seed in range(20):
        assert set(classes[make_folds(SplitConstraints(classes), 1, fraction, seed)[0].validation_indices]) == {0, 1, 2}


def test_split_keeps_cell_text_and_labels(fnn):
    lines = [f"{n:03};{n},50; x{n} ;1e{n % 3}" for n in range(40)]
    labels = pd.DataFrame({"id": [f"{n:03}" for n in range(40)], "y": ["p", "p", "p", "q"] * 10})
    result = fnn("split", table="\n".join(["id;dose;note;size", *lines]).encode(), labels=labels[::-1], test_share=0.2)
    written = [
        line for part in ("train", "test") for line in (result.directory / f"{part}.tsv").read_text().splitlines()[1:]
    ]
    assert sorted(written) == [line.replace(";", "\t") for line in lines]
    assert result.read_text("test_labels").id.equals(result.read_text("test").id)
    assert result.read_text("test_labels").y.value_counts().to_dict() == {"p": 6, "q": 2}


def test_split_by_group_and_by_time(fnn):
    grouped, timed = (fnn("split", table=PATIENTS, group="hospital"), fnn("split", table=PATIENTS, time="visit"))
    assert not set(grouped.read_table("train").hospital) & set(grouped.read_table("test").hospital)
    assert timed.read_table("train").visit.max() < timed.read_table("test").visit.min()
    assert len(timed.read_table("test")) == pytest.approx(40, abs=2)
    assert_error(fnn.get_error("split", table=PATIENTS, group="hospital", time="visit"), "exclusive_options")


def test_split_keeps_samples_in_columns(fnn):
    result = fnn("split", table=TEST_DATA / "expression.tsv", transposed=True, labels=TEST_DATA / "sample_sheet.tsv")
    original, test = pd.read_csv(TEST_DATA / "expression.tsv", sep="\t", dtype=str), result.read_text("test")
    assert test.equals(original[["gene", *result.read_text("test_labels")["sample"]]])
    assert test.shape == (40, 10)
