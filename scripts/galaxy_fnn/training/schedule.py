"""The learning rate of each step, and early stopping."""

import math

import numpy as np

from galaxy_fnn.options.resolution import ResolvedConfig


class Schedule:
    def __init__(self, config: ResolvedConfig, steps_per_epoch: int) -> None:
        self.config, self.steps_per_epoch = config, steps_per_epoch
        self.learning_rate = config.learning_rate
        self.best_loss = math.inf
        self.epochs_since_best = 0

    def compute_rates(self, epoch: int) -> np.ndarray:
        """Return the learning rate of each step of `epoch`, which is counted from 0."""
        if self.config.schedule != "cosine":
            return np.full(self.steps_per_epoch, self.learning_rate)
        total_steps = self.steps_per_epoch * self.config.epochs
        steps, warmup_steps = (
            epoch * self.steps_per_epoch + np.arange(self.steps_per_epoch),
            self.config.warmup * total_steps,
        )
        warmup = np.minimum((steps + 1) / max(warmup_steps, 1), 1)
        decay = (1 + np.cos(np.pi * (steps - warmup_steps) / (total_steps - warmup_steps))) / 2
        return self.learning_rate * np.where(steps < warmup_steps, warmup, decay)

    def record_loss(self, loss: float) -> bool:
        """Take an epoch's monitored loss, and return whether it is the best so far."""
        is_best = loss < self.best_loss
        self.best_loss = min(loss, self.best_loss)
        self.epochs_since_best = 0 if is_best else self.epochs_since_best + 1
        if (
            self.config.schedule == "plateau"
            and not is_best
            and self.epochs_since_best % self.config.plateau_epochs == 0
        ):
            self.learning_rate *= self.config.plateau_factor
        return is_best

    @property
    def should_stop_early(self) -> bool:
        return self.epochs_since_best >= max(1, self.config.patience)
