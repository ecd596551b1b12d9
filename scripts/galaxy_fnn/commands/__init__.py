"""The tools. Each has a module of its name with `run_command(options, output_directory)`, imported only to run it."""

from dataclasses import dataclass

from galaxy_fnn.options import config, exchange, tools
from galaxy_fnn.options.declaration import Options


@dataclass(frozen=True)
class Command:
    options: type[Options]
    summary: str
    example: str
    streams_rows: bool = False
    optional_outputs: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        return f"{self.summary[0].upper()}{self.summary[1:]}."


COMMANDS = {
    "build": Command(
        config.ModelConfig, "design a network, layer by layer", "--layers 12:relu,8:relu --epochs 150 --batch-size 50"
    ),
    "train": Command(
        tools.TrainOptions,
        "train a network on a table",
        "--table patients.csv --target diagnosis",
        optional_outputs=("validation_predictions.tsv",),
    ),
    "predict": Command(
        tools.PredictOptions,
        "predict new rows with a trained model",
        "--model model.h5 --table new_patients.csv",
        streams_rows=True,
    ),
    "evaluate": Command(
        tools.EvaluateOptions, "score a model or any tool's predictions", "--model model.h5 --table test.csv"
    ),
    "split": Command(
        tools.SplitOptions,
        "split a table into training and test rows",
        "--table patients.csv --target diagnosis --group hospital",
        optional_outputs=("train_labels.tsv", "test_labels.tsv"),
    ),
    "compare": Command(
        tools.CompareOptions,
        "rank networks by cross-validation",
        "--table patients.csv --target diagnosis --spec small.json large.json",
    ),
    "rank": Command(
        tools.RankOptions, "merge several comparisons into one ranking", "--scores a/scores.json b/scores.json"
    ),
    "tune": Command(
        tools.TuneOptions, "search for good hyperparameters", "--table patients.csv --target diagnosis --minutes 5"
    ),
    "explain": Command(
        tools.ExplainOptions, "show which columns a model relies on", "--model model.h5 --table test.csv"
    ),
    "trace": Command(
        tools.TraceOptions, "follow one row forward and backward", "--model model.h5 --table test.csv --row 3"
    ),
    "import": Command(
        exchange.ImportOptions,
        "import a network from MATLAB, NumPy or Keras",
        "--weights weights.mat --activation sigmoid --target digit",
        optional_outputs=("model.h5", "spec.json"),
    ),
    "export": Command(
        exchange.ExportOptions,
        "save a model for plain Keras",
        "--model model.h5 --table test.csv",
        optional_outputs=("encoded.tsv",),
    ),
}
