"""Scores a message against labelled examples, by kernel ridge regression on their vectors, cues and n-grams.

The nearest example alone follows the subject, so "what is the harassment policy?" lands beside "I am being harassed".
Regression learns what separates such neighbours, and fits in one linear solve whenever staff change an example.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from agent.inference.embeddings import Vectors
from agent.support.triage.builtin import Example
from agent.support.triage.cues import cue_rows
from agent.support.triage.verdict import Kind, Topic
from agent.support.triage.wording import normalise

# How fast likeness falls with the angle between two vectors, and with each cue that only one text shows.
SHARPNESS = 1.0
CUE_COST = 0.08
# What the same wording adds to it.
WORDING_WEIGHT = 0.4
SMOOTHING = 0.05

Scores = dict[Kind, dict[Topic, float]]
Arrays = Mapping[str, NDArray[Any]]

_LABELS = [(kind, topic) for kind in Kind for topic in Topic]
_TOKEN = re.compile(r"[a-z0-9']+|[\u3400-\u9fff]|\?")


class Regression:
    """All that it has learnt is in `arrays`, so one process can fit it and the others load it."""

    arrays: dict[str, NDArray[Any]]

    def fit(self, texts: Sequence[str], labels: Sequence[int], count: int, vectors: Vectors, centre: Vectors) -> None:
        """Each label is a number below `count`."""
        self.arrays = {
            "centre": centre,
            "vectors": centred(vectors, centre),
            "cues": self.cues(texts),
            "labels": np.array(labels, dtype=int),
            **_index_grams(texts),
        }
        likeness = np.empty((len(texts), len(texts)), dtype=np.float32)
        for row, text in enumerate(texts):
            likeness[row] = self._likeness(text, vectors[row], self.arrays["cues"][row])
            likeness[row, row] += SMOOTHING
        inverse = np.linalg.inv(likeness)
        targets = np.eye(count, dtype=np.float32)[self.arrays["labels"]]
        weights = inverse @ targets
        # Ridge regression gives leave-one-out cross-validation without another fit.
        self.arrays |= {"weights": weights, "left_out": targets - weights / np.diag(inverse)[:, np.newaxis]}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        fitted = cls.__new__(cls)
        fitted.arrays = dict(arrays)
        return fitted

    def cues(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return cue_rows(texts)

    def row(self, text: str, vector: Vectors) -> NDArray[np.float64]:
        """About 1 for the label that fits and about 0 for the rest."""
        return np.asarray(self._likeness(text, vector, self.cues([text])[0]) @ self.arrays["weights"])

    def _likeness(self, text: str, vector: Vectors, cues: NDArray[np.float32]) -> NDArray[np.float64]:
        distance = 1 - self.arrays["vectors"] @ centred(vector, self.arrays["centre"])
        differing_cues = np.abs(self.arrays["cues"] - cues).sum(axis=1)
        in_meaning = np.exp(-SHARPNESS * distance - CUE_COST * differing_cues)
        return np.asarray(in_meaning + WORDING_WEIGHT * self._shared_wording(text), dtype=np.float64)

    def _shared_wording(self, text: str) -> NDArray[np.float64]:
        """For each example, the cosine between its n-grams and the text's."""
        keys, rows, values = self.arrays["gram_keys"], self.arrays["gram_rows"], self.arrays["gram_values"]
        grams, weights = _grams(text)
        starts, ends = np.searchsorted(keys, grams), np.searchsorted(keys, grams, side="right")
        shared = np.zeros(len(self.arrays["labels"]))
        weights *= _rarity(ends - starts, len(shared))
        for start, end, weight in zip(starts, ends, weights / np.linalg.norm(weights), strict=True):
            shared[rows[start:end]] += weight * values[start:end]
        return shared


class Classifier(Regression):
    def __init__(self, examples: Sequence[Example], vectors: Vectors, centre: Vectors) -> None:
        labels = [_LABELS.index((example.kind, example.topic)) for example in examples]
        self.fit([example.text for example in examples], labels, len(_LABELS), vectors, centre)

    def scores(self, text: str, vector: Vectors) -> Scores:
        scores: Scores = defaultdict(dict)
        row = self.row(text, vector)
        for label in np.unique(self.arrays["labels"]):
            kind, topic = _LABELS[label]
            scores[kind][topic] = float(row[label])
        return dict(scores)

    def score_reached_by(self, share: float, kind: Kind) -> float:
        """The score for `kind` that this share of the ordinary examples reach, each when left out of the fit."""
        is_ordinary = np.array([_LABELS[label][0] is Kind.NONE for label in self.arrays["labels"]])
        columns = [label_kind is kind for label_kind, _ in _LABELS]
        return float(np.quantile(self.arrays["left_out"][is_ordinary][:, columns].sum(axis=1), 1 - share))


def centred(vectors: Vectors, centre: Vectors) -> Vectors:
    # All of a model's vectors lean one way. Without that lean their angles spread over the whole range.
    moved = vectors - centre
    return np.asarray(moved / np.linalg.norm(moved, axis=-1, keepdims=True), dtype=np.float32)


def _grams(text: str) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """Hashes and weights of words, pairs of words, and the runs of letters that outlive a typo."""
    tokens = _TOKEN.findall(normalise(text))
    runs = [f"<{word}>"[start : start + 4] for word in tokens if len(word) > 3 for start in range(len(word) - 1)]
    pairs = map(" ".join, pairwise(["^", *tokens, "$"]))
    grams = dict.fromkeys((f"#{run}" for run in runs), 0.5) | dict.fromkeys([*tokens, *pairs], 1.0)
    hashed = {zlib.crc32(gram.encode()): weight for gram, weight in grams.items()}
    return np.array(list(hashed), dtype=np.uint32), np.array(list(hashed.values()))


def _rarity(counts: NDArray[np.intp], examples: int) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(np.log((examples + 2) / (counts + 1))))


def _index_grams(texts: Sequence[str]) -> Arrays:
    """An inverted index: an entry for each n-gram of each example, sorted by hash."""
    grams = [_grams(text) for text in texts]
    keys = np.concatenate([hashes for hashes, _ in grams])
    rows = np.repeat(np.arange(len(texts)), [len(hashes) for hashes, _ in grams])
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    values = np.concatenate([weights for _, weights in grams]) * _rarity(counts[which], len(texts))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    order = np.argsort(keys)
    return {"gram_keys": keys[order], "gram_rows": rows[order], "gram_values": values[order]}
