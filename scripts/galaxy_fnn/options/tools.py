"""The options of each tool. `build` takes a `ModelConfig`."""

from pathlib import Path
from typing import Any

from galaxy_fnn.options.config import OPTIMIZERS, declare_effort
from galaxy_fnn.options.declaration import REQUIRED, ColumnSelection, Options, declare_option, declare_selector
from galaxy_fnn.options.layers import ACTIVATIONS
from galaxy_fnn.options.tables import (
    SPLIT_METHODS,
    VALIDATION_SECTION,
    DatasetOptions,
    LabeledTableOptions,
    TableOptions,
    declare_group,
    declare_seed,
    declare_stratify,
    declare_table,
    declare_time,
)
from galaxy_fnn.options.tasks import declare_task

MORE_SECTION = "More options"
TEST_SECTION = "Test data"
SEARCH_SECTION = "What to search"
WARM_START_SECTION = "Continue from a model"
JOBS_SECTION = "Spread over many jobs"
RANKING_METRICS = {
    "auto": "RMSE for numbers, log loss for classes",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "spearman": "Rank correlation",
    "log_loss": "Log loss",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "mcc": "MCC",
}


def declare_model(default: Any = REQUIRED, **form: Any) -> Any:
    return declare_option(default, "Model", "From the train or import tool.", formats="h5", **form)


def declare_threshold(default: str, **form: Any) -> Any:
    help = f"A row is positive above this probability. Blank: {default}."
    return declare_option(None, "Probability threshold", help, low=0, high=1, **form)


def declare_level(default: str) -> Any:
    help = f"For regression, the fraction of true values that they should cover. Blank: {default}."
    return declare_option(None, "Level of prediction intervals", help, low=0.01, high=0.999, section=MORE_SECTION)


def declare_png() -> Any:
    return declare_option(
        False, "Also save the figures as PNG", "For slides and workflow reports.", section=MORE_SECTION
    )


def declare_score_by() -> Any:
    help = "Such as site or sex. Each of its levels is scored apart, beside what the column alone predicts."
    return declare_option([], "Column to score by", help, on_request=True, section=MORE_SECTION)


def declare_rank_by() -> Any:
    return declare_option("auto", "Ranking metric", choices=RANKING_METRICS, on_request=True, section=MORE_SECTION)


class TrainingOptions(DatasetOptions):
    """What train, compare and tune share."""

    task: str = declare_task()
    validate_by: str | None = declare_selector("Choose validation rows", SPLIT_METHODS, section=VALIDATION_SECTION)
    group: ColumnSelection = declare_group("validate_by")
    time: ColumnSelection = declare_time("validate_by")
    stratify: bool = declare_stratify("validate_by")


class TrainOptions(TrainingOptions):
    spec: Path | None = declare_option(
        None, "Network spec", "From the build tool. Without one, the recommended network is used.", formats="json"
    )
    effort: str | None = declare_effort(section=MORE_SECTION)

    test_table: Path | None = declare_table(
        "Test table", "Rows that the model never sees in training; it is scored on them.", section=TEST_SECTION
    )
    test_labels: Path | None = declare_table(
        "Test labels", "If they are neither in the test table nor in the label file above.", section=TEST_SECTION
    )

    start_from: Path | None = declare_option(
        None,
        "Model to start from",
        "A warm start: training continues from its weights, with its layers, columns and scaling.",
        formats="h5",
        section=WARM_START_SECTION,
    )
    freeze: int = declare_option(
        0,
        "Layers to freeze",
        "This many hidden layers, from the first, keep their weights.",
        low=0,
        section=WARM_START_SECTION,
    )

    validate_by: str | None = declare_selector(
        "Choose validation rows", {**SPLIT_METHODS, "table": "From a table of their own"}, section=VALIDATION_SECTION
    )
    validation_table: Path | None = declare_table(
        "Validation table", when=("validate_by", "table"), required_when=("table",)
    )
    validation_labels: Path | None = declare_table("Validation labels", when=("validate_by", "table"))

    threshold_goal: str = declare_option(
        "fixed",
        "Threshold for two classes",
        choices={
            "fixed": "Fixed",
            "f1": "Best F1 on validation rows",
            "balanced_accuracy": "Best balanced accuracy on validation rows",
        },
        section=MORE_SECTION,
    )
    threshold: float | None = declare_threshold(
        "0.5 or, with balanced classes, the prevalence", when=("threshold_goal", "fixed")
    )
    level: float | None = declare_level("0.9")
    score_by: ColumnSelection = declare_score_by()
    minutes: float | None = declare_option(
        None,
        "Time limit in minutes",
        "Training then stops, and keeps its best epoch so far. Blank: no limit.",
        low=0,
        section=MORE_SECTION,
    )
    seed: int = declare_seed(MORE_SECTION)
    png: bool = declare_png()
    details: bool = declare_option(
        False,
        "Also give the spec as trained and the list of columns",
        "The spec has every automatic setting filled in, ready to edit.",
        section=MORE_SECTION,
        form_only=True,
    )


