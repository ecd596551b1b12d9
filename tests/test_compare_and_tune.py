import json

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.errors import Message
from galaxy_fnn.model_selection.cv_results import Candidate, CvResults
from galaxy_fnn.splitting import SplitConstraints, make_cv_folds
from helpers import assert_error, make_classification_table, make_regression_table

TRAINING = {"epochs": 40, "learning_rate": 0.02}
NO_GAIN = {"verdict_no_evidence", "verdict_too_few_rows"}
CURVED = make_regression_table(300).assign(y=lambda table: table.a * table.b)
EMPTY_SPACE = dict.fromkeys(["depths", "widths", "activations", "dropouts", "weight_decays", "learning_rates"], "")


@pytest.mark.slow
def test_the_better_spec_wins_and_is_written(fnn):
    specs = [
        fnn.write_tiny_spec(layers="none", **TRAINING),
        fnn.write_tiny_spec(layers="24:tanh", **TRAINING),
        fnn.write_tiny_spec(optimizer="sgd", learning_rate=1e4),
    ]
    result = fnn("compare", table=CURVED, target="y", spec=specs, shuffled=True)
    ranking, predictions = result.read_table("ranking"), result.read_table()
    assert ranking.model[0].startswith("Spec 2: 24 tanh")
    assert (result.directory / "spec.json").read_text() == specs[1].read_text()
    assert Message("better_than_model", name="linear model") in result.messages
    assert {"control_passed", "diverged"} <= set(result.codes)
    assert predictions.true_y.to_numpy() == pytest.approx(CURVED.y)
    by_fold = ((predictions.predicted_y - predictions.true_y) ** 2).groupby(predictions.fold).mean() ** 0.5
    assert by_fold.mean() == pytest.approx(ranking.rmse[0])


def test_a_better_linear_model_is_reported(fnn):
    result = fnn(
        "compare", table=make_regression_table(200), target="y", spec=fnn.write_tiny_spec(layers="8:relu", epochs=10)
    )
    assert Message("worse_than_model", name="linear model") in result.messages


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", [["p", "q"] * 30, np.random.default_rng(1).normal(size=60)], ids=["classes", "numbers"]
)
def test_pure_noise_is_called_chance(fnn, target):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 1200)).round(3)).add_prefix("gene").assign(y=target)
    assert NO_GAIN & set(fnn("compare", table=table, target="y", folds=3).codes)


def test_grouped_folds_expose_a_model_that_memorizes_patients(fnn):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 6)
    table = pd.DataFrame(rng.normal(size=(40, 20))[patient] + rng.normal(0, 0.05, (240, 20))).add_prefix("x")
    table["y"] = np.where(patient % 2, "p", "q")
    flags = {"target": "y", "spec": fnn.write_tiny_spec(layers="32:relu", **TRAINING), "baselines": False}
    assert "verdict_better" in fnn("compare", table=table, **flags).codes
    grouped = fnn("compare", table=table.assign(person=patient), group="person", **flags)
    assert NO_GAIN & set(grouped.codes)
    assert (grouped.read_table().fold.groupby(patient).nunique() == 1).all()


def test_multilabel_and_many_levels_reach_the_baselines(fnn):
    table = make_classification_table(["p", "q", "p,q"], 300).assign(shop=[f"s{n % 100}" for n in range(300)])
    ranking = fnn("compare", table=table, target="y", spec=fnn.write_tiny_spec(), folds=2, repeats=2).read_table(
        "ranking", index_col="model"
    )
    assert ranking.accuracy["Boosted trees"] > 0.8


def test_folds_in_time_never_train_on_the_future():
    times = np.random.default_rng(0).permutation(60)
    folds = make_cv_folds(SplitConstraints(np.zeros(60, int), times=times), 5, 1, seed=0)
    assert [
        (times[f.train_indices].max(), times[f.validation_indices].min(), len(f.validation_indices)) for f in folds
    ] == [(n - 1, n, 10) for n in range(10, 60, 10)]


def test_the_interval_equals_nadeau_and_bengio_on_paper():
    candidate = Candidate(name="", scores={"rmse": [11, 12, 13, 14, 15]})
    score = CvResults.model_construct(test_train_ratio=20 / 80).estimate_score(candidate, "rmse")
    assert (score.low, score.value, score.high) == pytest.approx((13 - 2.9449, 13, 13 + 2.9449), abs=1e-3)


def test_a_grid_tries_each_combination_once_and_its_best_spec_trains(fnn):
    space = EMPTY_SPACE | {"depths": "0,1", "optimizers": "adam,nadam", "batch_sizes": "16"}
    result = fnn(
        "tune",
        table=CURVED,
        target="y",
        spec=fnn.write_tiny_spec(layers="24:tanh", members=2, **TRAINING),
        search="grid",
        **space,
    )
    trials, best = result.read_table("trials"), json.loads((result.directory / "spec.json").read_text())
    assert sorted(zip(trials.depth, trials.optimizer, strict=True)) == [
        (0, "adam"),
        (0, "nadam"),
        (1, "adam"),
        (1, "nadam"),
    ]
    assert (len(best["layers"]), best["batch_size"], best["members"]) == (1, 16, 2)
    assert best["optimizer"] == trials.optimizer[trials.val_loss.idxmin()]
    assert result.get_fields("best_trial")["number"] == trials.val_loss.idxmin() + 1
    assert (
        fnn("train", table=CURVED, target="y", spec=result.directory / "spec.json", test_table=CURVED).metrics["r2"]
        > 0.9
    )


