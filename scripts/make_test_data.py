"""Write test-data/ and the lessons' tables. All but scikit-learn's digits are synthetic, from fixed seeds."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat
from sklearn.datasets import load_digits

from galaxy_fnn import cli

ROOT = Path(__file__).parent.parent
TEST_DATA = ROOT / "test-data"
XOR = pd.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1], "answer": [0, 1, 1, 0]})
CAR_TRAINING_ROWS, CAR_TEST_ROWS = 723, 242


def make_car_table(rng: np.random.Generator) -> pd.DataFrame:
    """The amount spent rises with income and credit, levels off, and is noisy. Scaled to 0-1."""
    row_count = CAR_TRAINING_ROWS + CAR_TEST_ROWS
    age = rng.integers(19, 61, row_count)
    income = np.clip(rng.normal(2500 + 95 * age, 2600), 0, 12_000)
    miles = np.clip(rng.gamma(4, 4 + income / 2500), 5, 100)
    debt = np.clip(rng.gamma(1.2, 2000 + 1.6 * income), 0, 60_000)
    means = 0.45 * (income - 6000) / 1000 + (debt - 14_000) / 11_000 + (miles - 25) / 30 + (age - 40) / 30
    sales = np.clip(30_000 / (1 + np.exp(0.6 - 0.7 * means)) + rng.normal(0, 2600, row_count), 500, 30_000)
    table = pd.DataFrame(
        {
            "age": age,
            "gender": rng.integers(0, 2, row_count),
            "miles": miles,
            "debt": debt,
            "income": income,
            "sales": sales,
        }
    )
    return ((table - table.min()) / (table.max() - table.min())).round(5)


def make_patient_table(rng: np.random.Generator, row_count: int = 160) -> pd.DataFrame:
    """Ids, a group, categories, a date, missing values and a text target."""
    marker, smoker = rng.normal(5, 2, row_count), rng.choice(["yes", "no"], row_count)
    risk = marker + 2 * (smoker == "yes") + rng.normal(0, 0.8, row_count)
    return pd.DataFrame(
        {
            "patient": [f"{number:03}" for number in range(1, row_count + 1)],
            "hospital": rng.choice(["north", "south", "east", "west", "harbour", "hill"], row_count),
            "visit": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, row_count), unit="D"),
            "age": np.where(rng.random(row_count) < 0.08, np.nan, rng.integers(20, 85, row_count)),
            "smoker": smoker,
            "marker": marker.round(2),
            "diagnosis": np.where(risk > 6.8, "ill", "healthy"),
        }
    )


def make_expression_tables(
    rng: np.random.Generator, sample_count: int = 36, gene_count: int = 40
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes in row_count, and a sample sheet in another order that lists more samples."""
    sheet = pd.DataFrame(
        {
            "sample": [f"S{n:02}" for n in range(sample_count + 4)],
            "tissue": np.resize(["liver", "lung", "skin"], sample_count + 4),
        }
    )
    levels = rng.normal(8, 1, (gene_count, sample_count))
    levels += 4 * (np.arange(gene_count)[:, None] % 3 == np.arange(sample_count) % 3)
    matrix = pd.DataFrame(levels.round(2), columns=sheet["sample"][:sample_count])
    matrix.insert(0, "gene", [f"gene{number}" for number in range(1, gene_count + 1)])
    return matrix, sheet.sample(frac=1, random_state=rng)


