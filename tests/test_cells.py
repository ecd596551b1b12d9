"""Each cell has one meaning, whatever its file format, its position and the rows beside it."""

import datetime
import io
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxy_fnn.io.readers import delimited
from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.tables import TableOptions
from galaxy_fnn.training.inputs import prepare_inputs
from helpers import assert_error, expect_error, get_fields, make_classification_table, make_regression_table


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 10)
    monkeypatch.setattr(delimited, "BATCH_CHARACTERS", 300)
    monkeypatch.setattr(delimited, "BATCH_CHARACTERS_PER_COLUMN", 1)


def read_file(fnn, content, **options):
    path = fnn.write_file(content)
    return TableFile(path, "table", TableOptions(table=path, **options)).read_table()


def read_feature(fnn, cells, **options):
    dataset = fnn.read_dataset(make_regression_table(len(cells)).assign(x=cells), **options)
    return next(feature for feature in dataset.features if feature.name == "x")


def save_rows(rows, edit=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if edit:
        edit(book.active)
    book.save(content := io.BytesIO())
    return content.getvalue()


def save_parquet(**columns):
    pq.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("decimal", ["auto", "comma", "point"])
def test_typed_numbers_are_never_reinterpreted(fnn, decimal):
    workbook = save_rows([["x", "z"], [1.234, 1.234], [2.345, 2.345], ["1,2", 620]])
    table = read_file(fnn, workbook, decimal=decimal)
    assert (table.parse_numbers("x").tolist(), table.parse_numbers("z")[0]) == ([1.234, 2.345, 1.2], 1.234)
    assert read_file(fnn, save_parquet(x=[1.234, 620]), decimal=decimal).parse_numbers("x").tolist() == [1.234, 620]


def test_a_late_decimal_comma_decides_earlier_cells(fnn, small_batches):
    table = read_file(fnn, "km\tliters\n" + "85.000\t2\n" * 300 + "12.000\t1,6\n")
    assert table.parse_numbers("km")[[0, -1]].tolist() == [85_000, 12_000]


def test_a_late_date_decides_earlier_ones(fnn, small_batches):
    path = fnn.write_file("day,x\n" + "01/02/1970,1\n" * 300 + "13/02/1970,1\n")
    batches = TableFile(path, "table", TableOptions(table=path)).read_batches()
    assert next(batches).parse_dates("day", "month_first")[0][0] == 31


def test_a_model_remembers_its_decimal_mark(fnn):
    table = make_regression_table().assign(km=[f"{n}.100" for n in range(1, 61)])
    for options, training in (
        ({"decimal": "comma"}, table),
        ({}, table.assign(a=table.a.astype(str).str.replace(".", ","))),
    ):
        training = training.assign(b=table.b.round().astype(int), y=np.arange(60) * 3)
        model = fnn.train(training, **options).model
        rows = ("a\tb\tkm\n1\t1\t" + km + "\n" for km in ("30.100", "30100"))
        first, second = (fnn("predict", model=model, table=row.encode()).read_text() for row in rows)
        assert first.equals(second)


def test_the_question_about_a_decimal_mark_gives_both_readings(fnn):
    with expect_error("ambiguous_decimal_mark", line=3, value="2.037", readings=[2.037, 2037]):
        read_file(fnn, "a;cost\n1;5\n2;2.037\n").parse_numbers("cost")


@pytest.mark.parametrize(
    "codes", [["428.20", "530.80", "250.10"], ["36061000100", "36061000200", "7"], ["901", "5", "012"]]
)
def test_codes_keep_their_spelling_in_every_tool(fnn, small_batches, codes):
    table = make_regression_table(300).assign(code=np.repeat(codes, 100))
    trained = fnn.train(table, categorical="code", test_table=table)
    assert sorted(trained.metadata.transformer.encoders[-1].levels) == sorted(codes)
    respelled = table.assign(code=table.code.astype(float))
    for result in (
        trained,
        *(fnn(tool, model=trained.model, table=t) for tool in ("predict", "evaluate") for t in (table, respelled)),
    ):
        assert set(result.read_text().input_check) == {"ok"}
        assert result.read_table().predicted_y.tolist() == pytest.approx(trained.read_table().predicted_y, abs=1e-5)


def test_a_late_leading_zero_makes_a_category(fnn, small_batches):
    assert read_feature(fnn, ["901"] * 300 + ["012"] * 5).values.spellings == ["901", "012"]


@pytest.mark.parametrize("code", [-9, -99, -999, -9999.0, 999, 99999, 999.9, "ND", "n.d.", "Undetermined", "hemolyzed"])
@pytest.mark.parametrize("count", [3, 36])
def test_missing_value_codes_are_missing_in_features_and_targets(fnn, code, count):
    values = np.random.default_rng(0).uniform(1, 9, 60).round(2).astype(object)
    values[:count] = code
    assert np.isnan(read_feature(fnn, values).values).tolist() == [True] * count + [False] * (60 - count)
    assert len(fnn.read_dataset(make_regression_table().assign(y=values))) == 60 - count


@pytest.mark.parametrize(
    "values", [np.arange(-9, 51), np.arange(40, 100), [0] * 50 + [1] * 9 + [99], np.geomspace(1, 9999, 60).round()]
)
def test_real_values_that_look_like_codes_are_kept(fnn, values):
    assert read_feature(fnn, np.asarray(values) * 1, numeric=["x"]).values.tolist() == list(values)


@pytest.mark.parametrize(
    ("code", "low", "high"), [(-99.9, -20, 30), (-999, -250, 250), (9999, 100, 3000), ("neg", 120, 179)]
)
def test_a_recurring_code_needs_less_distance(fnn, code, low, high):
    cells = [code] * 40 + np.linspace(low, high, 20).round().tolist()
    assert np.isnan(read_feature(fnn, cells).values).sum() == 40


def test_listed_codes_are_stored_in_the_model(fnn):
    table = make_regression_table().assign(x=[-1, -999, *np.linspace(1, 2, 58)])
    trained = fnn.train(table, missing="-1, refused", not_missing="-999")
    assert trained.metadata.transformer.encoders[-1].low == -999
    rows = pd.DataFrame({"a": 0, "b": 0, "x": ["", "-1", "refused", "-999"]})
    assert fnn("predict", model=trained.model, table=rows).read_table().predicted_y.nunique() == 2


def test_a_code_that_training_lacked_is_missing(fnn):
    rows = pd.DataFrame({"a": ["", "-9999", "ND"], "b": 0})
    result = fnn("predict", model=fnn.train(make_regression_table()).model, table=rows).read_text()
    assert (result.predicted_y.nunique(), set(result.input_check)) == (1, {"a: missing value"})


def test_an_isolated_target_is_located(fnn):
    table = make_regression_table()
    table.loc[17, "y"] = 5138
    with expect_error("isolated_target", line=19):
        fnn.read_dataset(table)
    assert (len(fnn.read_dataset(table, missing="5138")), len(fnn.read_dataset(table, not_missing="5138"))) == (59, 60)


def test_detection_limits_keep_their_order(fnn):
    cells = ["<0.05", "< 0.05", ">200", *np.linspace(0.1, 150, 57).round(1)]
    assert read_feature(fnn, cells).values[:4].tolist() == [0.025, 0.025, 200, 0.1]
    assert read_feature(fnn, ["<5", "5", ">5"] * 20).encoder.label == "categories"


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["ill", "well", "-"], ["ill", "well"]),
        (["ill", "well", "[Not Available]"], ["ill", "well"]),
        (["0", "1", "-9"], ["0", "1"]),
        (["+", "-"], ["-", "+"]),
        (["a", "A", "b", "B"], ["A", "a", "B", "b"]),
        (["m", "M", "M", "F", "F", "f", "M"], ["M", "F"]),
        (["no", "no", "0", "yes", "yes", "TRUE"], ["no", "yes"]),
        (["1", "2", "2"], ["1", "2"]),
        (["0", "1", ">1"], ["0", "1", ">1"]),
    ],
)
def test_classes_are_those_that_the_values_show(fnn, labels, classes):
    found = fnn.read_dataset(make_classification_table(labels)).task.classes
    assert found == classes or (labels[0] == "ill" and sorted(found) == classes)


