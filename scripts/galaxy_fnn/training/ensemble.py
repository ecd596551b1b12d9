"""Train a model's members, epoch by epoch. Between compiled calls, Python validates and decides when to stop."""

import math
import threading
import time
from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Self

import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.backend import has_gpu, set_intra_op_parallelism
from galaxy_fnn.nn.initializers import compute_initial_weights
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.splitting import Fold
from galaxy_fnn.training.execution_plan import create_execution_plan
from galaxy_fnn.training.progress import ProgressReporter, TimeBudget
from galaxy_fnn.training.records import EpochRecord, MemberResult, TrainingData
from galaxy_fnn.training.schedule import Schedule
from galaxy_fnn.training.trainer import Trainer, acquire_trainer
from galaxy_fnn.training.warm_start import WarmStart

MAX_CHECKPOINTS, MAX_CHECKPOINT_CELLS = 60, 30_000
MAX_COMPILE_BOUND_ROWS = 10_000
DIVERGENCE_FACTOR = 100  # times the initial loss

type StopCallback = Callable[[MemberResult], bool]  # called after each epoch


class DivergenceError(UserError):
    pass


class TrainingQueue:
    """Trains members in parallel threads: one for each candidate and fold. All get an equal part of the `minutes`."""

    def __init__(
        self,
        config: ResolvedConfig,
        data: TrainingData,
        folds: list[Fold],
        seed: int,
        *,
        should_stop: StopCallback | None = None,
        warm_start: WarmStart | None = None,
        minutes: float | None = None,
    ) -> None:
        self.data, self.folds, self.should_stop, self.warm_start = data, folds, should_stop, warm_start
        count = len(config.candidates) if len(folds[0].validation_indices) else 1  # weights need validation rows
        self.candidate_indices = sorted(warm_start.member_weights if warm_start else range(count))
        frozen_count = warm_start.frozen_count if warm_start else 0
        self.plans = {
            index: create_execution_plan(config.candidates[index], data, folds, frozen_count, has_gpu())
            for index in self.candidate_indices
        }
        set_intra_op_parallelism(any(plan.splits_operations for plan in self.plans.values()))
        self.seeds = np.random.default_rng(seed).integers(2**31, size=len(folds)).tolist()
        self.deadline = time.monotonic() + (math.inf if minutes is None else 60 * minutes)
        self.progress = ProgressReporter(len(folds) * sum(p.config.epochs for p in self.plans.values()), self.deadline)
        self.worker_count = min(len(folds) * len(self.plans), limits.get_cpu_count())
        self._pool = ThreadPoolExecutor(self.worker_count)
        self._cancelled, self._initialization_lock = threading.Event(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()  # after an error or Ctrl-C, the other members stop too
        self._pool.shutdown(cancel_futures=True)
        self.progress.close()

    def train_members(self, candidate_indices: list[int], fold_indices: range) -> dict[int, list[MemberResult]]:
        """Train the next folds, and return the members by candidate. Any candidate that is left out is dropped."""
        remaining_folds = len(self.folds) - fold_indices.start
        for index in set(self.plans) - set(candidate_indices):
            self.progress.total_epochs -= remaining_folds * self.plans.pop(index).config.epochs
        # Each thread compiles its own trainer. Where that takes much of the time, a candidate stays on few threads.
        is_compile_bound = len(self.data.x) <= MAX_COMPILE_BOUND_ROWS and math.isinf(self.deadline)
        job_count = math.ceil(self.worker_count / len(candidate_indices)) if is_compile_bound else len(fold_indices)
        longest_first = sorted(candidate_indices, key=lambda index: -self.plans[index].config.epochs)
        jobs = list(product(longest_first, [fold_indices[start::job_count] for start in range(job_count)]))
        round_count = math.ceil(len(candidate_indices) * remaining_folds / self.worker_count)

        def run_job(position: int) -> dict[tuple[int, int], MemberResult]:
            (index, own_folds), rounds_left = jobs[position], max(1, round_count - position // self.worker_count)
            return {(index, fold): self._train_member(index, fold, rounds_left) for fold in own_folds}

        members = ChainMap(*self._pool.map(run_job, range(len(jobs))))
        return {index: [members[index, fold] for fold in fold_indices] for index in candidate_indices}

    def _train_member(self, candidate_index: int, fold_index: int, round_count: int) -> MemberResult:
        plan, data, fold, seed = self.plans[candidate_index], self.data, self.folds[fold_index], self.seeds[fold_index]
        with self._initialization_lock:  # on a wide table, this takes several hundred megabytes
            weights = compute_initial_weights(plan.architecture, data.x, data.y, data.sample_weight, fold.train_indices)
        # On many rows, the choice of one epoch cannot flatter the score, and the logits of many would take much memory.
        cell_count = len(self.folds[0].validation_indices) * data.output_count
        is_cross_fitted = plan.config.keep == "best" and cell_count <= MAX_CHECKPOINT_CELLS
        with acquire_trainer(plan) as trainer:
            trainer.reset_state(seed, weights)
            if warm_start := self.warm_start:
                trainer.load_weights(warm_start.member_weights[candidate_index][fold_index], warm_start.keeps_head)
            budget = TimeBudget(self.deadline, round_count)

            def should_end(member: MemberResult) -> bool:
                member.timed_out = budget.is_exhausted()
                return (
                    member.timed_out or self._cancelled.is_set() or bool(self.should_stop and self.should_stop(member))
                )

            return _run_epochs(trainer, data, fold, seed, self.progress, should_end, is_cross_fitted)


def _run_epochs(
    trainer: Trainer,
    data: TrainingData,
    fold: Fold,
    seed: int,
    progress: ProgressReporter,
    should_stop: StopCallback,
    is_cross_fitted: bool,
) -> MemberResult:
    config, rng = trainer.plan.config, np.random.default_rng(seed)
    has_validation = len(fold.validation_indices) > 0
    keeps_best = has_validation and config.keep == "best"
    schedule = Schedule(config, math.ceil(len(fold.train_indices) / trainer.plan.batch_size))
    sample_indices = fold.train_indices[:: len(fold.train_indices) // 2000 + 1]  # to compare the loss before and after
    member = MemberResult(initial_loss=trainer.evaluate_rows(data, sample_indices)[1])
    checkpoint_epochs = set(np.geomspace(1, config.epochs, MAX_CHECKPOINTS).round().astype(int))
    for epoch in range(config.epochs):
        rates = schedule.compute_rates(epoch)
        loss, gradient_norms = trainer.train_epoch(data, rng.permutation(fold.train_indices), rates)
        logits, val_loss = trainer.evaluate_rows(data, fold.validation_indices) if has_validation else (None, None)
        member.history.append(EpochRecord(loss, val_loss, float(rates[0]), tuple(gradient_norms.tolist())))
        if not math.isfinite(loss + (val_loss or 0)):
            raise _create_divergence_error(config, member, math.inf)
        is_best = schedule.record_loss(loss if val_loss is None else val_loss)
        has_converged = config.loss == "perceptron" and loss == 0  # without an error, the rule changes nothing
        is_last = epoch + 1 == config.epochs or has_converged or schedule.should_stop_early or should_stop(member)
        should_keep = is_best if keeps_best else is_last
        if should_keep:
            member.kept_epoch, member.weights = epoch + 1, trainer.get_weights()
            member.kept_logits = member.kept_logits if logits is None else logits
        if logits is not None and is_cross_fitted:
            member.checkpoints += [logits] if is_last or epoch + 1 in checkpoint_epochs else []
        elif logits is not None and should_keep:
            member.checkpoints = [logits]
        progress.advance(config.epochs - epoch if is_last else 1, loss)
        if is_last:
            break
    final_loss = trainer.evaluate_rows(data, sample_indices)[1]
    if not final_loss <= DIVERGENCE_FACTOR * max(abs(member.initial_loss), 0.01):
        raise _create_divergence_error(config, member, final_loss)
    return member


def _create_divergence_error(config: ResolvedConfig, member: MemberResult, loss: float) -> DivergenceError:
    return DivergenceError(
        "diverged",
        epoch=len(member.history),
        initial_loss=member.initial_loss,
        loss=f"{loss:.3g}" if math.isfinite(loss) else "infinity",
        learning_rate=config.learning_rate,
        hint=Message("hint_choose_scaling") if config.scaling == "none" else None,
    )