def make_wave_table(row_count: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x = (np.arange(row_count) + rng.random(row_count)) * 6 / row_count - 3
    return pd.DataFrame({"x": x, "y": np.sin(1.5 * x) + 0.3 * x + rng.normal(0, 0.35, row_count)}).round(3)


def make_spiral_table(row_count: int = 600) -> pd.DataFrame:
    rng, arm = np.random.default_rng(1), np.arange(row_count) % 2
    angle = np.sqrt(rng.uniform(0.02, 1, row_count)) * 2.5 * np.pi
    x, y = (angle * part(angle + np.pi * arm) + rng.normal(0, 0.45, row_count) for part in (np.cos, np.sin))
    return pd.DataFrame({"x": x, "y": y, "arm": np.where(arm, "second", "first")}).round(3)


def make_lesson_tables() -> dict[str, pd.DataFrame]:
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"}).astype(int)
    return {
        "lesson-xor/test-data/xor.tsv": XOR,
        "lesson-deep-networks/test-data/spirals.tsv": make_spiral_table(),
        "lesson-learning-rate/test-data/wave.tsv": make_wave_table(200, 1),
        "lesson-batch-size/test-data/wave.tsv": make_wave_table(200, 1),
        "lesson-overfitting/test-data/few_rows.tsv": make_wave_table(16, 2),
        "lesson-overfitting/test-data/many_rows.tsv": make_wave_table(300, 3),
        "lesson-overfitting/test-data/validation_rows.tsv": make_wave_table(200, 4),
        "lesson-digits/test-data/digits.tsv": digits,
    }


def make_all_tables() -> dict[Path, str]:
    rng = np.random.default_rng(2027)
    table = make_car_table(rng)
    tables: dict[str, pd.DataFrame] = {}
    for part, rows in (("train", table[:CAR_TRAINING_ROWS]), ("test", table[CAR_TRAINING_ROWS:])):
        tables |= {f"X_{part}.tsv": rows.drop(columns="sales"), f"y_{part}.tsv": rows[["sales"]]}
    tables["patients.csv"] = make_patient_table(rng)
    tables["expression.tsv"], tables["sample_sheet.tsv"] = make_expression_tables(rng)
    tables["true_values.tsv"] = pd.DataFrame({"price": [100, 10]})
    tables["other_predictions.tsv"] = pd.DataFrame({"predicted": [110, 20]})
    tables["xor.tsv"] = XOR
    tables_by_path = {TEST_DATA / name: table for name, table in tables.items()}
    tables_by_path |= {ROOT / "workflows" / name: table for name, table in make_lesson_tables().items()}
    return {
        path: table.to_csv(sep="," if path.suffix == ".csv" else "\t", index=False)
        for path, table in tables_by_path.items()
    }


def write_xor_networks(directory: Path) -> None:
    """The textbook 2-2-1 network: OR and NAND, then AND. Biases are in the first column."""
    import keras

    thetas = {"Theta1": np.array([[-10.0, 20, 20], [30, -20, -20]]), "Theta2": np.array([[-30.0, 20, 20]])}
    savemat(directory / "xor.mat", thetas)
    np.savez(directory / "xor.npz", allow_pickle=False, **thetas)
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "sigmoid"), keras.layers.Dense(1, "sigmoid")])
    model.set_weights([part for theta in thetas.values() for part in (theta[:, 1:].T, theta[:, 0])])
    model.save(directory / "xor.keras")


def write_results(directory: Path) -> None:
    """A spec, a model, and the scores of two comparisons."""

    def save_output(output_name: str, name: str, *command: str) -> None:
        with tempfile.TemporaryDirectory() as work_directory:
            if cli.run([*command, "--out", work_directory]):
                sys.exit(1)
            shutil.copy(Path(work_directory, output_name), directory / name)

    table = "--table", f"{directory}/patients.csv", "--target", "diagnosis"
    for size, name, units in (("small", "spec.json", 8), ("large", "large_spec.json", 16)):
        save_output(
            "spec.json", name, "build", "--layers", f"{units}:relu", "--epochs", "40", "--learning-rate", "0.01"
        )
        save_output(
            "scores.json", f"{size}_scores.json", "compare", *table, "--spec", f"{directory}/{name}", "--no-baselines"
        )
    save_output("model.h5", "patients.h5", "train", *table, "--spec", f"{directory}/spec.json")


if __name__ == "__main__":
    for path, text in make_all_tables().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    write_xor_networks(TEST_DATA)
    write_results(TEST_DATA)
