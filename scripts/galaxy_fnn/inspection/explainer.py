"""Integrated gradients, permutation importance and partial dependence, in terms of the user's own columns."""

from dataclasses import dataclass

import numpy as np

from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.nn.backend import Tensor, tf
from galaxy_fnn.preprocessing.features.base import FeatureEncoder, Grid, Values

MIN_STEPS, MAX_STEPS, COMPLETENESS_TOLERANCE = 16, 2**17, 0.005


@dataclass(frozen=True)
class PartialDependence:
    column: str
    grid: Grid
    means: np.ndarray  # the mean estimate, with the column set to each value of the grid


class Explainer:
    def __init__(self, estimator: FNNEstimator) -> None:
        self.metadata, self.ensemble = estimator.metadata, estimator.ensemble
        self.transformer = self.metadata.transformer
        self.reference = self.transformer.transform([e.get_reference_value() for e in self.transformer.encoders])
        signature = tf.TensorSpec([None, self.transformer.shape.width]), tf.TensorSpec([None], tf.int32)
        self._compiled_gradients = tf.function(self._compute_gradients, input_signature=signature, autograph=False)

    def compute_estimates(self, x: np.ndarray) -> np.ndarray:
        """Unlike predictions, these are not rounded."""
        return np.asarray(self.metadata.compute_outputs(tf.constant(self.ensemble.compute_logits(x))))

    def compute_attributions(self, x: np.ndarray, output_indices: np.ndarray) -> np.ndarray:
        """Return integrated gradients, of shape (rows, columns), for one estimate of each row.

        A row's attributions sum to its estimate minus the reference's. The index of an embedded category has no
        gradient, so those columns change first, one by one, and are credited with the exact change.
        """
        row_indices, shape = np.arange(len(x)), self.transformer.shape
        attributions, start = np.zeros(x.shape), np.repeat(self.reference, len(x), axis=0)
        current = at_reference = self.compute_estimates(self.reference)[0, output_indices]
        for position in range(shape.dense_count, shape.width):
            start[:, position], previous = x[:, position], current
            current = self.compute_estimates(start)[row_indices, output_indices]
            attributions[:, position] = current - previous
        expected_sums = self.compute_estimates(x)[row_indices, output_indices] - at_reference
        integrals, pending, step_count = np.zeros(x.shape), row_indices, MIN_STEPS
        while len(pending) and step_count <= MAX_STEPS:  # more steps, for the rows whose sum is still inaccurate
            integrals[pending] = self._integrate_gradients(
                start[pending], x[pending], output_indices[pending], step_count
            )
            errors = np.abs((attributions + integrals).sum(axis=1) - expected_sums)
            pending, step_count = (
                np.flatnonzero(errors > COMPLETENESS_TOLERANCE * np.abs(expected_sums)),
                step_count * 2,
            )
        attributions += integrals
        return np.column_stack([attributions[:, e.positions].sum(axis=1) for e in self.transformer.encoders])

    def compute_importances(
        self, x: np.ndarray, y_true: np.ndarray | None, encoders: list[FeatureEncoder], repeats: int, seed: int
    ) -> np.ndarray:
        """Return the increase in error for each column and permutation; without `y_true`, the change in estimates."""
        rng, task, original = np.random.default_rng(seed), self.metadata.task, self.compute_estimates(x)

        def compute_error(estimates: np.ndarray) -> float:
            return (
                task.compute_distance(estimates, original) if y_true is None else task.compute_error(estimates, y_true)
            )

        errors = np.empty((len(encoders), repeats))
        repeats_per_block = max(1, self.ensemble.block_size // len(x))
        for first in range(0, repeats, repeats_per_block):
            count = min(repeats_per_block, repeats - first)
            permutations = np.concatenate([rng.permutation(len(x)) for _ in range(count)])
            copies = np.tile(x, (count, 1))
            for index, encoder in enumerate(encoders):
                unpermuted = copies[:, encoder.positions]
                copies[:, encoder.positions] = unpermuted[permutations]
                errors[index, first : first + count] = list(
                    map(compute_error, np.split(self.compute_estimates(copies), count))
                )
                copies[:, encoder.positions] = unpermuted
        return errors - compute_error(original)

    def compute_dependence(
        self, x: np.ndarray, encoder: FeatureEncoder, values: Values, output_index: int
    ) -> PartialDependence:
        grid, modified, means = encoder.create_grid(values), x.copy(), []
        for encoded in np.column_stack(list(encoder.transform(grid.values))):
            modified[:, encoder.positions] = encoded
            means.append(self.compute_estimates(modified)[:, output_index].mean())
        return PartialDependence(encoder.name, grid, np.array(means))

    def _integrate_gradients(
        self, start: np.ndarray, end: np.ndarray, output_indices: np.ndarray, step_count: int
    ) -> np.ndarray:
        """Apply the midpoint rule along each row's straight path."""
        totals, differences, point_count = np.zeros(start.shape), end - start, len(start) * step_count
        for first in range(0, point_count, self.ensemble.block_size):
            rows, steps = np.divmod(np.arange(first, min(first + self.ensemble.block_size, point_count)), step_count)
            points = start[rows] + differences[rows] * ((steps[:, None] + 0.5) / step_count).astype(np.float32)
            gradients = self._compiled_gradients(points, output_indices[rows].astype(np.int32)).numpy()
            distinct_rows, offsets = np.unique(rows, return_index=True)
            totals[distinct_rows] += np.add.reduceat(gradients, offsets, axis=0, dtype=float)
        return np.asarray(totals * differences / step_count)

    def _compute_gradients(self, x: Tensor, output_indices: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            tape.watch(x)
            estimates = self.metadata.compute_outputs(self.ensemble.compiled_average_logits(x))
            selected = tf.gather(estimates, output_indices, batch_dims=1)
        return tape.gradient(selected, x, unconnected_gradients="zero")
