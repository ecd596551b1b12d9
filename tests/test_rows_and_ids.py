"""No row or column is dropped, and no two files are joined, without evidence from the values."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from helpers import assert_error, expect_error, get_fields, make_classification_table, make_regression_table

TABLE = make_regression_table()
NAMED = TABLE.assign(name=[f"dog{number}" for number in range(60)])[["name", "a", "b", "y"]]
RECORD_NUMBERS = np.random.default_rng(1).permutation(np.arange(10**6, 10**7, 99_991))[:60]


def get_feature_names(dataset):
    return [feature.name for feature in dataset.features]


@pytest.mark.parametrize("label", ["Max", "Min", "SD", "Mean", "Count", "Sum"])
def test_a_last_row_is_a_statistic_only_if_its_values_are(fnn, label):
    text = NAMED.to_csv(index=False)
    assert len(fnn.read_dataset(f"{text}{label},0.31,0.52,0.13\n")) == 61
    statistic = TABLE.agg({"SD": "std"}.get(label, label.lower())).round(2)
    dataset = fnn.read_dataset(f"{text}{label},{','.join(map(str, statistic))}\n")
    assert (len(dataset), get_fields(dataset.diagnostics, "skipped_footer")["labels"]) == (60, [label])


@pytest.mark.parametrize("row", [0, 1, 30])
@pytest.mark.parametrize("word", ["ND", "hemolyzed"])
def test_a_row_of_failed_measurements_is_not_a_row_of_units(fnn, row, word):
    table = NAMED.assign(y=["p", "q"] * 30).astype(object)
    table.loc[[row, 40], ["a", "b"]] = word
    assert len(fnn.read_dataset(table)) == 60


def test_layouts(fnn):
    aligned = fnn.read_dataset(TABLE.to_string(index=False, header=False), target=["3"])
    np.testing.assert_array_equal(aligned.y[:, 0], TABLE.y)
    for above, below in (("#A,B,Y\n#1,1,1\n", ""), ("", "mg,mg,\n")):
        dataset = fnn.read_dataset(f"{above}a,b,y\n{below}{TABLE.to_csv(index=False, header=False)}")
        assert (len(dataset), "dropped_unlabeled" in [message.code for message in dataset.diagnostics]) == (60, False)
    repeated = make_classification_table(list("pqrs"))[["y", "a", "b"]].to_csv(index=False) * 2
    assert len(fnn.read_dataset(repeated)) == 120
    lists = fnn.read_dataset(pd.DataFrame({"x": ["a;b", "c;d"] * 30, "y": TABLE.y}).to_csv(index=False))
    assert (get_feature_names(lists), len(lists)) == (["x"], 60)


@pytest.mark.parametrize("name", ["MRN", "PatNr", "Study number", "PID", "Fallnummer"])
def test_record_numbers_are_ids_and_join_label_files(fnn, name):
    table = pd.concat([pd.Series(RECORD_NUMBERS, name=name), TABLE], axis=1)
    dataset = fnn.read_dataset(table)
    assert (dataset.samples.id_column, get_feature_names(dataset)) == (name, ["a", "b"])
    labels = table[[name, "y"]].rename(columns={name: "patient_id"}).sort_values("patient_id")
    np.testing.assert_array_equal(fnn.read_dataset(table.drop(columns="y"), labels=labels).y[:, 0], TABLE.y)


@pytest.mark.parametrize("options", [{}, {"group": "patient_id"}])
def test_repeating_ids_are_in_the_outputs_and_not_in_the_model(fnn, options):
    table = TABLE.assign(patient_id=[f"secret{number // 6}" for number in range(60)])
    trained = fnn.train(table, **options)
    assert b"secret" not in trained.model.read_bytes()
    assert fnn("predict", model=trained.model, table=table).read_text().patient_id.equals(table.patient_id)


def test_counts_and_counters_that_predict_are_features(fnn):
    counts = TABLE.assign(cases=np.random.default_rng(0).permutation(60) * 17)
    assert get_feature_names(fnn.read_dataset(counts)) == ["a", "b", "cases"]
    amounts = TABLE.assign(income=RECORD_NUMBERS, person=np.arange(60) % 9)
    assert get_feature_names(fnn.read_dataset(amounts)) == ["a", "b", "income", "person"]
    for name in ("day", "position"):
        trend = TABLE.assign(**{name: np.arange(60)}, y=TABLE.y + np.arange(60))
        assert name in get_feature_names(fnn.read_dataset(trend))


@pytest.mark.parametrize("table", [TABLE, make_classification_table(list("pqr"))])
def test_a_counter_of_rows_that_are_sorted_by_target_is_left_out(fnn, table):
    assert get_feature_names(fnn.read_dataset(table.sort_values("y").assign(position=np.arange(60)))) == ["a", "b"]


def test_a_test_table_does_not_get_training_labels_through_its_index(fnn):
    files = {"labels": TABLE[["y"]].to_csv().encode(), "table": TABLE[["a", "b"]].to_csv().encode(), "target": None}
    test = make_regression_table(30, seed=1)
    assert fnn.train(**files, test_table=test.to_csv().encode()).read_table().true_y.equals(test.y.rename("true_y"))
    with expect_error("targets_not_found"):
        fnn.train(**files, test_table=test[["a", "b"]].to_csv().encode())


def test_an_index_is_not_joined_to_ids(fnn):
    predictions, truth = (
        TABLE[["y"]].rename(columns={"y": "predicted"}).to_csv().encode(),
        TABLE.assign(id=np.arange(1, 61)),
    )
    assert fnn("evaluate", table=truth, predictions=predictions, target="y").metrics["r2"] == 1
    error = fnn.get_error("evaluate", table=truth[::-1], predictions=predictions, target="y")
    assert_error(error, "ambiguous_join", labels_column="id")


@pytest.mark.parametrize("label", ["ill", "healthy"])
def test_a_probability_column_belongs_to_the_class_in_its_name(fnn, label):
    truth = make_classification_table(["ill", "ill", "healthy"])
    predictions = pd.DataFrame({f"p_{label}": np.where(truth.y == label, 0.9, 0.2)})
    assert fnn("evaluate", table=truth, predictions=predictions, target="y").metrics["roc_auc"] == 1


def test_a_headerless_table_with_two_possible_layouts_gets_a_question(fnn):
    table = pd.DataFrame(
        {"id": np.arange(60), "x": np.arange(60) % 50, "z": np.arange(60) % 40, "y": TABLE.y.abs() * 9}
    )
    model = fnn.train(table).model
    without_id, without_y = (
        table.drop(columns=name).to_csv(header=False, index=False).encode() for name in ("id", "y")
    )
    assert_error(fnn.get_error("predict", model=model, table=without_id), "ambiguous_columns")
    assert (
        fnn("predict", model=model, table=without_y, id="1")
        .read_text()
        .equals(fnn("predict", model=model, table=table).read_text())
    )


def test_an_id_given_by_number_keeps_its_name_in_other_tables(fnn):
    trained = fnn.train(NAMED, id="1", test_table=NAMED[["b", "a", "y", "name"]])
    assert trained.read_text().name.equals(NAMED.name)


@pytest.mark.parametrize("ids", [NAMED.name, pd.Series(np.random.default_rng(0).permutation(60) + 1)])
def test_samples_in_columns_are_inferred_or_named(fnn, ids):
    counts = pd.DataFrame(np.random.default_rng(0).integers(20, 80, (8, 60)), [f"G{n}" for n in range(8)], ids)
    matrix, sheet = counts.rename_axis("gene").to_csv(), pd.DataFrame({"sample": ids, "y": TABLE.y})[::-1]
    np.testing.assert_array_equal(fnn.read_dataset(matrix, labels=sheet, transposed=True).y[:, 0], TABLE.y)
    if ids.dtype.kind == "i":  # numbers could match by chance
        with expect_error("samples_in_columns", column="sample"):
            fnn.read_dataset(matrix, labels=sheet)
    else:
        np.testing.assert_array_equal(fnn.read_dataset(matrix, labels=sheet).y[:, 0], TABLE.y)
        assert len(fnn.read_dataset(counts.to_parquet(), labels=sheet).features) == 8


def test_a_model_remembers_that_samples_are_in_columns(fnn):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)).round(2), NAMED.name, range(7150, 7155))
    matrix = genes.T.rename_axis("gene").to_csv().encode()
    model = fnn.train(matrix, labels=NAMED[["name", "y"]], transposed=True).model
    first, second = (
        fnn("predict", model=model, table=table).read_text() for table in (matrix, genes.to_csv().encode())
    )
    assert (len(first), first.predicted_y.equals(second.predicted_y)) == (60, True)


def test_a_sample_sheet_without_a_target_asks_for_one(fnn):
    sheet = pd.DataFrame({"name": NAMED.name, "cancer": [0, 1] * 30, "sex": ["m", "f"] * 30, "batch": [1, 2, 3] * 20})
    with expect_error("mixed_targets", columns=["cancer", "sex", "batch"]):
        fnn.read_dataset(NAMED.drop(columns="y"), labels=sheet, target=[])


def test_the_parts_of_a_split_need_none_of_its_options(fnn):
    table = pd.DataFrame(
        {
            "id": NAMED.name,
            "cost": [f"{n}.037" for n in range(1, 61)],
            "level": [f"{n},312" for n in range(1, 60)] + ["-1"],
            "visit": [f"0{n % 9 + 1}/02/2024" for n in range(60)],
            "y": ["p", "q"] * 30,
        }
    )
    options = {"decimal": "comma", "date_order": "day_first", "missing": "-1"}
    whole, split = fnn.read_dataset(table, **options), fnn("split", table=table, **options)
    for name in ("train", "test"):
        for part_options in ({}, options):
            part = fnn.read_dataset((split.directory / f"{name}.tsv").read_bytes(), **part_options)
            indices = [whole.ids.index(sample).as_py() for sample in part.ids]
            for own, expected in zip(part.features, whole.features, strict=True):
                np.testing.assert_array_equal(own.values, expected.values[indices])


def test_text_is_not_a_formula_in_outputs_and_is_read_back(fnn):
    ids = ["=1+1", "@SUM(1)", "+x", "-A1", "'=quoted", "a\tb", "-5", *NAMED.name[7:]]
    table = make_classification_table(["=3+3", "-/-"]).rename(columns={"a": "=2+2"}).assign(id=ids)
    trained = fnn.train(table.to_parquet(), test_table=table.to_parquet())
    split = fnn("split", table=table.to_parquet())
    for path in (*trained.directory.glob("*.tsv"), *split.directory.glob("*.tsv")):
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        assert len({len(row) for row in rows}) == 1
        signed = pd.Series([cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))])
        assert pd.to_numeric(signed, errors="coerce").notna().all()
    scored = fnn(
        "evaluate", table=table[::-1].to_parquet(), predictions=trained.directory / "predictions.tsv", target="y"
    )
    assert (scored.metrics["accuracy"], "dropped_unlabeled" in scored.codes) == (trained.metrics["accuracy"], False)
    assert fnn("predict", model=trained.model, table=split.directory / "test.tsv").read_text().shape[0] == 15


def test_every_column_is_accounted_for_and_omissions_are_on_the_first_page(fnn):
    table = NAMED.drop(columns="y").assign(blank=np.nan, visit="31/01/2024")
    table.loc[0, "a"] = -9999
    sheet = NAMED[["name", "y"]].assign(site="north")[3:]
    result = fnn("train", table=table, labels=sheet, target="y", spec=fnn.write_tiny_spec(), render=True)
    columns = result.read_text("columns").set_index(["file", "column"])
    assert columns.index.tolist() == [
        *(("table", name) for name in ("a", "b", "visit", "name", "blank")),
        *(("label file", name) for name in ("name", "y", "site")),
    ]
    assert columns.loc["table", "visit"].tolist()[1:] == ["dates", "0", "2024-01-31"]
    assert columns.loc["table", "blank"].tolist() == ["left out: no values", "empty", "57", ""]
    first_page = "".join(PdfReader(result.directory / "report.pdf").pages[0].extract_text().split())
    omissions = [message for message in result.messages if getattr(message, "is_prominent", False)]
    assert [message.code for message in omissions] == ["dropped_unlabeled", "dropped_empty"]
    assert all("".join(str(message).split()) in first_page for message in omissions)
