"""Fit and predict one table with RealMLP-TD, untuned. Run it with a Python that has pytabkit.

Usage: realmlp.py DIRECTORY TARGET TASK. Prints the seconds of fitting and predicting, without imports.
"""

import sys
import time
import warnings

import pandas as pd
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor


def main(directory: str, target: str, task: str) -> None:
    train, test = (pd.read_csv(f"{directory}/{part}.tsv.gz", sep="\t") for part in ("train", "test"))
    y, _ = train.pop(target).to_numpy(), test.pop(target)
    fills = train.median(numeric_only=True)
    text = [name for name in train if name not in fills]
    train, test = (rows.fillna(fills).fillna("missing").astype(dict.fromkeys(text, object)) for rows in (train, test))
    if task == "regression":
        model = RealMLP_TD_Regressor(random_state=0, n_threads=2)
    else:
        model = RealMLP_TD_Classifier(random_state=0, n_threads=2, use_ls=False, val_metric_name="cross_entropy")
        y = pd.factorize(y, sort=True)[0]
    start = time.perf_counter()
    model.fit(train, y)
    model.predict(test)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
