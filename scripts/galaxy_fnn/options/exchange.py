"""The options of the tools that import and export networks."""

from pathlib import Path

from galaxy_fnn.options.config import OUTPUT_ACTIVATIONS
from galaxy_fnn.options.declaration import ColumnSelection, Options, declare_option, declare_selector
from galaxy_fnn.options.layers import ACTIVATIONS
from galaxy_fnn.options.tables import TableOptions, declare_table
from galaxy_fnn.options.tasks import declare_task
from galaxy_fnn.options.tools import MORE_SECTION, declare_model

WHEN_WEIGHTS, WHEN_MATRICES = ("source", "matrices", "keras"), ("source", "matrices")


class ImportOptions(Options):
    source: str | None = declare_selector(
        "What to import",
        {
            "matrices": "Weight matrices: MATLAB or Octave .mat, NumPy .npz",
            "keras": "A trained Keras model: .keras",
            "architecture": "An untrained architecture: JSON from Keras or Galaxy-ML",
        },
    )
    weights: Path | None = declare_option(
        None, "File of weights", formats="binary", when=WHEN_WEIGHTS, required_when=WHEN_WEIGHTS[1:]
    )
    architecture: Path | None = declare_option(
        None, "Architecture", formats="json", when=("source", "architecture"), required_when=("architecture",)
    )
    activation: str = declare_option(
        "sigmoid",
        "Activation of the hidden layers",
        "Matrices do not say which was used in training.",
        choices={name: label for name, label in ACTIVATIONS.items() if name != "gated"},
        when=WHEN_MATRICES,
    )
    output_activation: str = declare_option(
        "auto",
        "Output activation",
        choices=OUTPUT_ACTIVATIONS | {"auto": "Sigmoid for classes, linear for regression"},
        when=WHEN_MATRICES,
    )
    orientation: str = declare_option(
        "auto",
        "Units are in",
        choices={"auto": "Detect", "rows": "Rows: MATLAB, PyTorch", "columns": "Columns: Keras, scikit-learn"},
        when=WHEN_MATRICES,
        section=MORE_SECTION,
    )
    task: str = declare_task("Infer from the output layer")
    target: ColumnSelection = declare_option(
        [], "Target column", "What your tables call the values to predict. Blank: target.", when=WHEN_WEIGHTS
    )
    classes: ColumnSelection = declare_option(
        [],
        "Classes",
        "In the order of the outputs, with commas; of two, the positive one last. "
        "Blank: numbers from 0, or from 1 for MATLAB.",
        when=WHEN_WEIGHTS,
    )
    inputs: ColumnSelection = declare_option(
        [],
        "Input columns",
        "Names in the network's order, with commas. Blank: match by position.",
        when=WHEN_WEIGHTS,
        section=MORE_SECTION,
    )


class ExportOptions(TableOptions):
    model: Path = declare_model()
    table: Path | None = declare_table(  # type: ignore[assignment]
        "Table to encode", "Optional. Its rows come out as the exported model takes them."
    )
