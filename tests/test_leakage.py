"""Columns and rows that would make a score too optimistic are named or refused."""

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.datasets.column_checks import check_columns
from galaxy_fnn.options.tools import TrainOptions
from helpers import assert_error, expect_error, get_fields, make_classification_table, make_regression_table

SURVIVAL = make_regression_table().drop(columns="y").assign(time=np.arange(60) * 7.5, event=[0, 1, 1] * 20)
RNG = np.random.default_rng(0)


def check_table(fnn, table, **options):
    labels = {"labels": options.pop("labels")} if "labels" in options else {}
    dataset = fnn.read_dataset(table, **options, **labels)
    return check_columns(dataset, TrainOptions.validate_options({"table": "unused"} | options))


@pytest.mark.parametrize("tool", ["train", "compare", "tune"])
@pytest.mark.parametrize(("target", "column"), [("time", "event"), ("event", "time")])
def test_a_follow_up_time_and_its_event_do_not_predict_each_other(fnn, tool, target, column):
    assert_error(fnn.get_error(tool, table=SURVIVAL, target=target), "survival_leak", target=target, column=column)


def test_survival_columns_are_known_by_name_and_values(fnn):
    portal = SURVIVAL.assign(event=SURVIVAL.event.map({0: "0:LIVING", 1: "1:DECEASED"}))
    with expect_error("survival_leak", column="OS_MONTHS"):
        check_table(fnn, portal.rename(columns={"time": "OS_MONTHS", "event": "OS_STATUS"}), target=["OS_STATUS"])
    loans = SURVIVAL.assign(event=["good", "bad"] * 30).rename(columns={"event": "Status"})
    assert check_table(fnn, loans, target=["Status"]) == []
    assert check_table(fnn, SURVIVAL, target=["event"], numeric=["time"]) == []


def test_missingness_that_gives_the_target_away_is_a_leak(fnn):
    table = make_classification_table(["ill", "well"])
    table = table.assign(stage=np.where(table.y == "ill", RNG.random(60), np.nan), b=table.b.where(table.index % 5 > 0))
    assert get_fields(check_table(fnn, table), "leak_missingness") == {"columns": ["stage"]}


def test_a_site_in_the_sample_sheet_is_pointed_out(fnn):
    table = make_classification_table(["ill", "well"]).assign(id=[f"S{n}" for n in range(60)])
    sheet = table[["id", "y"]].assign(site=["north", "south"] * 28 + ["north"] * 4, sex=["m", "m", "f", "f"] * 15)
    assert get_fields(check_table(fnn, table.drop(columns="y"), labels=sheet), "leak_confounders") == {
        "columns": ["site"]
    }


@pytest.mark.parametrize("names", [np.arange(20) + 100, [f"tag {n}" for n in range(20)]])
def test_a_column_that_may_name_subjects_gets_a_question(fnn, names):
    table = make_regression_table().assign(cage=np.repeat(names, 3), y=np.repeat(RNG.permutation(20) < 10, 3))
    with expect_error("subject_or_feature", column="cage", count=20):
        check_table(fnn, table)
    assert check_table(fnn, table, group=["cage"]) == check_table(fnn, table, categorical=["cage"]) == []


def test_a_number_that_the_target_follows_gets_no_question(fnn):
    dose = np.repeat(np.arange(20), 3)
    for y in (dose > 9, dose**2 / 7):
        assert check_table(fnn, make_regression_table().assign(dose=dose, y=y)) == []


def test_a_model_recognizes_its_training_rows(fnn):
    table, new = make_regression_table(), make_regression_table(seed=1)
    model = fnn.train(table).model
    mixed = fnn("evaluate", model=model, table=pd.concat([table[:20], new]))
    assert mixed.get_fields("leak_training_rows")["fraction"] == 0.25
    assert "leak_training_rows" not in fnn("evaluate", model=model, table=new).codes
    for rows, split in ((table, "training"), (new, "validation")):
        continued = fnn("train", start_from=model, table=rows)
        assert set(continued.read_table("metrics").split) == {split}
        assert ("leak_validation_rows" in continued.codes) == (split == "training")


@pytest.mark.parametrize(("column_count", "decimals"), [(1, 2), (2, 1)])
def test_rounded_rows_that_are_equal_by_chance_are_neither_a_leak_nor_groups(fnn, column_count, decimals):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, column_count)).round(decimals)).add_prefix("x")
    table["y"] = np.where(table.x0 + rng.normal(size=800) > 1.5, "yes", "no")
    result = fnn.train(table[:500], test_table=table[500:])
    assert not [code for code in result.codes if code.startswith(("leak", "grouped"))]
    assert set(result.read_table("metrics").split) == {"test"}
