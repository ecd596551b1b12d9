import numpy as np
import pandas as pd
import pytest

from galaxy_fnn import load_model
from galaxy_fnn.inspection.explainer import Explainer
from helpers import make_classification_table, make_regression_table


def make_table(row_count, noise_columns, seed=0):
    """Only a, b and color matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, noise_columns + 2)).round(3)).add_prefix("noise")
    table = table.rename(columns={"noise1": "a", "noise4": "b"}).assign(
        color=rng.choice(["red", "green", "blue"], row_count)
    )
    return table.assign(
        y=3 * table.a + 2 * np.abs(table.b) + 3 * (table.color == "red") + rng.normal(0, 0.1, row_count)
    )


def is_complete(attributions):
    difference = attributions.prediction - attributions.baseline
    return ((attributions.filter(like="from_").sum(axis=1) - difference).abs() <= 0.01 * difference.abs() + 1e-7).all()


@pytest.mark.slow
def test_relevant_columns_rank_first_and_attributions_add_up(fnn):
    model, test = fnn("train", table=make_table(600, 10), target="y", effort="fast").model, make_table(200, 10, seed=1)
    result = fnn("explain", model=model, table=test)
    importances, attributions = result.read_table("importances"), result.read_table("attributions")
    assert set(importances.column[:3]) == {"a", "b", "color"}
    assert importances.low[2] > 10 * importances.high[3]
    assert is_complete(attributions)
    assert attributions.prediction.to_numpy() == pytest.approx(
        fnn("predict", model=model, table=test).read_table().predicted_y, abs=1e-4
    )
    unlabeled = fnn("explain", model=model, table=test.drop(columns="y"), rows=20)
    assert set(unlabeled.read_table("importances").column[:3]) == {"a", "b", "color"}


def test_a_linear_model_is_explained_by_its_slopes(fnn):
    table = make_regression_table(300)
    model = fnn.train(table, spec={"layers": "none", "epochs": 60, "learning_rate": 0.02, "validation_share": 0}).model
    attributions = fnn("explain", model=model, table=table, rows=300).read_table("attributions")
    assert attributions.from_a.to_numpy() == pytest.approx(2 * (table.a - table.a.median()), abs=0.1)
    explainer = Explainer(load_model(model))
    values = [table.a.to_numpy(), table.b.to_numpy()]
    dependence = explainer.compute_dependence(
        explainer.transformer.transform(values), explainer.transformer.encoders[1], values[1], 0
    )
    assert np.polyfit(dependence.grid.coordinates, dependence.means, 1)[0] == pytest.approx(-1, abs=0.03)


def test_classes_missing_values_and_embedded_categories_add_up(fnn):
    table = make_classification_table(list("pqr"), 300).assign(
        shop=[f"s{n % 75}" for n in range(300)], b=lambda t: t.b.where(t.b < 1)
    )
    model = fnn.train(table, spec={"epochs": 20, "learning_rate": 0.02}, categorical="shop").model
    predicted, selected = (
        fnn("explain", model=model, table=table, rows=40, **flags).read_table("attributions")
        for flags in ({}, {"output": "q"})
    )
    assert predicted.explained.tolist() == table.y[:40].tolist()
    assert set(selected.explained) == {"q"}
    assert is_complete(predicted) and is_complete(selected)
    assert predicted.from_shop.abs().max() > 0.01


@pytest.mark.slow
def test_thousands_of_columns_are_screened(fnn):
    table = make_table(120, 1500).assign(y=lambda t: np.where(t.a > 0, "p", "q"))
    result = fnn("explain", model=fnn("train", table=table, target="y", effort="fast").model, table=table[:40])
    importances = result.read_table("importances")
    assert (importances.column[0], len(importances), importances.importance.count()) == ("a", 1503, 100)
