"""What a fitted model knows of its training table, and how another table is read in those terms."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.ids import is_position_column, select_id_column
from galaxy_fnn.io.join import join_labels, list_label_ids, read_labels
from galaxy_fnn.io.parsing import normalize_name
from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.sniffing import Expectation
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tables import DatasetOptions, LabeledTableOptions, TableOptions
from galaxy_fnn.preprocessing.alignment import align_columns
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.inference import TYPE_OPTIONS
from galaxy_fnn.preprocessing.transformer import ColumnTransformer
from galaxy_fnn.stored import StoredModel, create_registry_serializer, create_registry_validator
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.base import Task


class Preprocessor(StoredModel):
    transformer: ColumnTransformer
    task: Annotated[Task, create_registry_validator(TASKS, "task"), create_registry_serializer(TASKS, "task")]
    id_column: str | None
    group_column: str | None = None
    fingerprints: list[int] = []  # of the training rows

    def read_samples(
        self,
        options: LabeledTableOptions,
        paths: tuple[Path, Path | None],
        purpose: str = "",
        reserved: Sequence[int | str] = (),
        labels_are_shared: bool = False,
    ) -> Samples:
        """`paths` are a table and its label file. `reserved` selects columns with a role besides id and target.

        `purpose` is "test" or "validation" for a second table, which the target option does not describe.
        With `labels_are_shared`, the label file is that of training, and only serves a table with ids and no targets.
        """
        (table_path, labels_path), targets, transformer = paths, self.task.names, self.transformer
        if purpose:  # the options name columns of the training table, whose order may differ
            options = options.model_copy(update={"id": [], "target": []})
        reserved = [*reserved, *options.id, *(() if labels_path else options.target)]
        labels = None
        if labels_path:
            labels = read_labels(
                labels_path, f"{purpose} label file".strip(), options, targets, transformer.table_schema
            )
        file = self.open_table(table_path, f"{purpose} table".strip(), options, list_label_ids(labels, targets))
        text_names = [encoder.name for encoder in transformer.encoders if encoder.needs_text]
        table = file.read_table([*targets, *reserved, *text_names, self.id_column or ""])
        table = align_columns(transformer, table, targets, reserved)
        id_column = select_id_column(table, [], self.id_column, table.find_columns(transformer.feature_names))
        has_ids = id_column is not None and not is_position_column(table, id_column)
        if labels_are_shared and (len(table.find_columns(targets)) == len(targets) or not has_ids):
            labels = None
        stored_targets = () if options.target else targets
        return join_labels(table, labels, options, self.id_column, stored_targets, transformer.feature_names)

    def open_table(self, path: Path, role: str, options: TableOptions, ids: Collection[str] = ()) -> TableFile:
        """Every tool reads a model's input through this, with the model's schema."""
        expectation = Expectation([*self.transformer.feature_names, *self.task.names], ids)
        return TableFile(path, role, options, expectation, self.transformer.table_schema)

    def read_features(self, table: Table, options: DatasetOptions, reserved: Collection[str]) -> list[Feature]:
        """Read the model's features for a warm start. `reserved` columns have another role, such as the target."""
        for option in ("ignore", *TYPE_OPTIONS):
            if getattr(options, option):
                raise UserError("features_are_fixed", option=option)
        if conflicts := [name for name in self.transformer.feature_names if table.find_column(name) in reserved]:
            raise UserError("feature_has_other_role", columns=conflicts)
        return list(map(Feature, self.transformer.encoders, self.transformer.read_values(table)))

    def match_task(self, labels: Table, names: list[str], task_name: str) -> Task | None:
        """Return the model's task, if the target columns `names` are compatible with it."""
        task = self.task
        if task_name not in ("auto", task.name) or len(names) != len(task.names):
            return None
        is_imported = not task.baseline  # its targets may have generated names
        if not is_imported and list(map(normalize_name, names)) != list(map(normalize_name, task.names)):
            return None
        _, unseen = task.read_targets(labels, names)
        return None if unseen else task.model_copy(update={"names": names})
