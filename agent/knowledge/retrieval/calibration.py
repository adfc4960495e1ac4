"""Puts any model's scores on the common scales, on which every constant of search is written.

A reranker's scores become the log-odds that a snippet answers. An embedder's cosines become the shipped embedder's.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agent.inference.catalog import LOCAL_EMBEDDER, LOCAL_RERANKER, NO_MODEL
from agent.inference.embeddings import embed, embedding_model
from agent.inference.errors import InferenceError
from agent.inference.rerank import rerank, reranking_model
from agent.knowledge.models import Calibration
from agent.knowledge.retrieval.probes import PROBES, probe_texts
from agent.knowledge.retrieval.results import Thresholds

Numbers = NDArray[np.float64]

# A probability is rounded to 0 or 1 from about here.
SMALLEST_SHARE = 1e-6
# Where the shipped reranker puts the probes' answers, and the answers to other probes, on the common scale.
PROBE_ANSWER, PROBE_UNRELATED = -0.1, -2.0
LEVELS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)


@dataclass(frozen=True)
class Relevance:
    """How to read a reranker."""

    slope: float
    offset: float
    # The top of a scale that starts at 0, as probabilities do. None for logits.
    ceiling: float | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)

    def log_odds(self, scores: ArrayLike) -> list[float]:
        return list(map(float, self.slope * unbounded(scores, self.ceiling) + self.offset))


@dataclass(frozen=True)
class Likeness:
    """How to read an embedder: some of its cosines, rising, and the common ones that they stand for."""

    own: Sequence[float] = (-1.0, 1.0)
    common: Sequence[float] = (-1.0, 1.0)

    def of(self, cosines: ArrayLike) -> Numbers:
        return np.asarray(np.interp(np.asarray(cosines, float), self.own, self.common))


SHIPPED = Relevance(slope=0.335, offset=0.05)
# Of an embedder that cannot be asked, only near copies are taken to be alike.
WARY = Likeness((-1.0, 0.95, 1.0), (-1.0, 0.5, 1.0))


def relevance_in_use() -> Relevance:
    """Raises InferenceError, when a reranker that nobody has calibrated cannot be probed."""
    model = reranking_model()
    if stored := Calibration.objects.filter(job=Calibration.Job.RERANKER, model=model).first():
        return Relevance(**{**stored.values, "thresholds": Thresholds(**stored.values["thresholds"])})
    return SHIPPED if model == LOCAL_RERANKER else _probed_relevance(model)


def likeness_of(model: str) -> Likeness:
    if model == LOCAL_EMBEDDER:
        return Likeness()
    if stored := Calibration.objects.filter(job=Calibration.Job.EMBEDDER, model=model).first():
        return Likeness(**stored.values)
    try:
        return _probed_likeness(model)
    except InferenceError:
        return WARY


def uncalibrated_models() -> list[str]:
    """Those in use whose scale is only estimated, from the probes."""
    known = {LOCAL_RERANKER, LOCAL_EMBEDDER, NO_MODEL, *Calibration.objects.values_list("model", flat=True)}
    return [model for model in (reranking_model(), embedding_model()) if model not in known]


def store(model: str, fitted: Relevance | Likeness) -> None:
    job = Calibration.Job.RERANKER if isinstance(fitted, Relevance) else Calibration.Job.EMBEDDER
    Calibration.objects.update_or_create(job=job, model=model, defaults={"values": asdict(fitted)})


def unbounded(scores: ArrayLike, ceiling: float | None) -> Numbers:
    if ceiling is None:
        return np.asarray(scores, float)
    shares = np.clip(np.asarray(scores, float) / ceiling, SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    return np.asarray(np.log(shares / (1 - shares)))


def ceiling_of(scores: ArrayLike) -> float | None:
    """Scores that look like probabilities or percentages have one."""
    least, most = np.min(scores), np.max(scores)
    return next((ceiling for ceiling in (1.0, 100.0) if least >= 0 and ceiling / 5 < most <= ceiling), None)


def equated(model: str, texts: Sequence[str]) -> Likeness:
    """Pairs cosines that the same share of these texts' pairs reach, under this model and under the shipped one."""
    own, common = (_cosines(texts, name) for name in (model, LOCAL_EMBEDDER))
    points = [(-1.0, -1.0)]
    for level in LEVELS:
        below = int(np.searchsorted(common, level))
        if 0 < below < len(common) and points[-1][0] < own[below] < 1:
            points.append((float(own[below]), float(common[below])))
    return Likeness(*zip(*points, (1.0, 1.0), strict=True))


def _cosines(texts: Sequence[str], model: str) -> Numbers:
    vectors = embed(texts, model=model, as_passages=True)
    return np.sort(np.einsum("ik,jk", vectors, vectors)[np.triu_indices(len(texts), 1)]).astype(float)


@cache
def _probed_likeness(model: str) -> Likeness:
    return equated(model, probe_texts())


@cache
def _probed_relevance(model: str) -> Relevance:
    scores = np.array([rerank(probe.question, [each.answer for each in PROBES]) for probe in PROBES])
    ceiling = ceiling_of(scores)
    levels, is_answer = unbounded(scores, ceiling), np.eye(len(PROBES), dtype=bool)
    answer, unrelated = float(levels[is_answer].mean()), float(levels[~is_answer].mean())
    if answer <= unrelated:
        # It cannot tell an answer from anything else, so nothing is taken for one.
        return Relevance(0.0, PROBE_UNRELATED)
    slope = (PROBE_ANSWER - PROBE_UNRELATED) / (answer - unrelated)
    return Relevance(slope, PROBE_ANSWER - slope * answer, ceiling)
