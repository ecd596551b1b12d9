"""One class for each task. It holds all that depends on the task, from reading targets to decoding outputs."""

from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.binary import BinaryTask
from galaxy_fnn.tasks.multiclass import MulticlassTask
from galaxy_fnn.tasks.multilabel import MultilabelTask
from galaxy_fnn.tasks.regression import RegressionTask

__all__ = ["TASKS", "BinaryTask", "MulticlassTask", "MultilabelTask", "RegressionTask", "Task"]

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (RegressionTask, BinaryTask, MulticlassTask, MultilabelTask)
}