@pytest.mark.parametrize(
    ("labels", "code", "answer", "classes"),
    [
        (["wt", "het", "null"], "ambiguous_missing_value", {"not_missing": "null"}, ["het", "null", "wt"]),
        (["EU", "AS", "NA"], "ambiguous_missing_value", {"not_missing": "NA"}, ["AS", "EU", "NA"]),
        (["1", "2", "1,2"], "ambiguous_label_lists", {"task": "multilabel"}, ["1", "2"]),
    ],
)
def test_ambiguous_classes_get_a_question(fnn, labels, code, answer, classes):
    with expect_error(code):
        fnn.read_dataset(make_classification_table(labels))
    dataset = fnn.read_dataset(make_classification_table(labels), **answer)
    assert (dataset.task.classes, len(dataset)) == (classes, 60)


def test_in_label_lists_na_is_missing_and_an_empty_cell_is_no_label(fnn):
    dataset = fnn.read_dataset(make_classification_table(["fever", "cough", "fever,cough", "", "NA"]))
    assert (len(dataset), int((dataset.y.sum(axis=1) == 0).sum())) == (48, 12)


@pytest.mark.parametrize("training", [("0", "1"), ("no", "yes")])
@pytest.mark.parametrize("options", [{}, {"categorical": "x"}])
def test_yes_and_no_may_be_respelled_later(fnn, training, options):
    def spell(words):
        return make_classification_table(list(words)).assign(x=np.take(words, np.arange(60) // 2 % 2))

    model = fnn.train(spell(training), **options).model
    results = [
        fnn("evaluate", model=model, table=spell(words))
        for words in (training, ("FALSE", "TRUE"), ("n", "y"), ("0", "1"))
    ]
    assert all(result.read_text().equals(results[0].read_text()) for result in results)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("31-Jan-55", "1955-01-31"),
        ("31-Jan-49", "2049-01-31"),
        ("2024-01-31 10:00 GMT+2", "2024-01-31 08:00:00"),
        ("2024-01-31 10:00 UTC-05:30", "2024-01-31 15:30:00"),
        ("02:47", "02:47"),
        ("2:47 pm", "14:47"),
        ("12:05 AM", "00:05"),
    ],
)
def test_dates_and_times(fnn, cell, expected):
    feature = read_feature(fnn, [cell] * 20)
    assert feature.encoder.summarize_values(feature.values) == (0, expected)


