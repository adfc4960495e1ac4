"""Vectors for triage, and the classifiers fitted on them. Both are slow to make, so every process shares one file.

Vectors always come from the local model: these are the messages that must not leave the machine.
"""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from agent.inference.catalog import LOCAL_EMBEDDER, Priority
from agent.inference.embeddings import Vectors, embed
from agent.inference.errors import InferenceError
from agent.support.triage.builtin import Example, builtin_examples
from agent.support.triage.classifier import Arrays, Classifier
from agent.support.triage.models import TriageExample
from agent.support.triage.verdict import Kind
from agent.support.triage.wording import tidy
from hrassistant.directory.scope import tenant_scope
from hrassistant.home import cache_dir

logger = logging.getLogger(__name__)

WAIT_SECONDS = 90
# Each change by staff leaves a file behind. One that is removed too soon is only made again.
MOST_FITS = 64
_FEATURE_SOURCES = ("classifier.py", "cues.py", "verdict.py", "wording.py")


def embed_locally(texts: Sequence[str], priority: Priority = Priority.CHAT) -> Vectors:
    return embed([tidy(text) for text in texts], model=LOCAL_EMBEDDER, priority=priority)


@cache
def builtin_vectors() -> Vectors:
    """A row for each built-in example."""
    texts = [tidy(example.text) for example in builtin_examples().values()]
    return shared("vectors", texts, lambda: {"vectors": embed_locally(texts)})["vectors"]


@lru_cache(maxsize=8)
def fitted_classifier(replaced: frozenset[str], own: tuple[Example, ...]) -> Classifier:
    """For the built-in examples less the `replaced` keys, and a tenant's `own`, whose vectors come last."""
    builtin = builtin_examples()
    if not own and replaced >= builtin.keys():
        # Staff switched everything off. A fit needs one example, and an ordinary one raises nothing.
        replaced -= {next(key for key, example in builtin.items() if example.kind is Kind.NONE)}

    def fit() -> Arrays:
        vectors = builtin_vectors()
        kept = [example for key, example in builtin.items() if key not in replaced]
        kept_vectors = vectors[[key not in replaced for key in builtin]]
        own_vectors = embed_locally([example.text for example in own]) if own else vectors[:0]
        classifier = Classifier([*kept, *own], np.vstack([kept_vectors, own_vectors]), centre=vectors.mean(axis=0))
        return {**classifier.arrays, "own_vectors": own_vectors}

    sources = [Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _FEATURE_SOURCES]
    return Classifier.from_arrays(shared("fit", [*sources, *builtin, *sorted(replaced), *map(repr, own)], fit))


def builtin_classifier() -> Classifier:
    return fitted_classifier(frozenset(), ())


def classifier_for(tenant_id: int) -> tuple[Classifier, tuple[Example, ...]]:
    """Cached by the examples themselves, so every worker sees a change at its next message."""
    with tenant_scope(tenant_id):
        rows = list(TriageExample.objects.filter(is_customised=True))
    replaced = frozenset(row.builtin_key for row in rows if row.builtin_key)
    own = tuple(row.as_example() for row in rows if row.is_active)
    return fitted_classifier(replaced, own), own


def warm_up(_: int = 0) -> None:
    """A periodic job, so that the first employee to write does not wait for the examples."""
    from agent.support.triage.wishes import warm_up_wishes

    # Health already reports a model server that is down, and the next round tries again.
    with suppress(InferenceError):
        builtin_classifier()
        for tenant_id in set(TriageExample.unscoped.filter(is_customised=True).values_list("tenant_id", flat=True)):
            classifier_for(tenant_id)
        warm_up_wishes()


def shared(prefix: str, inputs: Sequence[str], make: Callable[[], Arrays]) -> Arrays:
    digest = hashlib.sha256("\n".join([LOCAL_EMBEDDER, *inputs]).encode()).hexdigest()[:16]
    path = cache_dir() / "triage" / f"{prefix}-{digest}.npz"
    if arrays := _load(path):
        return arrays
    with ExitStack() as stack:
        # Without the lock, which a timeout or a read-only folder denies us, the work is only done twice.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=WAIT_SECONDS))
        if arrays := _load(path):
            return arrays
        arrays = make()
        try:
            _save(arrays, path)
        except OSError as error:
            logger.warning("triage %s not cached errno=%s", prefix, error.errno)
    return arrays


def _load(path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, BadZipFile):
        return {}


def _save(arrays: Arrays, path: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        np.savez(draft, allow_pickle=False, **arrays)
    Path(draft.name).replace(path)
    for old in sorted(path.parent.glob("fit-*.npz"), key=lambda fit: fit.stat().st_mtime)[:-MOST_FITS]:
        old.unlink(missing_ok=True)
        old.with_suffix(".lock").unlink(missing_ok=True)
