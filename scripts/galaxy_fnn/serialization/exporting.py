"""A whole model as one Keras model: scaling, all members, calibration and the targets' units."""

from typing import Any

import numpy as np

from galaxy_fnn.model import Ensemble, Model
from galaxy_fnn.nn.backend import keras


def build_keras_model(model: Model) -> Any:
    """It takes the encoded columns unscaled. Input and output are float64, so that large offsets lose no digits."""
    transformer, ops = model.metadata.transformer, keras.ops
    scales = np.tile([0, 0, 1, -np.finfo("float32").max, np.finfo("float32").max], (transformer.shape.width, 1))
    for encoder in transformer.encoders:
        if scale := encoder.get_scale():
            scales[encoder.positions[0]] = scale.log_unit, scale.center, scale.spread, *scale.bounds
    log_units, centers, spreads, lows, highs = scales.T
    columns = keras.Input((transformer.shape.width,), dtype="float64", name="columns")
    values = columns
    if (is_log := (log_units > 0).astype(float)).any():
        logs = ops.arcsinh(ops.divide(columns, np.where(is_log, log_units, 1)))
        values = ops.add(ops.multiply(logs, is_log), ops.multiply(columns, 1 - is_log))
    scaled = ops.minimum(ops.maximum(ops.divide(ops.subtract(values, centers), spreads), lows), highs)
    logits = Ensemble(model).average_logits(ops.cast(scaled, "float32"))
    return keras.Model(columns, model.metadata.compute_outputs(logits), name="galaxy_fnn")