def test_a_workbook_with_merged_cells_formulas_and_a_distant_colored_cell(fnn):
    def edit(sheet):
        sheet.merge_cells("A2:A4")
        sheet["XFD1048576"].fill = openpyxl.styles.PatternFill("solid", fgColor="FF0000")

    rows = [["site", "w", "double", "at"]] + [["north", n, f"=B{n + 2}*2", datetime.time(8, 30)] for n in range(3)]
    table = read_file(fnn, save_rows(rows, edit))
    assert (table.get_text("site").to_pylist(), table.parse_hours("at")[0]) == (["north"] * 3, 8.5)
    assert get_fields(table.schema.diagnostics, "uncalculated_formulas")["count"] == 3


def test_parquet_types_and_indexes(fnn):
    key = uuid.UUID(int=7)
    table = read_file(fnn, save_parquet(v=[{"h": 1.0, "w": 2.0}], key=pa.array([key.bytes], pa.uuid())))
    assert [table.get_text(name)[0].as_py() for name in ("v.h", "v.w", "key")] == ["1", "2", str(key)]
    with expect_error("unsupported_column_type", column="v"):
        read_file(fnn, save_parquet(v=[[{"h": 1}]]))
    frame = make_regression_table()
    indexed = fnn.read_dataset(frame.set_axis(pd.RangeIndex(1001, 1061, name="patient_id")).to_parquet())
    assert indexed.ids[0].as_py() == "1001"
    assert [feature.name for feature in fnn.read_dataset(pd.concat([frame] * 2).to_parquet()).features] == ["a", "b"]


def test_an_overflow_is_located_in_the_whole_file(fnn, small_batches):
    model = fnn("import", weights=fnn.write_arrays(W1=np.full((3, 1), 1e20)), task="regression", target="y").model
    rows = make_regression_table(200)
    rows.loc[150, "a"] = 1e30
    assert_error(fnn.get_error("predict", model=model, table=rows), "output_overflow", row=151)


def make_mixed_table(seed, row_count=40):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "sample": [f"S{number}" for number in range(row_count)],
            "dose": np.where(rng.random(row_count) < 0.1, np.nan, rng.uniform(1, 900, row_count).round(3)),
            "count": rng.integers(0, 5000, row_count),
            "site": rng.choice(["north", "Côte", "7"], row_count),
            "smoker": rng.random(row_count) < 0.5,
            "visit": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(600, size=row_count), unit="D"),
            "y": rng.normal(size=row_count).round(3),
        }
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_csv_xlsx_and_parquet_twins_give_equal_arrays(shared_fnn, seed):
    table = make_mixed_table(seed)
    table.to_excel(workbook := io.BytesIO(), index=False)
    twins = table, table.to_csv(sep=";", decimal=",", index=False), workbook.getvalue(), table.to_parquet()
    first, *others = (prepare_inputs(shared_fnn.read_dataset(twin), ModelConfig(), 0).data for twin in twins)
    for other in others:
        np.testing.assert_array_equal(np.hstack([other.x, other.y]), np.hstack([first.x, first.y]))


def format_european(table):
    table = table.assign(count=table["count"].map("{:_}".format).str.replace("_", "."))
    return table.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False).encode()


@pytest.fixture(scope="module")
def european(shared_fnn):
    table = make_mixed_table(0, 120)
    trained = shared_fnn.train(format_european(table), test_table=format_european(table))
    return table, trained.model, trained.read_table(index_col=0)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 119), min_size=1, max_size=60, unique=True), st.integers(50, 3000))
def test_a_prediction_depends_on_neither_batch_size_nor_order_nor_other_rows(shared_fnn, european, rows, batch_size):
    table, model, expected = european
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "HEAD_ROWS", 8)
        patch.setattr(delimited, "BATCH_CHARACTERS", batch_size)
        patch.setattr(delimited, "BATCH_CHARACTERS_PER_COLUMN", 1)
        for tool in ("predict", "evaluate"):
            result = shared_fnn(tool, model=model, table=format_european(table.iloc[rows])).read_table(index_col=0)
            pd.testing.assert_series_equal(result.predicted_y, expected.predicted_y.iloc[rows], atol=1e-5)