class PredictOptions(TableOptions):
    model: Path = declare_model()
    threshold: float | None = declare_threshold("the model's own", section=MORE_SECTION)
    level: float | None = declare_level("the model's own")


class EvaluateOptions(LabeledTableOptions):
    score: str | None = declare_selector(
        "What to score", {"model": "A trained model", "predictions": "Predictions from any tool"}
    )
    model: Path | None = declare_model(None, when=("score", "model"), required_when=("model",))
    predictions: Path | None = declare_table(
        "Predictions",
        "Columns named p_<class> are read as probabilities.",
        when=("score", "predictions"),
        required_when=("predictions",),
    )
    predicted: ColumnSelection = declare_option(
        [], "Predicted column", "Blank: predicted_<target>, or the only column.", when=("score", "predictions")
    )
    task: str = declare_task(when=("score", "predictions"))
    positive: str | None = declare_option(
        None, "Positive class", "Blank: 1, yes or the disease, otherwise the rarer one.", when=("score", "predictions")
    )
    table: Path = declare_table("Table", "The test rows or, for ready predictions, the true values.", REQUIRED)
    answers: str | None = declare_selector("True values", {"name": "In the table", "file": "In a separate file"})
    target: ColumnSelection = declare_option(
        [], "Target column", "Blank: the model's target, or the only column.", when=("answers", "name", "file")
    )
    threshold: float | None = declare_threshold("the model's own", section=MORE_SECTION)
    level: float | None = declare_level("the model's own")
    score_by: ColumnSelection = declare_score_by()
    group: ColumnSelection = declare_option(
        [],
        "Group column",
        "Rows that are not independent. Subject ids are detected.",
        on_request=True,
        section=MORE_SECTION,
    )
    png: bool = declare_png()


class SplitOptions(LabeledTableOptions):
    answers: str | None = declare_selector(
        "What will be predicted",
        {
            "name": "A column of the table, by name",
            "pick": "A column of the table, by number",
            "file": "Labels in a separate file",
        },
    )
    target: ColumnSelection = declare_option(
        [],
        "Target column",
        "Its classes get equal proportions in both parts.",
        when=("answers", "name", "pick", "file"),
    )
    test_share: float = declare_option(0.25, "Fraction of rows for the test table", low=0.001, high=0.999)
    split_by: str | None = declare_selector("Choose test rows", SPLIT_METHODS)
    group: ColumnSelection = declare_group("split_by")
    time: ColumnSelection = declare_time("split_by")
    stratify: bool = declare_stratify("split_by")
    seed: int = declare_seed(MORE_SECTION)


class CompareOptions(TrainingOptions):
    spec: list[Path] = declare_option(
        [], "Network specs", "One or several, or a collection. With none, the recommended network runs.", formats="json"
    )
    folds: int = declare_option(
        5, "Folds", "Each row is tested once, by a model trained on the other folds.", low=2, high=50
    )
    repeats: int = declare_option(1, "Repeats", "With new folds each time. Not for time order.", low=1, high=50)
    validate_by: str | None = declare_selector("Make the folds", SPLIT_METHODS, section=VALIDATION_SECTION)
    spec_for_job: Path | None = declare_option(
        None,
        "One spec for each job",
        "Give a collection here, and each spec runs as a job of its own. Merge their scores with the rank tool.",
        formats="json",
        section=JOBS_SECTION,
    )
    keep_scores: bool = declare_option(False, "Also give the scores for merging", section=JOBS_SECTION, form_only=True)
    baselines: bool = declare_option(True, "Also run a linear model and boosted trees", section=MORE_SECTION)
    rank_by: str = declare_rank_by()
    shuffled: bool = declare_option(
        False,
        "Add a control with shuffled labels",
        "It should do no better than the constant baseline.",
        section=MORE_SECTION,
    )
    seed: int = declare_seed(MORE_SECTION)
    png: bool = declare_png()


