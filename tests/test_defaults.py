"""The recommended network, and its initial weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.nn.initializers import compute_initial_weights
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape
from helpers import make_classification_table, make_regression_table

SHORT_SPEC = '{"format_version": 2, "epochs": 3}'


def initialize_weights(x, y, layers):
    spec = resolve_config(ModelConfig.validate_options({"layers": layers, "linear_path": True}), "regression", *x.shape)
    return compute_initial_weights(
        Architecture(spec.spec, InputShape(x.shape[1], x.shape[1]), 1), x, y, np.ones(len(x)), np.arange(len(x))
    )


def test_bins_rise_between_quantiles_and_components_are_whitened():
    x = np.random.default_rng(0).lognormal(size=(1000, 3)) @ np.triu(np.ones((3, 3)))
    weights = initialize_weights(x, x[:, :1], "features:4:2")
    slopes, offsets = weights["bins"]
    assert -offsets / slopes == pytest.approx(np.quantile(x, [0, 0.25, 0.5, 0.75], axis=0), rel=0.01)
    components = x @ weights["components"][0] + weights["components"][1]
    assert components.T @ components / 1000 == pytest.approx(np.eye(2), abs=1e-6)


def test_the_linear_path_finds_known_slopes():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.1, (200, 3))  # too small for smooth clipping to matter
    kernel, bias = initialize_weights(x, x @ [[2], [-1], [0]] + 5 + rng.normal(0, 0.001, (200, 1)), "none")["ridge"]
    assert [*kernel.ravel(), *bias] == pytest.approx([2, -1, 0, 5], abs=0.01)


@pytest.mark.slow
def test_a_wide_table_of_few_rows_is_no_worse_than_ridge(fnn):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(260, 5)) @ rng.normal(size=(5, 400)) + rng.normal(size=(260, 400))
    table = pd.DataFrame(x.round(3)).add_prefix("x").assign(y=x[:, :20].sum(axis=1) + rng.normal(size=260))
    ridge = RidgeCV(np.logspace(-2, 4, 13)).fit(x[:60], table.y[:60]).predict(x[60:])
    rmse = fnn("train", table=table[:60], target="y", test_table=table[60:]).metrics["rmse"]
    assert rmse < 1.1 * np.sqrt(np.mean((ridge - table.y[60:]) ** 2))


@pytest.mark.slow
def test_the_default_configuration_is_an_ordinary_spec(fnn):
    table = make_regression_table(100)
    first = fnn("train", table=table, target="y", test_table=table, spec=fnn.write_file(SHORT_SPEC))
    assert first.metadata.config.network == "layers"
    assert (
        fnn("train", table=table, target="y", test_table=table, spec=first.directory / "trained_spec.json")
        .read_text()
        .equals(first.read_text())
    )


def test_the_users_settings_are_kept():
    spec = resolve_config(
        ModelConfig.validate_options({"epochs": 7, "optimizer": "sgd", "members": 2, "averaging": 0}), "binary", 500, 9
    )
    assert (spec.epochs, spec.optimizer, spec.members, spec.averaging) == (7, "sgd", 2, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "table",
    [
        make_regression_table(3),
        make_classification_table(["p", "q"], 4),
        make_classification_table(["p", "q", "p,q"]),
        make_regression_table().assign(a=0, b=0),
        make_regression_table(200).assign(shop=[f"s{n % 70}" for n in range(200)]).drop(columns=["a", "b"]),
        make_regression_table().assign(a=list("uvw") * 20).drop(columns="b"),
    ],
    ids=["three rows", "four rows", "multilabel", "constant", "only embedded", "only a category"],
)
def test_degenerate_tables_give_finite_predictions(fnn, table):
    predictions = fnn("train", table=table, target="y", test_table=table, spec=fnn.write_file(SHORT_SPEC)).read_table()
    assert np.isfinite(predictions.select_dtypes("number")).all(axis=None)
