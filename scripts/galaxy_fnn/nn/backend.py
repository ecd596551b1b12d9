"""`keras` and `tf`, imported on first use: importing them takes most of a small job's time."""

import gc
import os
from contextlib import suppress
from functools import cache
from typing import Any

from galaxy_fnn import limits

type Tensor = Any


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(_import_backend()[self._name], attribute)


keras: Any = _LazyModule("keras")
tf: Any = _LazyModule("tensorflow")


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def set_intra_op_parallelism(enabled: bool) -> None:
    """Set whether threads split each operation. TensorFlow fixes that when it first computes."""
    threading = tf.config.threading
    with suppress(RuntimeError):
        threading.set_intra_op_parallelism_threads(limits.get_cpu_count() if enabled else 1)


@cache
def _import_backend() -> dict[str, Any]:
    limits.require_address_space()
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # other jobs may share the card
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

    import keras
    import tensorflow

    config = tensorflow.config
    keras.config.set_image_data_format("channels_last")  # whatever a user's keras.json says
    tensorflow.get_logger().setLevel("ERROR")
    with suppress(RuntimeError):  # in a notebook, TensorFlow may be running already
        config.threading.set_inter_op_parallelism_threads(limits.get_cpu_count())
        config.threading.set_intra_op_parallelism_threads(limits.get_cpu_count())
    # Optimizing graphs this small takes longer than it saves.
    config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    if config.list_physical_devices("GPU"):
        config.experimental.enable_tensor_float_32_execution(False)  # it would round products to 10 bits
    if not gc.isenabled():  # the command line pauses the collector for these imports, whose objects are permanent
        gc.freeze()
        gc.enable()
    return {"keras": keras, "tensorflow": tensorflow}
