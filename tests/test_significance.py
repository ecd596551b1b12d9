"""The permutation test, its verdict, and confidence intervals, against SciPy and against simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.simulation import measure_coverage
from galaxy_fnn.metrics.scoring import Scores, Split
from galaxy_fnn.metrics.significance import compute_p_value
from galaxy_fnn.tasks import BinaryTask, RegressionTask
from galaxy_fnn.tasks.predictions import Predictions
from helpers import make_classification_table, make_regression_table


def create_binary(y_true, risk, groups=None):
    y_true = np.array(y_true, float)[:, None]
    task = BinaryTask(names=["y"], classes=["0", "1"]).fit(y_true)
    return replace(
        Predictions.from_estimates(task, np.column_stack([1 - risk, risk])).add_targets(y_true), groups=groups
    )


def create_regression(y_true, y_pred):
    return Predictions(RegressionTask(names=["y"]).fit(y_true[:, None]), y_pred[:, None]).add_targets(y_true[:, None])


@pytest.mark.parametrize("row_count", [30, 400, 20_000])
def test_p_values_agree_with_scipy(row_count):
    rng = np.random.default_rng(1)
    y_true, noise = rng.normal(size=(2, row_count))
    scores = y_true * 2 / row_count**0.5 + noise
    expected = stats.pearsonr(y_true, scores, alternative="greater").pvalue
    assert compute_p_value(create_regression(y_true, scores)) == pytest.approx(expected, rel=0.5, abs=0.01)
    expected = stats.mannwhitneyu(scores[y_true > 0], scores[y_true <= 0], alternative="greater").pvalue
    assert compute_p_value(create_binary(y_true > 0, stats.norm.cdf(scores))) == pytest.approx(
        expected, rel=0.5, abs=0.01
    )


def test_one_positive_of_rank_5_in_20_proves_nothing():
    scores = Scores.compute(create_binary(np.arange(20) == 15, np.linspace(0.01, 0.2, 20)), Split.TEST)
    assert scores.p_value == pytest.approx(0.25, abs=0.015)
    assert (scores.verdict, scores.primary.low <= 0.5) == ("verdict_too_few_rows", True)


@pytest.mark.parametrize("design", ["one positive", "patients", "trends"])
def test_random_scores_are_rarely_significant(design):
    def simulate(rng):
        if design == "one positive":
            return create_binary(np.arange(40) < 1, rng.random(40))
        groups = np.repeat(np.arange(10), 20)
        if design == "patients":
            return create_binary(
                groups < 5, stats.norm.cdf(rng.normal(size=10)[groups] + rng.normal(0, 0.2, 200)), groups
            )
        walks = rng.normal(size=(2, 10, 20)).cumsum(axis=2).reshape(2, -1)
        return create_binary(walks[0] > 0, stats.norm.cdf(walks[1] / 5), groups)

    assert sum(compute_p_value(simulate(np.random.default_rng(seed))) < 0.05 for seed in range(100)) <= 9


def test_an_effect_within_pairs_is_found():
    pairs, y_true = np.repeat(np.arange(15), 2), np.tile([0, 1], 15)
    assert compute_p_value(create_binary(y_true, (pairs + 3 * y_true + 1) / 20, pairs)) < 0.001


def test_the_verdicts():
    y_true, noise = np.random.default_rng(0).normal(size=(2, 500))
    cases = {"verdict_better": y_true + noise / 2, "verdict_no_evidence": noise / 10}
    for verdict, y_pred in cases.items():
        assert Scores.compute(create_regression(y_true, y_pred), Split.TEST).verdict == verdict
    biased = Scores.compute(create_regression(y_true, y_true + 5), Split.TEST)  # correlated, but worse than the mean
    assert (biased.verdict, biased.p_value) == ("verdict_no_evidence", 0.5)
    assert Scores.compute(create_regression(y_true, y_true), Split.TRAINING).verdict == "verdict_untested"


def test_no_interval_has_zero_width_when_every_prediction_is_correct():
    y_true = np.arange(38) < 11
    metrics = Scores.compute(create_binary(y_true, 0.1 + 0.8 * y_true), Split.TEST).metrics
    assert all(0.5 < metrics[name].low < 0.95 for name in ("f1", "mcc", "roc_auc", "accuracy", "average_precision"))
    assert [name for name, estimate in metrics.items() if estimate.low == estimate.high] == []


@pytest.mark.slow
@pytest.mark.parametrize("design", [(60, 1), (20, 6)])
def test_intervals_cover_the_true_value(design):
    assert all(0.87 <= coverage <= 0.995 for coverage in measure_coverage(*design, 200).values())


def test_a_ranking_is_credited_apart_from_the_predicted_classes(fnn):
    y_true = np.arange(300) < 12
    risk = np.random.default_rng(0).uniform(0, 0.1, 300) + 0.05 * y_true
    result = fnn("evaluate", table=pd.DataFrame({"y": y_true * 1}), predictions=pd.DataFrame({"p_1": risk}))
    assert "verdict_better" in result.codes
    assert 'It finds 0 of 12 "1" and 288 of 288 "0". So the verdict is for how' in result.messages[-1]


def test_evaluate_resamples_patients_and_copies(fnn):
    table = make_regression_table(30).assign(patient=[f"P{n}" for n in range(30)], predicted=lambda t: t.a * 2)

    def get_width(rows, columns):
        result = fnn("evaluate", table=rows[columns], predictions=rows[["predicted"]], target="y")
        return result.read_table("metrics", index_col=0).loc["mae", ["low", "high"]].diff().iloc[1]

    repeated = table.iloc[np.repeat(np.arange(30), 6)]
    for columns in (["patient", "y"], ["y"]):
        assert get_width(repeated, columns) == pytest.approx(get_width(table, ["y"]), rel=0.15)


@pytest.mark.parametrize(
    ("spec", "flags", "split", "row_count"),
    [
        ({}, {}, "validation", 12),
        ({"members": 3, "validation_share": 1 / 3}, {}, "cross_validation", 60),
        ({"validation_share": 0}, {}, "training", 60),
        ({}, {"test_table": make_regression_table(25, seed=1)}, "test", 25),
        ({}, {"test_table": make_regression_table()}, "training", 60),
    ],
)
def test_train_always_writes_metrics_and_says_which_rows_they_are_of(fnn, spec, flags, split, row_count):
    result = fnn.train(make_regression_table(), spec=spec, **flags)
    metrics, predictions = result.read_table("metrics", index_col=0), result.read_table()
    assert (set(metrics.split), len(predictions)) == ({split}, row_count)
    assert np.isnan(metrics.value["p_value"]) == (split == "training")
    assert metrics.value["mae"] == pytest.approx((predictions.predicted_y - predictions.true_y).abs().mean(), rel=1e-5)


@pytest.mark.parametrize("spec", [{}, {"members": 3, "validation_share": 1 / 3}])
def test_a_rows_label_does_not_affect_the_epoch_or_calibration_of_its_own_prediction(fnn, spec):
    table = make_regression_table().assign(y=np.random.default_rng(3).random(60) < 0.5)
    spec |= {"epochs": 30, "learning_rate": 0.1, "calibration": "temperature", "scaling": "none"}
    validation = make_regression_table(20, seed=1).assign(y=[True, False] * 10)
    first = fnn.train(table, spec=spec, validation_table=validation).read_table()
    validation.loc[::2, "y"] = False  # one of the two halves
    second = fnn.train(table, spec=spec, validation_table=validation).read_table()
    assert first.p_True[::2].equals(second.p_True[::2])
    assert not first.p_True[1::2].equals(second.p_True[1::2])


def test_scores_by_a_column(fnn):
    table = make_classification_table(["p", "q"], 120).assign(site=["north", "south", "north", "north"] * 30)
    result = fnn("evaluate", model=fnn.train(table[:40]).model, table=table[40:], score_by="site", render=True)
    rows = result.read_table()[(table.site[40:] == "north").to_numpy()]
    assert result.metrics["accuracy_site=north"] == pytest.approx((rows.predicted_y == rows.true_y).mean())
    assert result.metrics[["accuracy_site_alone", "roc_auc_site_alone"]].tolist() == [0.75, 0.75]
    assert '"site" alone' in result.report
