"""How a network is best run: in which blocks, on how many threads, and whether XLA compiles it."""

import math
from dataclasses import dataclass, replace

from galaxy_fnn import limits
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.splitting import Fold
from galaxy_fnn.training.records import TrainingData

BLOCK_CELLS = 4_000_000

# "Multiplications" are those of one batch's forward pass.
# XLA takes about half a second to compile. It then saves some 70 microseconds a step if the
# arithmetic is small, and nothing if large matrix products dominate.
MIN_XLA_STEPS, MAX_XLA_MULTIPLICATIONS = 6_000, 10_000_000
MIN_XLA_STEPS_WITH_BINS = 2_000  # bins are mostly elementwise operations, which XLA fuses
MAX_SERIAL_MULTIPLICATIONS = 1_000_000  # dispatching an operation to another thread costs more than running it

# Threads that split each operation synchronize dozens of times a step. It is a third faster
# to give each thread a shard of the batch, unless summing their gradients becomes the larger cost.
MIN_SHARD_ROWS, MAX_SHARDED_PARAMETERS = 64, 1_000_000


@dataclass(frozen=True)
class ExecutionPlan:
    """All that a compiled `Trainer` depends on. Members and folds with equal plans share one."""

    config: ResolvedConfig
    architecture: Architecture
    target_width: int
    batch_size: int
    steps_per_block: int
    use_xla: bool = False
    frozen_count: int = 0
    shard_count: int = 1
    is_serial: bool = False  # one thread runs a whole step, without TensorFlow's scheduler
    splits_operations: bool = True  # among threads

    def __hash__(self) -> int:
        return hash(self.architecture.inputs)


def create_execution_plan(
    config: ResolvedConfig, data: TrainingData, folds: list[Fold], frozen_count: int, on_gpu: bool
) -> ExecutionPlan:
    architecture = Architecture(config.spec, data.inputs, data.output_count)
    row_count = max(len(fold.train_indices) for fold in folds)
    batch_size = min(config.batch_size, row_count)
    steps_per_epoch = math.ceil(row_count / batch_size)
    block_count = math.ceil(steps_per_epoch / max(1, BLOCK_CELLS // (batch_size * data.inputs.width)))
    layers = architecture.summarize_layers().values()
    multiplications = batch_size * sum(layer.parameter_count * math.prod(layer.shape[:-1]) for layer in layers)
    use_xla = _should_use_xla(architecture, steps_per_epoch * config.epochs * len(folds), multiplications)
    steps_per_block = math.ceil(steps_per_epoch / block_count)
    plan = ExecutionPlan(config, architecture, data.y.shape[1], batch_size, steps_per_block, use_xla, frozen_count)
    if on_gpu:
        return plan

    core_count = max(1, limits.get_cpu_count() // len(folds))
    is_tiny = multiplications <= MAX_SERIAL_MULTIPLICATIONS
    can_shard = (
        architecture.count_parameters() <= MAX_SHARDED_PARAMETERS
        and multiplications > MAX_XLA_MULTIPLICATIONS
        and batch_size >= core_count * MIN_SHARD_ROWS
        and not (use_xla or architecture.uses_batch_statistics)
    )
    # XLA computes on the intra-op threads, so members would queue for a single one.
    splits_operations = not (can_shard or is_tiny or core_count == 1) or (use_xla and len(folds) > 1)
    return replace(
        plan,
        shard_count=core_count if can_shard else 1,
        is_serial=is_tiny and not use_xla,
        splits_operations=splits_operations,
    )


def _should_use_xla(architecture: Architecture, step_count: int, multiplications: int) -> bool:
    # Padding would change a batch's statistics, and XLA's convolutions are many times slower on a CPU.
    if architecture.uses_batch_statistics or any(layer.spatial_rank for layer in architecture.spec.layers):
        return False
    if architecture.feature_layer and architecture.feature_layer.config.bins:
        return step_count >= MIN_XLA_STEPS_WITH_BINS
    return step_count >= MIN_XLA_STEPS and multiplications <= MAX_XLA_MULTIPLICATIONS
