"""Erasure. Rows go with the caller's transaction, and bytes only once it has committed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction

from artifacts.failures import ArtifactError, FailureCode
from artifacts.models import Artifact, Derivative, Disposal, Revision
from artifacts.stores import store_for
from artifacts.stores.base import Store, StoredObject
from hrassistant.runtime.jobs import Queue, schedule

logger = logging.getLogger(__name__)

_collected: ContextVar[list[int] | None] = ContextVar("collected_disposals", default=None)


@transaction.atomic
def delete_artifact(artifact: Artifact | int) -> None:
    """Delete every revision, and everything derived from one. Call it inside the tenant's scope."""
    artifact_id = artifact if isinstance(artifact, int) else artifact.pk
    made_from_it = Derivative.objects.filter(source__artifact_id=artifact_id, output__isnull=False)
    for derived_id in set(made_from_it.values_list("output__artifact_id", flat=True)):
        delete_artifact(derived_id)
    Artifact.objects.filter(pk=artifact_id).delete()


def dispose_of(bucket: str, stored: StoredObject) -> None:
    disposal = Disposal.objects.create(bucket=bucket, object_key=stored.key, generation=stored.generation)
    # A command may run with no worker, so the first try is made here. The job outlasts a store that is down.
    schedule(delete_object, disposal.pk, queue=Queue.INGEST)
    if (collected := _collected.get()) is not None:
        collected.append(disposal.pk)
    else:
        transaction.on_commit(lambda: _try_now(disposal.pk))


@contextmanager
def collecting_disposals() -> Iterator[list[int]]:
    """For a caller who must know that the bytes are gone, and so makes the first try itself, with `delete_object`."""
    disposal_ids: list[int] = []
    token = _collected.set(disposal_ids)
    try:
        yield disposal_ids
    finally:
        _collected.reset(token)


def delete_object(disposal_id: int) -> None:
    """The row goes only once the store has said that it no longer has the object."""
    if disposal := Disposal.objects.filter(pk=disposal_id).first():
        store, stored = store_for(disposal.bucket), StoredObject(disposal.object_key, disposal.generation)
        store.delete(stored)
        _check_gone(store, stored)
        disposal.delete()


def on_revision_deleted(instance: Revision, **kwargs: Any) -> None:
    """A signal, so that deleting a whole tenant removes its bytes too."""
    dispose_of(instance.bucket, instance.stored_object)


def _check_gone(store: Store, stored: StoredObject) -> None:
    try:
        store.read(stored)
    except ArtifactError as error:
        if error.code is FailureCode.MISSING_REVISION:
            return
        raise
    raise ArtifactError(FailureCode.STORE_UNAVAILABLE)


def _try_now(disposal_id: int) -> None:
    try:
        delete_object(disposal_id)
    except ArtifactError as error:
        logger.warning("disposal=%d stage=delete code=%s", disposal_id, error.code)
