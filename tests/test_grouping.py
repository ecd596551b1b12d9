"""Rows that belong together stay on one side of every split, without being asked."""

import numpy as np
import pandas as pd
import pytest

from helpers import assert_error, get_fields, make_classification_table, make_regression_table, make_truth_table

VISITS = make_classification_table(["p", "p", "p", "q", "q", "q"]).assign(
    sample=[f"S{number}" for number in range(60)], patient=[f"P{number // 3}" for number in range(60)]
)
COPIES = pd.concat([make_regression_table(30)] * 3, ignore_index=True)


@pytest.mark.parametrize(
    "files",
    [
        {"table": VISITS},
        {"table": VISITS.drop(columns="sample")},
        {"table": VISITS[["sample", "a", "b"]], "labels": VISITS[["sample", "patient", "y"]][::-1]},
    ],
)
def test_a_repeating_subject_is_the_group_and_not_a_feature(fnn, files):
    dataset = fnn.read_dataset(**files)
    assert get_fields(dataset.diagnostics, "grouped_by_subject") == {"column": "patient", "count": 20}
    assert pd.factorize(dataset.constraints.groups)[0].tolist() == (np.arange(60) // 3).tolist()
    assert [feature.name for feature in dataset.features] == ["a", "b"]


@pytest.mark.parametrize(("table", "key"), [(VISITS, "patient"), (COPIES.assign(id=np.arange(90) + 100), "a")])
def test_split_and_compare_keep_them_together(fnn, table, key):
    parts = fnn("split", table=table, target="y")
    assert not set(parts.read_table("train")[key]) & set(parts.read_table("test")[key])
    folds = fnn("compare", table=table, target="y", spec=fnn.write_tiny_spec(), folds=3, baselines=False).read_table()
    id_column = folds.columns[0]
    assert folds.merge(table, on=id_column).groupby(key).fold.nunique().max() == 1


@pytest.mark.parametrize(
    "table",
    [
        make_regression_table(),
        pd.concat([make_truth_table(0, 1, 1, 0)] * 15),
        VISITS.assign(patient=["yes", "no"] * 30),
    ],
)
def test_independent_rows_are_not_grouped(fnn, table):
    assert fnn.read_dataset(table).constraints.groups is None


@pytest.mark.parametrize("options", [{}, {"group": "patient"}])
def test_subjects_that_were_trained_on_are_not_scored(fnn, options):
    trained = fnn.train(VISITS[:31], test_table=VISITS[31:], **options)
    assert trained.get_fields("dropped_shared_groups")["count"] == 2
    expected = fnn.train(VISITS[:31], test_table=VISITS[33:], **options).metrics
    pd.testing.assert_series_equal(trained.metrics, expected, atol=1e-5)
    error = fnn.get_error("train", table=VISITS[VISITS.index % 3 > 0], target="y", test_table=VISITS[::3], **options)
    assert_error(error, "all_groups_shared", column="patient")


def test_repeats_in_time_order_are_refused(fnn):
    error = fnn.get_error("compare", table=VISITS.assign(day=np.arange(60)), target="y", time="day", repeats=2)
    assert_error(error, "repeats_in_time_order")
