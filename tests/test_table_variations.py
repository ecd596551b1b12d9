"""A table as people save it gives the clean table's arrays, or a message that names the cause."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.io.readers import delimited
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.training.inputs import prepare_inputs
from helpers import assert_error, expect_error

ROW_COUNT = 40
rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "id": [f"{number:03}" for number in range(ROW_COUNT)],
        "site": rng.choice(["north", "Côte sud", "None"], ROW_COUNT),
        "smoker": rng.choice(["yes", "no"], ROW_COUNT),
        "visit": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(600, size=ROW_COUNT), unit="D"),
        "income": rng.integers(300, 90_000, ROW_COUNT),
        "change": np.where(np.arange(ROW_COUNT) == 5, np.nan, rng.normal(0, 2000, ROW_COUNT).round(2)),
        "y": rng.normal(5, 2, ROW_COUNT).round(2),
    }
)


def format_csv(table=CLEAN, **arguments):
    return table.to_csv(index=False, **arguments)


def format_column(column, formatter, **arguments):
    return format_csv(CLEAN.assign(**{column: CLEAN[column].map(formatter, na_action="ignore")}), **arguments)


def insert_line(number, line):
    lines = format_csv().splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]]) + "\n"


def replace_cell(column, cell, row=5):
    table = CLEAN.astype({column: object})
    table.loc[row, column] = cell
    return format_csv(table)


def save_workbook(**sheets):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)
    return content.getvalue()


def format_with_decimal_comma(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


EQUIVALENT = {
    "tabs": format_csv(sep="\t"),
    "semicolons": format_csv(sep=";"),
    "crlf": format_csv(lineterminator="\r\n"),
    "cr": format_csv(lineterminator="\r"),
    "byte-order mark": "\ufeff" + format_csv(),
    "no final newline": format_csv().rstrip(),
    "all quoted": format_csv(quoting=1),
    "quoted tabs": format_csv(quoting=1, sep="\t"),
    "spaces": format_csv().replace(",", " , "),
    "spaces before quotes": format_csv(quoting=1).replace('","', '", "'),
    "header case": format_csv(CLEAN.rename(columns=str.upper)),
    "trailing separator": format_csv().replace("\n", ",\n"),
    "blank lines": insert_line(7, "\n  \n,,,,,,") + "\n\n",
    "title": "Study of 2024, final\n\n" + format_csv(),
    "padded title": "Study,2024,,,,,\n,,,,,,\n" + format_csv(),
    "comments": "# Exported: today\n" + insert_line(9, "# checked"),
    "sep line": "sep=;\n" + format_csv(sep=";"),
    "group names": "Who,,,When,Values,,\n" + format_csv(),
    "units": insert_line(1, ",,,date,EUR,EUR,kg"),
    "totals": format_csv() + f"Total,,,,{CLEAN.income.sum()},1.5,200.1\nMean,,,,5,1.5,2.5\n",
    "footnote": format_csv() + "\nSource: our own survey\n",
    "repeated header": insert_line(20, format_csv().splitlines()[0]),
    "decimal comma": format_csv(sep=";", decimal=","),
    "thousands commas": format_column("income", "{:,}".format),
    "thousands points": format_csv(
        CLEAN.assign(income=CLEAN.income.map(format_with_decimal_comma)), sep=";", decimal=","
    ),
    "thousands spaces": format_column("change", lambda n: f"{n:,}".replace(",", "\u00a0")),
    "currency": format_column("change", lambda n: f"${n:,.2f}" if n > 0 else f"(${-n:,.2f})"),
    "minus sign": format_column("change", lambda n: str(n).replace("-", "−")),
    "exponent": format_column("change", "{:.8E}".format),
    "error cell": replace_cell("change", "#DIV/0!"),
    "NA": replace_cell("change", "NA"),
    "booleans": format_column("smoker", {"yes": "TRUE", "no": "False"}.get),
    "category case": replace_cell("site", f" {CLEAN.site[5].upper()} "),
    "decomposed accents": format_csv().replace("ô", "o\u0302", 3),
    "day first": format_csv(date_format="%d/%m/%Y"),
    "month first": format_csv(date_format="%m/%d/%y"),
    "dotted dates": format_csv(date_format="%d.%m.%Y"),
    "month names": format_csv(date_format="%d %b %Y"),
    "long dates": format_csv(date_format="%B %d, %Y"),
    "midnight": format_csv(date_format="%Y-%m-%dT00:00:00Z"),
    "windows-1252": format_csv().encode("cp1252"),
    "utf-16": format_csv(sep="\t").encode("utf-16"),
    "not determined": replace_cell("change", "n.d."),
    "not available": replace_cell("change", "[Not Available]"),
    "sentinel": replace_cell("change", -999999),
    "survey header": insert_line(
        1, "Who?,Where?,Do you smoke?,When?,How much?,Since last year?,Rate it\n" + "{}," * 6 + "{}"
    ),
    "units without a unit": insert_line(1, ",,,,-,-,-"),
    "qiime types": insert_line(1, "#q2:types" + ",categorical" * 3 + ",numeric" * 3),
    "mixed booleans": format_csv(
        CLEAN.assign(smoker=CLEAN.smoker.mask((CLEAN.smoker == "yes") & (CLEAN.index < 20), "1"))
    ),
    "short years": format_csv(date_format="%d-%b-%y"),
    "gzip": gzip.compress(format_csv().encode()),
    "parquet": CLEAN.to_parquet(),
    "xlsx": save_workbook(data=CLEAN),
    "xlsx after a notes sheet": save_workbook(notes=pd.DataFrame({"About": ["this study"]}), data=CLEAN),
}
REFUSED = {
    "text": (replace_cell("change", "about 5"), "invalid_number", {"column": "change", "line": 7, "value": "about 5"}),
    "text in the first row": (replace_cell("income", "lost", row=0), "invalid_number", {"line": 2, "value": "lost"}),
    "infinity": (replace_cell("change", "inf"), "invalid_number", {"value": "inf"}),
    "units in cells": (format_column("income", "{} EUR".format), "invalid_number", {"column": "income"}),
    "impossible date": (replace_cell("visit", "2023-02-30"), "invalid_date", {"value": "2023-02-30"}),
    "truncated": (format_csv()[:-30], "ragged_row", {"line": 41}),
    "extra cell": (insert_line(3, "1,2,3,4,5,6,7,8"), "ragged_row", {"line": 4, "cell_count": 8}),
    "open quote": (format_csv().replace("north", '"north', 1), "ragged_row", {}),
    "empty": ("", "empty_file", {}),
    "header only": (format_csv(CLEAN[:0]), "no_rows", {}),
    "truncated gzip": (gzip.compress(format_csv().encode())[:-40], "corrupt_file", {}),
    "truncated parquet": (CLEAN.to_parquet()[:-40], "corrupt_file", {}),
    "truncated xlsx": (save_workbook(data=CLEAN)[:-400], "corrupt_workbook", {}),
    "two sheets": (save_workbook(train=CLEAN, test=CLEAN), "ambiguous_sheet", {"choices": ["train", "test"]}),
    "json": ('{"format_version": 1}', "not_a_table", {}),
}


def read_arrays(fnn, content, **options):
    data = prepare_inputs(fnn.read_dataset(content, **options), ModelConfig(), seed=0).data
    return np.hstack([data.x, data.y])


@pytest.fixture(scope="module")
def trained(shared_fnn):
    model = shared_fnn.train(format_csv().encode()).model
    return model, shared_fnn("predict", model=model, table=format_csv().encode()).read_text().to_numpy().tolist()


@pytest.mark.parametrize("name", EQUIVALENT)
def test_same_training_arrays(fnn, name):
    np.testing.assert_array_equal(read_arrays(fnn, EQUIVALENT[name]), read_arrays(fnn, format_csv()))


@pytest.mark.parametrize("name", EQUIVALENT)
def test_same_predictions(fnn, trained, name):
    model, expected = trained
    assert (
        fnn("predict", model=model, table=fnn.write_file(EQUIVALENT[name])).read_text().to_numpy().tolist() == expected
    )


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_is_named(fnn, trained, name):
    content, code, fields = REFUSED[name]
    assert_error(fnn.get_error("train", table=fnn.write_file(content), target="y"), code, **fields)
    assert_error(fnn.get_error("predict", table=fnn.write_file(content), model=trained[0]), code, **fields)


def test_batch_boundaries_change_nothing(fnn, trained, monkeypatch):
    long = format_csv(pd.concat([CLEAN] * 10).assign(note="two\nlines")) + "Total,,,,1,1.5,2.5,\n"
    whole = read_arrays(fnn, long)
    monkeypatch.setattr(delimited, "BATCH_CHARACTERS", 2500)
    monkeypatch.setattr(delimited, "BATCH_CHARACTERS_PER_COLUMN", 1)
    np.testing.assert_array_equal(read_arrays(fnn, long), whole)
    predictions = fnn("predict", model=trained[0], table=long.encode()).read_text()
    assert predictions.id.tolist() == CLEAN.id.tolist() * 10


def test_ambiguous_dates_need_their_order(fnn):
    early = CLEAN.assign(visit=CLEAN.visit.map(lambda date: date.replace(day=date.day % 12 + 1)))
    spelled = format_csv(early, date_format="%d/%m/%Y")
    with expect_error("ambiguous_date_order", column="visit"):
        fnn.read_dataset(spelled)
    np.testing.assert_array_equal(
        read_arrays(fnn, spelled, date_order="day_first"), read_arrays(fnn, format_csv(early))
    )


@pytest.mark.parametrize(("formatter", "mark"), [(format_with_decimal_comma, "comma"), ("{:,}".format, "point")])
def test_ambiguous_thousands_need_the_decimal_mark(fnn, formatter, mark):
    table = pd.DataFrame({"income": [620, 4099, 27677, 1792, 950, 12000], "y": list("pqpqpq")})
    spelled = format_csv(table.assign(income=table.income.map(formatter)), sep="\t")
    with expect_error("ambiguous_decimal_mark", column="income"):
        fnn.read_dataset(spelled)
    np.testing.assert_array_equal(read_arrays(fnn, spelled, decimal=mark), read_arrays(fnn, format_csv(table)))


def test_no_header(fnn):
    headerless = format_csv(header=False)
    np.testing.assert_array_equal(read_arrays(fnn, headerless, target=["7"]), read_arrays(fnn, format_csv()))
    model = fnn.train(headerless.encode(), "7").model
    shapes = headerless, format_csv(CLEAN.drop(columns="y"), header=False), format_csv()
    predictions = [
        fnn("predict", model=model, table=shape.encode()).read_text().iloc[:, 1].tolist() for shape in shapes
    ]
    assert len(predictions[0]) == ROW_COUNT
    assert predictions[0] == predictions[1] == predictions[2]


def test_row_names_as_r_writes_them(fnn):
    np.testing.assert_array_equal(
        read_arrays(fnn, format_csv(sep="\t").removeprefix("id\t")), read_arrays(fnn, format_csv())
    )


def test_an_unpaired_quote_is_text_in_galaxy_tables(fnn):
    content = format_csv(sep="\t").replace("north", '"north')
    np.testing.assert_array_equal(read_arrays(fnn, content)[:, -1], read_arrays(fnn, format_csv())[:, -1])


def test_a_label_file_with_decimal_commas_is_one_column(fnn):
    labels = format_csv(CLEAN[["y"]], sep=";", decimal=",")
    np.testing.assert_array_equal(
        read_arrays(fnn, format_csv(CLEAN.drop(columns="y")), labels=labels), read_arrays(fnn, format_csv())
    )


def test_wavelengths_are_a_header(fnn):
    spectra = pd.DataFrame(np.random.default_rng(0).uniform(size=(ROW_COUNT, 4)), columns=[400, 402, 404, 406])
    assert len(read_arrays(fnn, format_csv(spectra), labels=CLEAN[["y"]])) == ROW_COUNT


def test_a_repeated_name_is_refused_where_it_is_needed(fnn, trained):
    content = format_csv(CLEAN.assign(z=1, w=2).rename(columns={"z": "y", "w": "income"})).encode()
    assert_error(fnn.get_error("train", table=content, target="y"), "ambiguous_column_name", column="y")
    assert_error(
        fnn.get_error("predict", table=content, model=trained[0]), "duplicate_feature_columns", columns=["income"]
    )