class RankOptions(Options):
    scores: list[Path] = declare_option(
        REQUIRED, "Scores for merging", "From the compare tool, all on the same table and folds.", formats="json"
    )
    rank_by: str = declare_rank_by()
    png: bool = declare_png()


def declare_search_range(default: str, label: str, help: str = "") -> Any:
    return declare_option(default, label, help, section=SEARCH_SECTION)


class TuneOptions(TrainingOptions):
    spec: Path | None = declare_option(
        None,
        "Starting spec",
        "It supplies what is not searched. Without one, the recommended network does.",
        formats="json",
    )
    search: str = declare_option(
        "bayesian",
        "Search",
        choices={
            "bayesian": "Bayesian: learn from earlier trials",
            "random": "Random",
            "grid": "Grid: every combination",
        },
    )
    trials: int = declare_option(30, "Maximum number of trials", low=1, high=10_000)
    minutes: float | None = declare_option(
        None, "Time limit in minutes", "A trial that is running then stops with its best epoch.", low=0
    )
    depths: str = declare_search_range(
        "1:4", "Hidden layers", "A list such as 1,2,3 or a range such as 1:4. Blank: as in the spec."
    )
    widths: str = declare_search_range("32:256", "Units in each layer")
    activations: str = declare_search_range("relu,silu,tanh", "Activations", "From " + ", ".join(ACTIVATIONS) + ".")
    dropouts: str = declare_search_range("0:0.4", "Dropout rates")
    weight_decays: str = declare_search_range("0.001:1", "Weight decays")
    learning_rates: str = declare_search_range("0.0005:0.02", "Learning rates")
    batch_sizes: str = declare_search_range("", "Batch sizes")
    optimizers: str = declare_search_range("", "Optimizers", "From " + ", ".join(list(OPTIMIZERS)[1:]) + ".")
    prune: bool = declare_option(
        True, "Prune poor trials", "Stop those behind the median at a checkpoint.", section=MORE_SECTION
    )
    seed: int = declare_seed(MORE_SECTION)
    png: bool = declare_png()


class ExplainOptions(LabeledTableOptions):
    model: Path = declare_model()
    table: Path = declare_table(
        "Table", "Best are test rows. Without true values, importance is how far predictions move.", REQUIRED
    )
    answers: str | None = declare_selector(
        "True values", {"name": "In the table, or not known", "file": "In a separate file"}
    )
    target: ColumnSelection = declare_option(
        [], "Target column", "Blank: the model's target.", when=("answers", "name", "file")
    )
    output: str | None = declare_option(
        None,
        "Target or class to explain",
        "Blank: the first target, the positive class, or each row's predicted class.",
        section=MORE_SECTION,
    )
    rows: int = declare_option(
        200,
        "Rows to attribute",
        "This many rows, from the first, get their own explanation.",
        low=1,
        high=10**6,
        section=MORE_SECTION,
    )
    shuffles: int = declare_option(10, "Permutations of each column", low=2, high=1000, section=MORE_SECTION)
    seed: int = declare_seed(MORE_SECTION)
    png: bool = declare_png()


class TraceOptions(LabeledTableOptions):
    model: Path = declare_model()
    table: Path = declare_table("Table", "Without true values, only the forward pass is traced.", REQUIRED)
    row: str | None = declare_option(None, "Row to trace", "Its id, or its number among the rows. Blank: the first.")
    answers: str | None = declare_selector(
        "True values", {"name": "In the table, or not known", "file": "In a separate file"}
    )
    target: ColumnSelection = declare_option(
        [], "Target column", "Blank: the model's target.", when=("answers", "name", "file")
    )
    learning_rate: float | None = declare_option(
        None, "Learning rate", "For the one step. Blank: 0.1, or less if that overshoots.", low=0, section=MORE_SECTION
    )
    member: int = declare_option(
        1, "Ensemble member to trace", "If the model averages several networks.", low=1, section=MORE_SECTION
    )
    png: bool = declare_png()
