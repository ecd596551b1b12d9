"""Each task learns a known problem, through the real commands."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn import metrics as sk
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from galaxy_fnn.commands.training_job import read_job
from galaxy_fnn.options.tools import TrainOptions
from helpers import make_classification_table, make_regression_table

TRAINING = {"layers": "16:tanh", "epochs": 60, "learning_rate": 0.02}


def split_table(table):
    return train_test_split(table, test_size=0.3, random_state=0)


@pytest.mark.slow
def test_regression_on_diabetes(fnn):
    train, test = split_table(datasets.load_diabetes(as_frame=True, scaled=False).frame)
    result = fnn("train", table=train, target="target", test_table=test, effort="fast")
    assert result.metrics["r2"] > 0.33  # least squares gets 0.39
    assert result.metrics["r2"] == pytest.approx(sk.r2_score(test.target, result.read_table().predicted_target))


def test_several_targets_come_back_in_their_own_units(fnn):
    train, test = split_table(make_regression_table(300).assign(z=lambda t: 1e9 + 1000 * t.b))
    result = fnn.train(train, ["y", "z"], TRAINING, test_table=test)
    assert min(result.metrics["r2_y"], result.metrics["r2_z"]) > 0.97
    assert np.abs(result.read_table().predicted_z - test.z.to_numpy()).mean() < 100


@pytest.mark.slow
def test_binary_on_breast_cancer(fnn):
    table = datasets.load_breast_cancer(as_frame=True).frame.replace({"target": {0: "malignant", 1: "benign"}})
    train, test = split_table(table)
    result = fnn("train", table=train, target="target", test_table=test, effort="fast")
    assert result.metrics["accuracy"] > 0.94
    assert result.metrics["roc_auc"] == pytest.approx(
        sk.roc_auc_score(test.target == "malignant", result.read_table().p_malignant)
    )
    assert result.get_fields("binary_task")["positive"] == "malignant"
    sensitive = fnn("predict", model=result.model, table=test, threshold=0.01).read_table()
    assert ((sensitive.predicted_target == "malignant") == (sensitive.p_malignant > 0.01)).all()


@pytest.mark.slow
def test_multiclass_on_wine(fnn):
    train, test = split_table(datasets.load_wine(as_frame=True).frame)
    result = fnn("train", table=train, target="target", task="multiclass", test_table=test)
    assert result.metrics["accuracy"] > 0.92
    assert result.metrics["log_loss"] == pytest.approx(
        sk.log_loss(test.target, result.read_table().filter(like="p_")), rel=1e-4
    )
    uncalibrated = fnn.train(
        train, "target", {"layers": "4", "epochs": 2, "validation_share": 0}, task="multiclass", test_table=test
    ).metrics
    assert uncalibrated["loss"] == pytest.approx(uncalibrated["log_loss"], rel=1e-4)
    reevaluated = fnn("evaluate", table=test, predictions=result.directory / "predictions.tsv")
    assert reevaluated.metrics["log_loss"] == pytest.approx(result.metrics["log_loss"], rel=1e-4)


def test_multilabel_as_columns_or_as_lists(fnn):
    table = make_regression_table(300).drop(columns="y")
    labels = pd.DataFrame({"far": table.a + table.b > 1, "right": table.a > 0, "up": table.b > 0}).astype(int)
    columns = fnn.train(table, None, TRAINING, labels=labels, test_table=table, test_labels=labels)
    assert columns.metrics["f1"] > 0.95
    listed = table.assign(y=[";".join(labels.columns[row == 1]) for row in labels.to_numpy()])
    lists = fnn.train(listed, "y", TRAINING, test_table=listed)
    pd.testing.assert_frame_equal(lists.read_table().filter(like="p_"), columns.read_table().filter(like="p_"))
    assert "far,right,up" in set(lists.read_table().predicted_y)


def test_poisson_takes_counts_as_they_are(fnn):
    table = make_regression_table(300).assign(y=lambda t: np.random.default_rng(0).poisson(1000 * np.exp(t.a / 2)))
    result = fnn.train(table, "y", TRAINING | {"loss": "poisson"}, test_table=table)
    assert result.metrics["r2"] > 0.9


def test_one_versus_rest_outputs_give_probabilities(fnn):
    table = make_classification_table(list("pqr"))
    result = fnn.train(table, "y", TRAINING | {"output_activation": "sigmoid"}, test_table=table)
    assert result.read_table().filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-6)
    assert result.metrics["accuracy"] > 0.9


def test_a_category_with_a_thousand_levels_is_learned(fnn):
    rng = np.random.default_rng(0)
    shop = rng.integers(1000, size=10_000)
    train, test = split_table(pd.DataFrame({"shop": [f"s{n}" for n in shop], "y": rng.normal(size=1000)[shop]}))
    result = fnn.train(
        train, "y", {"epochs": 15, "batch_size": 128, "learning_rate": 0.01}, test_table=test, categorical="shop"
    )
    assert result.metrics["r2"] > 0.9
    assert result.metadata.transformer.shape.width == 1


def test_a_weight_column_scales_each_rows_loss(fnn):
    table = make_regression_table(200)
    both = pd.concat([table.assign(w=1), table.assign(y=-table.y, w=0)])
    assert fnn.train(both, "y", TRAINING, weight="w", test_table=table).metrics["r2"] > 0.95


def test_validation_rows_from_a_table_are_weighted_too(fnn):
    table = make_classification_table(["p", "q", "q", "q"]).assign(w=[1, 1, 2, 3] * 15)
    paths = {name: fnn.write_file(table) for name in ("table", "validation_table")}
    weights = read_job(TrainOptions(**paths, target=["y"], weight=["w"], balance=True)).inputs.data.sample_weight
    assert weights[:4].tolist() == weights[60:64].tolist() == pytest.approx([2, 1 / 3, 2 / 3, 1])


@pytest.mark.parametrize(
    "labels", [("Healthy", "Cirrhosis"), ("control", "case"), ("normal", "tumor"), ("non-responder", "responder")]
)
def test_the_disease_is_positive_even_if_it_is_the_more_frequent_class(fnn, labels):
    assert fnn.read_dataset(make_classification_table([*labels, labels[1]])).task.classes == list(labels)


@pytest.mark.parametrize("task", ["regression", "multilabel"])
def test_rows_that_lack_some_targets_count_for_the_others(fnn, task):
    table, names = make_regression_table(300)[["a", "b"]], ["u", "v", "w"]
    full = pd.DataFrame({"u": table.a, "v": table.b, "w": table.a - table.b})
    full = full if task == "regression" else (full > 0).astype(int)
    sparse = table.join(full.mask(np.random.default_rng(0).random(full.shape) < 0.6))
    result = fnn.train(sparse, "u:w", {"epochs": 40, "learning_rate": 0.02}, test_table=sparse, render=True)
    assert result.get_fields("validation_split")["train_count"] == round(0.8 * sparse[names].notna().any(axis=1).sum())
    predictions, known = result.read_table(), sparse.v.notna()
    if task == "regression":
        assert result.metrics["r2_v"] == pytest.approx(r2_score(sparse.v[known], predictions.predicted_v[known]))
    else:
        assert result.metrics["roc_auc_v"] == pytest.approx(roc_auc_score(sparse.v[known], predictions.p_v[known]))
    assert result.metrics["r2" if task == "regression" else "roc_auc"] > 0.97
    ranking = fnn("compare", table=sparse, target="u:w", spec=fnn.write_tiny_spec(), folds=2).read_table("ranking")
    assert ranking.model[0] == "Linear model"
    assert fnn("explain", model=result.model, table=sparse).read_table("importances").importance.min() > 0


def test_a_class_that_training_never_saw_counts_as_wrong(fnn):
    model = fnn.train(make_classification_table(["p", "q"]), "y", TRAINING).model
    result = fnn("evaluate", model=model, table=make_classification_table(["p", "q", "new"]))
    assert result.metrics["accuracy_new"] == 0
    assert result.metrics["accuracy"] == pytest.approx(2 / 3, abs=0.04)
