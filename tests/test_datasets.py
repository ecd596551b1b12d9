"""How columns are used, how labels are joined, and which diagnostics say so."""

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.datasets.leakage import check_target_copies
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.input_check import InputCheck
from galaxy_fnn.preprocessing.scaling import fit_scale
from galaxy_fnn.splitting import SplitConstraints, make_folds
from galaxy_fnn.training.inputs import prepare_inputs
from helpers import expect_error, get_fields, load_digits_table, make_classification_table, make_regression_table


def get_types(dataset):
    return {feature.name: feature.encoder.label for feature in dataset.features}


def add_ids(table):
    return table.assign(sample=[f"S{number}" for number in range(len(table))])


def prepare_table(fnn, table, spec=None, **options):
    return prepare_inputs(
        fnn.read_dataset(table, **options), ModelConfig.validate_options({"layers": []} | (spec or {})), 0
    )


def test_ids_counters_and_free_text_are_dropped_and_named(fnn):
    extra = {
        "n": np.arange(1, 61),
        "remark": [f"seen on ward {n} today" for n in range(60)],
        "lab_id": np.arange(60) * 77 + 1000,
    }
    dataset = fnn.read_dataset(add_ids(make_regression_table()).assign(**extra))
    assert list(get_types(dataset)) == ["a", "b"]
    assert get_fields(dataset.diagnostics, "id_column") == {"column": "sample"}
    assert get_fields(dataset.diagnostics, "dropped_row_counters") == {"columns": ["n"]}
    assert get_fields(dataset.diagnostics, "dropped_ids_or_text") == {"columns": ["remark", "lab_id"]}


@pytest.mark.parametrize("spelling", ["${:,}.00", "{}%", "({})"])
def test_a_first_column_of_formatted_amounts_is_not_an_id(fnn, spelling):
    table = make_regression_table()
    table.insert(0, "amount", [spelling.format(1000 + 37 * row) for row in range(60)])
    assert get_types(fnn.read_dataset(table))["amount"] == "numbers"


def test_types_can_be_overridden_and_columns_ignored(fnn):
    table = make_regression_table().assign(
        zone=[1, 2, 3] * 20, level=["lost", *range(100, 159)], day=20240101 + np.arange(60) % 28
    )
    dataset = fnn.read_dataset(table, categorical=["zone"], numeric=["LEVEL"], dates=["6"], ignore=["1-2"])
    assert get_types(dataset) == {"zone": "categories", "level": "numbers", "day": "dates"}
    assert np.isnan(dataset.features[1].values[0])
    assert get_fields(dataset.diagnostics, "coerced_to_missing") == {"columns": ["level"]}


def test_chromosomes_are_categories(fnn):
    dataset = fnn.read_dataset(make_regression_table().assign(chromosome=["1", "2", "3", "4", "X"] * 12))
    assert get_types(dataset)["chromosome"] == "categories"
    assert get_fields(dataset.diagnostics, "mixed_as_categories") == {"columns": ["chromosome"]}


def test_columns_without_information_are_named_and_have_no_effect(fnn):
    dataset = fnn.read_dataset(make_regression_table().assign(zeros=0, blank=np.nan))
    assert get_fields(dataset.diagnostics, "constant_columns") == {"columns": ["zeros"]}
    assert get_fields(dataset.diagnostics, "dropped_empty") == {"columns": ["blank"]}
    encoder = prepare_inputs(dataset, ModelConfig(), 0).preprocessor.transformer.encoders[-1]
    assert next(encoder.transform(np.arange(60.0))).tolist() == [0] * 60
    with expect_error("no_features"):
        fnn.read_dataset(make_regression_table().assign(a=np.nan, b=np.nan))


def test_genotypes_keep_their_case(fnn):
    assert fnn.read_dataset(make_classification_table(["AA", "Aa", "aa"])).task.classes == ["AA", "Aa", "aa"]
    assert fnn.read_dataset(make_classification_table(["ill", "ill", "Ill ", "well"])).task.classes == ["well", "ill"]


def test_text_in_a_numeric_target_is_located(fnn):
    table = make_regression_table().astype(object)
    table.loc[3, "y"] = "lost"
    with expect_error("invalid_number", column="y", line=5, value="lost"):
        fnn.read_dataset(table)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b"], "binary"),
        ([3, 7], "binary"),
        (list("abc"), "multiclass"),
        ([0.5, 1, 2], "regression"),
        (range(21), "regression"),
    ],
)
def test_the_task_is_inferred(fnn, values, task):
    assert fnn.read_dataset(make_classification_table(list(values))).task.name == task


