"""What each Galaxy tool adds to its options: a name, the order of its form, and its outputs."""

from dataclasses import dataclass

from galaxy_fnn.options.config import OPTIMIZER_SECTION, OUTPUT_SECTION, STOPPING_SECTION
from galaxy_fnn.options.tables import COLUMNS_SECTION, LAYOUT_SECTION, VALIDATION_SECTION
from galaxy_fnn.options.tools import JOBS_SECTION, MORE_SECTION, SEARCH_SECTION, TEST_SECTION, WARM_START_SECTION

SECTIONS = (
    SEARCH_SECTION,
    TEST_SECTION,
    COLUMNS_SECTION,
    VALIDATION_SECTION,
    LAYOUT_SECTION,
    WARM_START_SECTION,
    JOBS_SECTION,
    OPTIMIZER_SECTION,
    STOPPING_SECTION,
    OUTPUT_SECTION,
    MORE_SECTION,
)


@dataclass(frozen=True)
class Output:
    name: str
    file: str  # a directory, for a collection of images
    role: str
    filter: str = ""


@dataclass(frozen=True)
class Wrapper:
    title: str
    subtitle: str
    first_options: tuple[str, ...]
    outputs: tuple[Output, ...]


HAS_TEST = "test_data['test_table']"
HAS_LABELS = "answers_choice['answers'] == 'file'"
FIGURES = Output("figures", "figures", "figures", "more_options['png']")
RANKING = Output("ranking", "ranking.tsv", "ranking"), FIGURES, Output("report", "report.pdf", "comparison report")

WRAPPERS = {
    "build": Wrapper(
        "Build a neural network",
        "layer by layer",
        ("network", "task"),
        (Output("spec", "spec.json", "network spec"), Output("diagram", "diagram.png", "network diagram")),
    ),
    "train": Wrapper(
        "Train a neural network",
        "on a table",
        ("table", "answers", "task", "spec"),
        (
            Output("model", "model.h5", "model"),
            Output("history", "history.tsv", "loss by epoch"),
            Output("trained_spec", "trained_spec.json", "spec as trained", "more_options['details']"),
            Output("columns", "columns.tsv", "how columns were used", "more_options['details']"),
            Output("predictions", "predictions.tsv", "predictions for held-out rows"),
            Output(
                "validation_predictions",
                "validation_predictions.tsv",
                "predictions for validation rows",
                f"{HAS_TEST} and more_options['details']",
            ),
            Output("metrics", "metrics.tsv", "metrics"),
            FIGURES,
            Output("report", "report.pdf", "training report"),
        ),
    ),
    "predict": Wrapper(
        "Predict with a neural network",
        "for new rows",
        ("model", "table"),
        (Output("predictions", "predictions.tsv", "predictions"),),
    ),
    "evaluate": Wrapper(
        "Evaluate predictions",
        "of a neural network or any other tool",
        ("score", "table", "answers"),
        (
            Output("predicted_rows", "predictions.tsv", "true and predicted values"),
            Output("metrics", "metrics.tsv", "metrics"),
            FIGURES,
            Output("report", "report.pdf", "evaluation report"),
        ),
    ),
    "split": Wrapper(
        "Split into training and test rows",
        "at random, by group or by time",
        ("table", "answers", "test_share", "split_by"),
        (
            Output("train", "train.tsv", "training table"),
            Output("test", "test.tsv", "test table"),
            Output("train_labels", "train_labels.tsv", "training labels", HAS_LABELS),
            Output("test_labels", "test_labels.tsv", "test labels", HAS_LABELS),
        ),
    ),
    "compare": Wrapper(
        "Compare neural networks",
        "by cross-validation, beside simple models",
        ("table", "answers", "task", "spec"),
        (
            Output("best_spec", "spec.json", "best spec"),
            Output("predictions", "predictions.tsv", "out-of-fold predictions"),
            Output("metrics", "metrics.tsv", "metrics of the best spec"),
            Output("scores", "scores.json", "scores for merging", "spread_over_many_jobs['keep_scores']"),
            *RANKING,
        ),
    ),
    "rank": Wrapper(
        "Rank neural networks",
        "from several comparisons",
        ("scores",),
        (Output("best_spec", "spec.json", "best spec"), *RANKING),
    ),
    "tune": Wrapper(
        "Tune a neural network",
        "by hyperparameter search",
        ("table", "answers", "task", "spec"),
        (
            Output("best_spec", "spec.json", "best spec"),
            Output("trial_table", "trials.tsv", "trials"),
            FIGURES,
            Output("report", "report.pdf", "tuning report"),
        ),
    ),
    "explain": Wrapper(
        "Explain a neural network",
        "in terms of your columns",
        ("model", "table", "answers"),
        (
            Output("importances", "importances.tsv", "importances"),
            Output("attributions", "attributions.tsv", "attributions"),
            FIGURES,
            Output("report", "report.pdf", "explanation report"),
        ),
    ),
    "trace": Wrapper(
        "Trace a row through a neural network",
        "forward and backward",
        ("model", "table", "row", "answers"),
        (Output("trace", "trace.tsv", "trace table"), FIGURES, Output("report", "report.pdf", "trace report")),
    ),
    "import": Wrapper(
        "Import a neural network",
        "from MATLAB, Octave, NumPy or Keras",
        ("source",),
        (
            Output("diagram", "diagram.png", "network diagram"),
            Output("spec", "spec.json", "network spec", "source_choice['source'] == 'architecture'"),
            Output("model", "model.h5", "imported model", "source_choice['source'] != 'architecture'"),
        ),
    ),
    "export": Wrapper(
        "Export a neural network",
        "for plain Keras",
        ("model", "table"),
        (
            Output("encoded", "encoded.tsv", "encoded table", "table"),
            Output("description", "description.tsv", "inputs and outputs"),
            Output("keras_file", "model.keras", "Keras model, to save as model.keras"),
        ),
    ),
}
