"""Real tables, as they are."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow
SUITE = "cars concrete ames computers deliveries meats churn credit cells hpc alzheimer leukemia".split()  # noqa: SIM905


def test_the_tutorial_network_is_level_with_galaxy_ml(fnn, reference_data):
    spec = fnn.write_tiny_spec(layers="12:relu,8:relu", epochs=150, batch_size=50, optimizer="adam", loss="mse")
    names = {"table": "X_train", "labels": "y_train", "test_table": "X_test", "test_labels": "y_test"}
    files = {flag: reference_data / "cars" / f"{name}.tsv" for flag, name in names.items()}
    scores = [fnn("train", spec=spec, seed=seed, **files).metrics["r2"] for seed in range(10)]
    print("R² by seed:", np.round(scores, 4), "median", np.median(scores))
    assert np.median(scores) >= 0.845


@pytest.mark.parametrize("name", SUITE)
def test_suite_tables_train_and_predict_with_every_column(fnn, reference_data, name):
    entry = pd.read_csv(reference_data / "suite" / "tables.tsv", sep="\t", index_col="name").loc[name]
    directory = reference_data / "suite" / name
    trained = fnn.train(directory / "train.tsv.gz", entry.target)
    predictions = fnn("predict", model=trained.model, table=directory / "test.tsv.gz").read_table()
    assert len(trained.metadata.transformer.encoders) == entry.features
    assert len(predictions) == entry.test_rows
    assert predictions.notna().all(axis=None)