@pytest.mark.parametrize(
    ("labels", "options", "code"),
    [
        ([1, 2, 5], {}, "ambiguous_task"),
        (["p"], {}, "constant_target"),
        ([None], {}, "empty_target"),
        ([f"c{n}" for n in range(60)], {}, "target_is_id"),
        (list("pqr"), {"task": "binary"}, "too_many_binary_classes"),
        (list("pq"), {"positive": "r"}, "unknown_positive_class"),
        (list("pq"), {"target": ["y", "b"]}, "mixed_targets"),
        (list("pq"), {"target": ["y", "b"], "task": "binary"}, "several_class_columns"),
        ([0.5, 1.5, 1e200], {}, "target_value_too_large"),
        ([0.5, 1.5, 2], {"balance": True}, "balance_unsupported"),
        (list("pq"), {"weight": ["b"]}, "invalid_weight"),
        (list("pq"), {"target": []}, "missing_target"),
        (list("pq"), {"target": ["z"]}, "column_not_found"),
    ],
)
def test_unusable_targets_are_refused(fnn, labels, options, code):
    with expect_error(code):
        fnn.read_dataset(make_classification_table(labels), **options)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("minmax", [0, 0.125, 0.25, 0.375, 1]),
        ("robust", [-1, -0.5, 0, 0.5, 3]),
        ("none", [1, 2, 3, 4, 9]),
        ("standard", np.array([-2.8, -1.8, -0.8, 0.2, 5.2]) / 7.76**0.5),
    ],
)
def test_scaling_equals_arithmetic_on_paper(method, expected):
    values = np.array([1.0, 2, 3, 4, 9])
    assert fit_scale(values, method).transform(values) == pytest.approx(expected)


def test_a_column_with_almost_no_variance_is_clipped():
    assert fit_scale(np.array([0.0] * 99 + [1e-9]), "standard").transform(np.array([1.0])) < 25


def test_validation_rows_do_not_affect_the_scaling(fnn):
    table = make_regression_table()
    changed = table.copy()
    changed.loc[
        make_folds(SplitConstraints(np.zeros(60, int)), 1, 0.2, seed=0)[0].validation_indices[0], ["a", "y"]
    ] = 30
    assert prepare_table(fnn, changed).preprocessor == prepare_table(fnn, table).preprocessor


def test_a_validation_fraction_of_zero_trains_on_all_rows(fnn):
    inputs = prepare_table(fnn, make_regression_table(), {"validation_share": 0})
    assert get_fields([inputs.validation_scheme], "no_validation_rows") == {"count": 60}
    assert inputs.preprocessor.transformer.encoders[0].scale.center == pytest.approx(make_regression_table().a.mean())


