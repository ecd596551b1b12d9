"""The Python API, against the commands and scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from galaxy_fnn import FNNEstimator, load_model
from helpers import TEST_DATA, expect_error, get_fields, make_classification_table, make_regression_table

SMALL = {"layers": "8:tanh", "epochs": 30, "learning_rate": 0.03}
PATIENTS = pd.read_csv(TEST_DATA / "patients.csv", dtype={"patient": str}, parse_dates=["visit"])


def test_it_fits_the_model_that_train_fits(fnn, tmp_path):
    spec = TEST_DATA / "spec.json"
    estimator = FNNEstimator(spec=spec, random_state=3).fit(PATIENTS.drop(columns="diagnosis"), PATIENTS.diagnosis)
    estimator.save(tmp_path / "saved.h5")
    trained = fnn("train", table=TEST_DATA / "patients.csv", target="diagnosis", spec=spec, seed=3)
    first, second = (
        fnn("predict", model=m, table=TEST_DATA / "patients.csv") for m in (trained.model, tmp_path / "saved.h5")
    )
    assert first.read_text().equals(second.read_text())
    assert estimator.predict(PATIENTS).tolist() == first.read_table().predicted_diagnosis.tolist()
    assert estimator.feature_names_in_.tolist() == ["hospital", "visit", "age", "smoker", "marker"]
    assert get_fields(estimator.diagnostics_, "id_column") == {"column": "patient"}


def test_a_loaded_model_predicts_as_the_command_does(fnn):
    expected = fnn("predict", model=TEST_DATA / "patients.h5", table=TEST_DATA / "patients.csv").read_table()
    estimator, shuffled = load_model(TEST_DATA / "patients.h5"), PATIENTS.sample(frac=1, random_state=0).iloc[:, ::-1]
    predicted = estimator.predict_frame(shuffled).sort_index()
    pd.testing.assert_frame_equal(predicted, expected[predicted.columns], check_dtype=False)
    assert estimator.score(PATIENTS, PATIENTS.diagnosis) == sk.accuracy_score(
        PATIENTS.diagnosis, expected.predicted_diagnosis
    )
    with expect_error("missing_columns", columns=["age"]):
        estimator.predict(PATIENTS.drop(columns="age"))


@pytest.mark.parametrize("labels", [["ill", "well", "well"], [7, 10], [True, False], [10, 2, 33]], ids=str)
def test_classes_are_sorted_and_keep_their_type(labels, tmp_path):
    table = make_classification_table(labels)
    x, y = table[["a", "b"]].to_numpy(), np.array(table.y.tolist())
    estimator = FNNEstimator("multiclass" if len(set(labels)) > 2 else "auto", **SMALL).fit(x, y)
    estimator.save(tmp_path / "model.h5")
    for fitted in (estimator, load_model(tmp_path / "model.h5")):
        assert fitted.classes_.tolist() == sorted(set(labels))
        assert sk.accuracy_score(y, fitted.predict(x)) == fitted.score(x, y) > 0.9
        assert (fitted.classes_[fitted.predict_proba(x).argmax(axis=1)] == fitted.predict(x)).all()


def test_several_targets_are_scored_as_scikit_learn_scores_them():
    table = make_regression_table().assign(z=lambda t: 100 * t.a)
    estimator = FNNEstimator(**SMALL).fit(table[["a", "b"]], table[["y", "z"]])
    assert estimator.score(table, table[["z", "y"]]) == pytest.approx(
        sk.r2_score(table[["y", "z"]], estimator.predict(table))
    )
    assert is_regressor(estimator) and not hasattr(estimator, "predict_proba") and not hasattr(estimator, "classes_")


def test_it_works_in_cross_validation_and_grid_search():
    table = make_classification_table(["ill", "well", "well"], 90)
    estimator = FNNEstimator("binary", **SMALL)
    assert is_classifier(estimator)
    assert clone(estimator).get_params() == estimator.get_params()
    assert cross_val_score(estimator, table[["a", "b"]], table.y, cv=2, scoring="roc_auc").min() > 0.9
    search = GridSearchCV(estimator, {"learning_rate": [0.0, 0.03]}, cv=2).fit(table[["a", "b"]], table.y)
    assert search.best_params_ == {"learning_rate": 0.03}


def test_weights_and_groups_reach_training():
    table = make_regression_table(100)
    both, groups = pd.concat([table, table.assign(y=-table.y)]), np.arange(200) % 5
    estimator = FNNEstimator(**SMALL).fit(both[["a", "b"]], both.y, sample_weight=np.repeat([1, 0], 100), groups=groups)
    assert estimator.score(table, table.y) > 0.9
    assert len(set(groups[estimator.validation_rows_.indices])) == 1


def test_invalid_arguments_are_refused():
    table = make_regression_table()
    with pytest.raises(NotFittedError):
        FNNEstimator().predict(table)
    with expect_error("frame_length_mismatch", count=59, expected=60):
        FNNEstimator().fit(table[["a", "b"]], table.y[1:])
    with expect_error("invalid_number", column="a", value="inf"):
        FNNEstimator().fit(table[["a", "b"]].assign(a=[np.inf, *table.a[1:]]), table.y)
    with expect_error("unknown_option", name="epoch"):
        FNNEstimator(spec={"epoch": 3}).fit(table[["a", "b"]], table.y)
    with expect_error("invalid_choice", name="task"):
        FNNEstimator("clustering").fit(table[["a", "b"]], table.y)