@pytest.mark.slow
@pytest.mark.parametrize("search", ["random", "bayesian"])
def test_a_search_prunes_and_is_reproducible(fnn, search):
    flags = {
        "table": make_regression_table(),
        "target": "y",
        "spec": fnn.write_tiny_spec(epochs=20),
        "search": search,
        "trials": 12,
    }
    first, second = (
        fnn("tune", **flags, **EMPTY_SPACE | {"learning_rates": "1e-5:0.1"}).read_table("trials") for _ in range(2)
    )
    assert first.drop(columns="seconds").equals(second.drop(columns="seconds"))
    assert (first.epochs[first.state == "pruned"] < 20).sum() > 0
    assert first.learning_rate[first.val_loss.idxmin()] > 1e-3


def test_an_exhausted_budget_stops_the_running_trial(fnn):
    trials = fnn("tune", table=CURVED, target="y", spec=fnn.write_tiny_spec(epochs=500), minutes=0).read_table("trials")
    assert trials[["state", "epochs"]].to_numpy().tolist() == [["out of time", 1]]


@pytest.mark.parametrize(
    "space", [{"widths": "0:8"}, {"activations": "relu,rleu"}, {"dropouts": "0:0.1:0.2"}, {"depths": "999"}]
)
def test_an_invalid_range_is_refused_before_any_trial(fnn, space):
    assert_error(
        fnn.get_error("tune", table=CURVED, target="y", **space), "invalid_search_range", option=next(iter(space))
    )


@pytest.mark.slow
def test_merged_jobs_rank_as_one_job_does(fnn):
    data, specs = (
        {"table": make_regression_table(), "target": "y", "folds": 3},
        [fnn.write_tiny_spec(), fnn.write_tiny_spec(layers="none", epochs=9)],
    )
    together = fnn("compare", **data, spec=specs, shuffled=True)
    apart = [fnn("compare", **data, spec_for_job=spec, shuffled=True).directory / "scores.json" for spec in specs]
    merged = fnn("rank", scores=apart)
    for name in ("ranking.tsv", "spec.json"):
        assert (merged.directory / name).read_text() == (together.directory / name).read_text()
    other_folds = fnn("compare", **data, spec=specs[0], seed=1, baselines=False).directory / "scores.json"
    assert_error(fnn.get_error("rank", scores=[*apart, other_folds]), "scores_from_other_folds", number=3)
    assert_error(fnn.get_error("rank", scores=specs[0]), "invalid_scores", number=1)


def test_three_folds_are_enough_for_a_strong_effect(fnn):
    result = fnn("compare", table=make_regression_table(), target="y", spec=fnn.write_tiny_spec(**TRAINING), folds=3)
    assert "verdict_better" in result.codes
    assert result.metrics["p_value"] < 0.001


def test_balanced_classes_and_another_ranking_metric(fnn):
    table = make_regression_table(400)
    table["y"] = table.a + np.roll(table.b, 1) > 2
    flags = {"table": table, "target": "y", "spec": fnn.write_tiny_spec(**TRAINING), "folds": 3, "balance": True}
    result = fnn("compare", **flags, render=True)
    assert result.read_table("ranking").model.tolist().index("Guessing") >= 2
    assert "(AUC 0." in result.report
    by_f1 = fnn("rank", scores=result.directory / "scores.json", rank_by="f1").read_table("ranking")
    assert by_f1.f1.is_monotonic_decreasing
    assert_error(fnn.get_error("compare", **flags, rank_by="rmse"), "ranking_metric_unsuited")


def test_the_linear_baseline_is_not_overconfident_on_wide_noise(fnn):
    table = pd.DataFrame(np.random.default_rng(0).poisson(3, (60, 300))).add_prefix("g").assign(y=["p", "q"] * 30)
    ranking = fnn("compare", table=table, target="y", spec=fnn.write_tiny_spec(), folds=3).read_table(
        "ranking", index_col=1
    )
    assert ranking.log_loss["Linear model"] < 1.1 * ranking.log_loss["Guessing"]


def test_several_targets_count_alike_whatever_their_units(fnn):
    table, flags = make_regression_table(), {"target": "y,z", "spec": fnn.write_tiny_spec(), "folds": 2}
    first, second = (
        fnn("compare", table=table.assign(z=unit * table.b**2), **flags).read_table("ranking") for unit in (1, 1000)
    )
    assert first.columns[2] == "scaled_rmse"
    assert first.scaled_rmse.tolist() == pytest.approx(second.scaled_rmse, rel=1e-3)


def test_rank_refuses_other_data_under_the_same_names(fnn):
    flags = {"target": "y", "spec": fnn.write_tiny_spec(), "folds": 2, "baselines": False}
    tables = make_regression_table(), make_regression_table().assign(b=lambda t: t.b + 1)
    scores = [fnn("compare", table=table, **flags).directory / "scores.json" for table in tables]
    assert_error(fnn.get_error("rank", scores=scores), "scores_from_other_folds")
