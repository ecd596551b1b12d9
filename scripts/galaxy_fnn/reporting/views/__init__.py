"""The parts of reports that depend on the task."""

from galaxy_fnn.reporting.views.base import TaskView
from galaxy_fnn.reporting.views.classification import BinaryView, MulticlassView, MultilabelView
from galaxy_fnn.reporting.views.regression import RegressionView
from galaxy_fnn.tasks import BinaryTask, MulticlassTask, MultilabelTask, RegressionTask
from galaxy_fnn.tasks.base import Task

VIEWS: dict[type[Task], type[TaskView]] = {
    RegressionTask: RegressionView,
    BinaryTask: BinaryView,
    MulticlassTask: MulticlassView,
    MultilabelTask: MultilabelView,
}


def create_view(task: Task) -> TaskView:
    return VIEWS[type(task)](task)
