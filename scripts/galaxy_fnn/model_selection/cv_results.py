"""scores.json: each model's scores on shared folds, enough to rank them and to merge the results of several jobs."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError, model_validator
from scipy import stats

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Estimate
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.storage import dump_versioned_json, load_versioned_json
from galaxy_fnn.options.tools import RANKING_METRICS
from galaxy_fnn.stored import StoredModel

# These names are stored in scores.json and ranking.tsv.
CONSTANT, LINEAR, TREES, SHUFFLED = "Guessing", "Linear model", "Boosted trees", "Shuffled labels"


class PooledScore(StoredModel):
    """The primary metric of the out-of-fold predictions of all rows together, and its test."""

    rows: str  # as in "60 cross-validated rows"
    metric: str
    estimate: tuple[float | None, float | None, float | None, float | None]  # the fields of an `Estimate`
    p_value: float

    def get_estimate(self) -> Estimate:
        return Estimate(*np.array(self.estimate, float).tolist())


class Candidate(StoredModel):
    name: str
    spec: ModelConfig | None = None
    scores: dict[str, list[float | None]]  # by metric, for each fold
    loss_curve: list[tuple[float, float | None]] = []  # training and validation loss by epoch, averaged over the folds
    roc_curve: list[tuple[float, float]] = []  # false and true positive rates, averaged over the folds and classes
    pooled: PooledScore | None = None

    @property
    def is_network(self) -> bool:
        return self.spec is not None and self.name != SHUFFLED

    def get_fold_scores(self, metric: str) -> np.ndarray:
        return np.array(self.scores[metric], float)


class CvResults(StoredModel):
    rank_by: str = "auto"
    error_metric: str  # ranks the candidates by default
    score_metric: str  # a more familiar one, shown beside it
    test_train_ratio: float
    folds_digest: str  # equal for the same table and folds
    candidates: list[Candidate]
    notes: list[str]  # rendered diagnostics
    prominent_notes: list[str] = []  # those of the `notes` that belong on the report's first page

    @model_validator(mode="after")
    def _validate_scores(self) -> Self:
        fold_counts = {len(c.scores.get(metric, ())) for c in self.candidates for metric in self.metrics}
        has_both = CONSTANT in self.by_name and any(candidate.is_network for candidate in self.candidates)
        if (
            not has_both
            or self.rank_by not in ("auto", *self.metrics)
            or len(fold_counts) != 1
            or 0 in fold_counts
            or not METRICS.keys() >= set(self.metrics)
        ):
            raise ValueError(f"a network and the constant baseline must have {self.metrics} for the same folds")
        return self

    @property
    def metrics(self) -> list[str]:
        """Those that every candidate has, with the two leading ones first."""
        shared = [name for name in METRICS if all(name in candidate.scores for candidate in self.candidates)]
        return list(dict.fromkeys([self.error_metric, self.score_metric, *shared]))

    @property
    def ranking_metric(self) -> str:
        return self.error_metric if self.rank_by == "auto" else self.rank_by

    def select_metric(self, rank_by: str) -> Self:
        if rank_by == "auto":
            return self
        validate_ranking_metric(rank_by, self.metrics)
        return self.model_copy(update={"rank_by": rank_by})

    def get_fold_errors(self, candidate: Candidate) -> np.ndarray:
        """Return the ranking metric, with the sign that makes lower better."""
        scores = candidate.get_fold_scores(self.ranking_metric)
        return scores if METRICS[self.ranking_metric].is_error else -scores

    def compute_mean_error(self, candidate: Candidate) -> float:
        return float(np.nan_to_num(self._estimate_mean(self.get_fold_errors(candidate)).value, nan=np.inf))

    @property
    def by_name(self) -> dict[str, Candidate]:
        return {candidate.name: candidate for candidate in self.candidates}

    @property
    def ranking(self) -> list[Candidate]:
        return sorted(self.candidates, key=self.compute_mean_error)

    @property
    def ranked_networks(self) -> list[Candidate]:
        return [candidate for candidate in self.ranking if candidate.is_network]

    def estimate_score(self, candidate: Candidate, metric: str) -> Estimate:
        estimate, definition = self._estimate_mean(candidate.get_fold_scores(metric)), METRICS[metric]
        minimum, maximum = (0, np.inf) if definition.is_error else (definition.minimum, 1)
        if estimate.low == estimate.high:  # equal scores in a few folds do not make it certain
            return Estimate(estimate.value)
        return Estimate(estimate.value, max(estimate.low, minimum), min(estimate.high, maximum))

    def estimate_difference(self, first: Candidate, second: Candidate) -> Estimate:
        """Estimate how much more error `first` has than `second`, paired by fold."""
        return self._estimate_mean(self.get_fold_errors(first) - self.get_fold_errors(second))

    def _estimate_mean(self, fold_scores: np.ndarray) -> Estimate:
        """The 95% interval is widened for folds that share training rows (Nadeau and Bengio, 2003)."""
        values = fold_scores[np.isfinite(fold_scores)]
        if len(values) < 2:
            return Estimate(float(values[0]) if len(values) else np.nan)
        variance = (1 / len(values) + self.test_train_ratio) * values.var(ddof=1)
        margin = stats.t.ppf(0.975, len(values) - 1) * np.sqrt(variance)
        return Estimate(float(values.mean()), float(values.mean() - margin), float(values.mean() + margin))


def validate_ranking_metric(name: str, available: Collection[str]) -> None:
    if name not in available:
        raise UserError("ranking_metric_unsuited", value=name, choices=[m for m in RANKING_METRICS if m in available])


def write_results(path: Path, results: CvResults) -> None:
    path.write_text(dump_versioned_json(results.model_dump(mode="json")) + "\n", encoding="utf-8")


def read_results(path: Path, number: int) -> CvResults:
    """`number` names the file in errors."""
    hint = Message("hint_choose_scores")
    with path.open("rb") as file:
        values, version = load_versioned_json(file.read(limits.MAX_METADATA_BYTES), f"file of scores {number}", hint)
    try:
        return CvResults.model_validate(migrate_scores(values, version))
    except (ValidationError, KeyError, TypeError, AttributeError):
        raise UserError("invalid_scores", number=number, hint=hint) from None


def migrate_scores(values: dict[str, Any], version: int) -> dict[str, Any]:
    """Convert the fields of an earlier format to those of the current one."""
    if version == 1:
        keys = {
            "error": "error_metric",
            "merit": "score_metric",
            "overlap": "test_train_ratio",
            "contestants": "candidates",
        }
        values = {keys.get(key, key): value for key, value in values.items()}
        for candidate in values["candidates"]:
            candidate["loss_curve"] = candidate.pop("curve")
    return values


def merge_results(parts: list[CvResults]) -> CvResults:
    """Return what one job would have computed for all specs."""
    for number, part in enumerate(parts, 1):
        if part.folds_digest != parts[0].folds_digest:
            raise UserError("scores_from_other_folds", number=number)
    networks = [candidate for part in parts for candidate in part.candidates if candidate.is_network]
    names = generate_spec_names([candidate.spec for candidate in networks if candidate.spec])
    best = min(parts, key=lambda part: part.compute_mean_error(part.ranked_networks[0]))
    baselines = {c.name: c for part in parts for c in part.candidates if not c.spec}
    control = [candidate for candidate in best.candidates if candidate.name == SHUFFLED]
    renamed = [network.model_copy(update={"name": name}) for network, name in zip(networks, names, strict=True)]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return best.model_copy(update={"candidates": [*renamed, *baselines.values(), *control], "notes": notes})


def generate_spec_names(specs: list[ModelConfig]) -> list[str]:
    """Galaxy's files have no names, so a spec is named by its number, its layers and the options that differ."""
    values = [spec.get_applicable_values() for spec in specs if spec.network == "layers"]
    varied = [n for n in ModelConfig.model_fields if n != "layers" and len({str(own.get(n)) for own in values}) > 1]
    names = []
    for number, spec in enumerate(specs, 1):
        description = spec.network
        if spec.network == "layers":
            own = spec.get_applicable_values()
            layers = "-".join(f"{x.units} {x.activation}" if x.type == "dense" else x.type for x in spec.layers)
            options = [f"{name.replace('_', ' ')} {own[name]}" for name in varied[:2] if own.get(name)]
            description = ", ".join([layers or "no hidden layer", *options])
        names.append(f"Spec {number}: {description}")
    return names
