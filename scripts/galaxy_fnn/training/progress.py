"""Report progress, as a bar on a terminal or as a few lines in a job's log, and keep to a time budget."""

import sys
import threading
import time

from galaxy_fnn.errors import Message, log_messages

FIRST_LOG_SECONDS, MAX_LOG_INTERVAL_SECONDS = 5.0, 600.0


class TimeBudget:
    """One member's part of the remaining time, if `round_count` members must still train one after another."""

    def __init__(self, deadline: float, round_count: int) -> None:
        self.last_check = time.monotonic()
        self.end = self.last_check + (deadline - self.last_check) / round_count

    def is_exhausted(self) -> bool:
        """Call after each epoch. Whether another epoch of the same duration would overrun."""
        previous, self.last_check = self.last_check, time.monotonic()
        return self.last_check + (self.last_check - previous) > self.end


class ProgressReporter:
    def __init__(self, total_epochs: int, deadline: float) -> None:
        self.total_epochs, self.completed_epochs, self.deadline = total_epochs, 0, deadline
        self.start, self.next_log_seconds = time.monotonic(), FIRST_LOG_SECONDS
        self.lock = threading.Lock()
        self.bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self.bar = tqdm(total=total_epochs, unit="epoch", desc="Training", leave=False)

    def advance(self, epoch_count: int, loss: float) -> None:
        with self.lock:
            self.completed_epochs += epoch_count
            elapsed = time.monotonic() - self.start
            if self.bar is not None:
                self.bar.set_postfix_str(f"loss {loss:.4g}", refresh=False)
                self.bar.update(epoch_count)
            elif elapsed > self.next_log_seconds:
                self.next_log_seconds = elapsed + min(elapsed, MAX_LOG_INTERVAL_SECONDS)
                completed, total = self.completed_epochs, self.total_epochs
                remaining = max(0, min(elapsed * (total - completed) / completed, self.deadline - time.monotonic()))
                log_messages(Message("progress", fraction=completed / total, loss=loss, seconds=remaining))

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