def test_validation_holds_out_whole_groups_which_are_not_features(fnn):
    inputs = prepare_table(
        fnn, make_classification_table(["p", "q"]).assign(ward=np.repeat(list("uvw"), 20)), group=["ward"]
    )
    assert np.bincount(inputs.folds[0].validation_indices // 20).max() == len(inputs.folds[0].validation_indices) == 20
    assert inputs.preprocessor.transformer.feature_names == ["a", "b"]


@pytest.mark.parametrize("member_count", [1, 3])
def test_in_time_order_no_member_trains_on_the_latest_rows(fnn, member_count):
    table = make_classification_table(["p", "q"]).assign(year=np.repeat([2024, 2020, 2021, 2022, 2023], 12))
    inputs = prepare_table(fnn, table, {"members": member_count}, time=["year"])
    assert [table.year[fold.train_indices].max() for fold in inputs.folds] == [2023] * member_count
    assert inputs.preprocessor.transformer.encoders[-1].high == 2023


def test_a_sample_sheet_is_joined_by_id(fnn):
    table = add_ids(make_regression_table())
    sheet = table[["y", "sample"]].sample(frac=1, random_state=0).drop(index=[7])
    dataset = fnn.read_dataset(table.drop(columns="y")[:50], labels=sheet)
    assert dataset.y.ravel().tolist() == table.y[:50].drop(index=[7]).tolist()
    assert get_fields(dataset.diagnostics, "dropped_unlabeled")["rows"].fields == {"ids": ["S7"]}


def test_duplicate_and_unmatched_ids_are_refused(fnn):
    table = add_ids(make_regression_table())
    features, sheet = table.drop(columns="y"), table[["sample", "y"]]
    with expect_error("duplicate_label_ids", ids=["S3"]):
        fnn.read_dataset(features, labels=pd.concat([sheet, sheet[3:4]]))
    with expect_error("no_matching_ids"):
        fnn.read_dataset(features, labels=sheet.assign(sample="T" + sheet["sample"]))


def test_an_empty_line_in_a_label_file_is_a_missing_label(fnn):
    table = make_regression_table()
    labels = "y\n" + "\n".join("" if row == 4 else str(value) for row, value in table.y.items()) + "\n"
    assert fnn.read_dataset(table[["a", "b"]], labels=labels).y.ravel().tolist() == table.y.drop(index=[4]).tolist()


@pytest.mark.parametrize("labels", [make_regression_table().y, make_classification_table(["p", "q"]).y])
def test_a_headerless_label_file_never_shifts_the_rows(fnn, labels):
    table, flags = (
        make_regression_table()[["a", "b"]],
        {"labels": labels.to_csv(index=False, header=False), "target": []},
    )
    for row_count in (60, 59):
        with expect_error("ambiguous_labels_header", row_count=row_count, label_count=60):
            fnn.read_dataset(table[:row_count], **flags)
    assert len(fnn.read_dataset(table, labels_header="no", **flags)) == 60


def test_samples_in_columns_equal_samples_in_rows(fnn):
    table = add_ids(make_classification_table(["p", "q"]))
    matrix = table.set_index("sample")[["a", "b"]].T.rename_axis("gene").reset_index()
    transposed = fnn.train(matrix, labels=table[["sample", "y"]][::-1], transposed=True, test_table=matrix)
    assert transposed.read_text().equals(fnn.train(table, test_table=table).read_text())
    for layout in (matrix, table):  # the model's features show the orientation
        assert fnn("predict", model=transposed.model, table=layout).read_text().p_p.equals(transposed.read_text().p_p)


def test_a_class_of_one_row_is_trained_on(fnn):
    dataset = fnn.read_dataset(make_classification_table(["p", "q"] * 29 + ["p", "lone"]))
    assert prepare_inputs(dataset, ModelConfig(), 0).preprocessor.task.baseline[0] > 0
    assert get_fields(dataset.diagnostics, "rare_classes")["classes"] == ["lone"]


@pytest.mark.parametrize(
    "table",
    [
        make_regression_table().assign(copy=lambda t: 100 * t.y),
        make_classification_table(list("pqr")).assign(copy=lambda t: t.y.map({"p": 7, "q": 1, "r": 3})),
    ],
)
def test_a_copy_of_the_target_is_detected(fnn, table):
    inputs = prepare_table(fnn, table)
    diagnostics = check_target_copies(inputs.preprocessor, inputs.data.x, inputs.data.y)
    assert get_fields(diagnostics, "leak_target_copy") == {"columns": ["copy"]}


@pytest.mark.parametrize(("tool", "options"), [("compare", {"folds": 2, "baselines": False}), ("tune", {"trials": 1})])
def test_compare_and_tune_name_a_leak(fnn, tool, options):
    table = make_regression_table().assign(copy=lambda t: 100 * t.y + 3)
    result = fnn(tool, table=table, target="y", spec=fnn.write_tiny_spec(), **options)
    assert result.get_fields("leak_target_copy") == {"columns": ["copy"]}


def test_constant_columns_under_shared_scaling_are_no_leak(fnn):
    inputs = prepare_table(fnn, load_digits_table(), {"scaling": "shared"}, task="multiclass")
    assert check_target_copies(inputs.preprocessor, inputs.data.x, inputs.data.y) == []


@pytest.mark.parametrize(
    ("values", "code"),
    [(np.arange(60) + 1001, "target_is_id"), (pd.date_range("2024-01-01", periods=30).repeat(2), "target_is_date")],
)
def test_ids_and_dates_are_not_targets(fnn, values, code):
    with expect_error(code, column="patient_id"):
        fnn.read_dataset(make_regression_table().assign(patient_id=values), target=["patient_id"])


def test_test_rows_that_are_training_rows_are_detected(fnn):
    table = make_regression_table()
    result = fnn.train(table, test_table=pd.concat([table[:3], table[3:] + 0.5]))
    assert result.get_fields("leak_shared_rows")["count"] == 3
    assert "leak_target_copy" not in result.codes


def test_unusual_rows_are_flagged(fnn):
    transformer = prepare_table(
        fnn, make_regression_table().assign(color=["red", "blue"] * 30)
    ).preprocessor.transformer
    rows = pd.DataFrame({"a": [0, 1e12, 0, np.nan], "b": 0.5, "color": ["RED", "red", "green", "blue"], "y": 0.5})
    values, check = (
        transformer.read_values(fnn.read_dataset(rows, task="regression").samples.table),
        InputCheck(transformer),
    )
    assert np.abs(transformer.transform(values)).max() < 20
    assert check.flag_rows(values).to_pylist() == [
        "ok",
        "a: far outside the training range",
        "color: unseen category",
        "a: missing value",
    ]
    assert check.get_diagnostics()[-1].fields == {"count": 1, "anomaly": "unseen category", "columns": ["color"]}
