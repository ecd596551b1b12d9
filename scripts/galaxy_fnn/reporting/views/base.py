"""The interface through which reports word and draw a task's results."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from galaxy_fnn.inspection.layer_inspection import Surface
from galaxy_fnn.metrics.scoring import Scores
from galaxy_fnn.reporting.document import Report
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions


@dataclass
class TaskView(ABC):
    baseline_answer: ClassVar[str]  # what the constant baseline always predicts
    output_noun: ClassVar[str]
    output_metrics: ClassVar[dict[str, str]]  # with their headings; listed for each output, if there are several
    estimate_noun: ClassVar[str]
    surface_title: ClassVar[str]
    loss_remark: ClassVar[str] = ""

    task: Task

    @property
    def title(self) -> str:
        return self.task.name

    @property
    def can_draw_surface(self) -> bool:
        return True

    @abstractmethod
    def describe_scores(self, scores: Scores) -> str:
        """Say in counts or units what the predictions get right."""

    @abstractmethod
    def describe_outcome(self, y: np.ndarray) -> str:
        """Describe the targets of some rows, for a methods paragraph."""

    @abstractmethod
    def count_output_rows(self, y: np.ndarray) -> list[int]: ...

    @abstractmethod
    def describe_averaging(self) -> str: ...

    def describe_threshold(self, threshold: float) -> str:
        return ""

    def describe_prediction(self, prediction: Predictions) -> str:
        """For one row."""
        return self.format_targets(prediction.y_pred[0])

    @abstractmethod
    def format_targets(self, row: np.ndarray) -> str:
        """Format one row of `y`."""

    @abstractmethod
    def format_output(self, name: str) -> str:
        """Name an estimate on an axis."""

    @abstractmethod
    def add_figures(self, report: Report, predictions: LabeledPredictions) -> None: ...

    @abstractmethod
    def draw_curves(self, axes: Axes, surface: Surface) -> None:
        """Draw the estimates over one column, and label the y axis."""

    def get_curve_points(self, y_true: np.ndarray, label: str, color: str) -> dict[str, Any]:
        """Return arguments of `scatter`, for rows beside those curves."""
        return {"y": y_true[:, 0], "color": color, "label": label}

    @abstractmethod
    def draw_surface(self, axes: Axes, surface: Surface, threshold: float) -> list[Line2D]:
        """Draw the estimates over two columns. Returns legend entries."""

    @abstractmethod
    def get_surface_colors(self, axes: Axes, y_true: np.ndarray) -> dict[str, Any]:
        """Return arguments of `scatter`, for rows on that surface."""
