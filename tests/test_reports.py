"""The PDF reports. Other tests do not render them."""

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.reporting.style import format_labels
from galaxy_fnn.reporting.views.regression import plot_regression
from galaxy_fnn.text import format_list
from helpers import FORMAT_1, TEST_DATA, load_digits_table, make_classification_table, make_regression_table

SPECIAL_LABELS = ["$5 or $6", "<b>bold", 'say "hi"', '"quoted"', "back\\slash", "_hidden", "Ελλάδα", "日本語", "a&b;"]


def get_figure_names(result):
    return {path.stem for path in (result.directory / "figures").iterdir()}


def test_the_training_report_has_the_log_the_methods_and_the_columns(fnn):
    table = make_regression_table().assign(cents=lambda t: 100 * t.y, empty=np.nan)
    result = fnn.train(table, spec={"layers": "12:relu,8:relu"}, seed=7, test_table=table[:20], render=True)
    assert {"leak_target_copy", "dropped_empty", "leak_training_rows"} <= set(result.codes)
    assert [message for message in result.messages if str(message) not in result.report] == []
    for text in ("12 units, ReLU; 8 units, ReLU", "Keras 3.", "with seed 7", "We used 60 rows", "cents number"):
        assert text in result.report
    assert f"R² is {result.metrics['r2']:.3f}" in result.report


def test_percentages_are_shown_as_such(fnn):
    assert (
        "MAPE 55.0%" in fnn("evaluate", table=b"y\n100\n10\n", predictions=b"predicted\n110\n20\n", render=True).report
    )


def test_a_binary_report_names_the_positive_class_and_the_threshold(fnn):
    result = fnn(
        "evaluate", model=TEST_DATA / "patients.h5", table=TEST_DATA / "patients.csv", threshold=0.3, render=True
    )
    for text in ('the positive class, "ill"', "above a probability of 0.3", "healthy ill Predicted", "ROC curve"):
        assert text in result.report


def test_users_text_stays_text(fnn):
    table = make_classification_table(SPECIAL_LABELS, 90).rename(
        columns={"a": "$\\frac{<i>", "b": "tab\there", "y": "<font $x$"}
    )
    table.insert(0, "id", [f'{SPECIAL_LABELS[number % 9]}\t"{number}' for number in range(90)])
    result = fnn.train(table, "<font $x$", test_table=table, render=True)
    predictions = result.read_text()
    assert predictions.id.tolist() == table.id.str.replace("\t", " ").tolist()
    assert predictions["true_<font $x$"].tolist() == table["<font $x$"].tolist()
    for text in ("$5 or $6", "<b>bold", "$\\frac{<i>", "Ελλάδα", "back\\slash", "[U+65E5]"):
        assert text in result.report


@pytest.mark.slow
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass", "multilabel"])
@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_one_or_two_columns_are_drawn(fnn, columns, task):
    table = make_regression_table()
    table.loc[:4, "a"] = np.nan
    classes = pd.qcut(table.y, 3, ["p", "q", "p,q" if task == "multilabel" else "r"])
    y = {"regression": table.y, "binary": table.y > 0}.get(task, classes)
    figures = get_figure_names(fnn.train(table[columns].assign(y=y), render=True, png=True))
    assert figures & {"curve", "surface"} == {"curve" if columns == ["a"] else "surface"}
    assert ("confusion" in figures) == (task in ("binary", "multiclass"))


def test_filters_are_drawn(fnn):
    spec = {"layers": "reshape:8x8,conv2d:40,flatten", "epochs": 1}
    report = fnn.train(load_digits_table()[:60], spec=spec, task="multiclass", render=True).report
    assert "Weights of layer 2: the first 36 of 40 filters" in report


def test_the_identity_line_spans_the_data():
    figure = plot_regression(np.array([0.2, 0.5, 0.7]), np.array([0.25, 0.4, 0.8]), "y")
    (line,) = figure.findobj(lambda artist: artist.get_gid() == "identity")
    assert line.get_xydata().tolist() == [[0.2, 0.2], [0.8, 0.8]]


def test_the_comparison_report_has_the_conclusions(fnn):
    result = fnn("rank", scores=FORMAT_1 / "scores.json", render=True, png=True)
    assert "best_network" in result.codes
    assert [message for message in result.messages if str(message) not in result.report] == []
    assert get_figure_names(result) == {"ranking", "loss"}


def test_the_tuning_report_has_the_best_trial(fnn):
    result = fnn("tune", table=make_regression_table(), target="y", spec=fnn.write_tiny_spec(), trials=1, render=True)
    assert result.codes[-1] == "best_trial"
    assert str(result.messages[-1]) in result.report


def test_the_explanation_report_draws_every_type_of_column(fnn):
    report = fnn(
        "explain", model=TEST_DATA / "patients.h5", table=TEST_DATA / "patients.csv", rows=2, render=True
    ).report
    for text in ('relies most on "marker"', "P(ill)", "no yes", "north", "2024-0", 'row "001"'):
        assert text in report


def test_the_trace_report_works_a_sum_and_draws_the_error_terms(fnn):
    weights = fnn.write_arrays(W1=[[0.5, -0.25], [1.0, 0.5]], b1=[0.5, -1.0], W2=[[2.0, -0.5]], b2=[0.25])
    model = fnn("import", weights=weights, activation="relu", task="regression", target="y").model
    report = fnn("trace", model=model, table=pd.DataFrame({"a": [1], "b": [2], "y": [2]}), render=True).report
    assert "z = 2 × 0.5 + (−0.5) × 1 + 0.25 = 0.75" in report
    assert "δ = −5" in report


def test_long_names_stay_distinguishable():
    names = [
        f"k__Bacteria;p__Firmicutes;g__{genus};s__unclassified_species" for genus in ("Blautia", "Dorea", "Blautib")
    ]
    labels = format_labels(names, 24)
    assert (len(set(labels)), max(map(len, labels)) <= 28) == (3, True)
    assert format_list([names[0].rpartition(";")[0] * 2]) == '"…g__Blautia"'


def test_results_come_before_training_and_methods_describe_the_data(fnn):
    table = make_classification_table(["ill", "well", "well"]).assign(patient=[f"P{n // 2}" for n in range(60)])
    report = fnn.train(table, render=True).report
    headings = ["ROC AUC is", "rows in detail", "Methods, for a paper", "The loss should fall"]
    assert sorted(headings, key=report.index) == headings
    for text in (
        '60 rows from 30 groups ("patient")',
        '(40 "well", 20 "ill")',
        "bootstrap of groups",
        "permutation test",
    ):
        assert text in report
