"""A document's files, kept as artifact revisions."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agent.knowledge.models import Document, VersionFile
from artifacts.deleting import delete_artifact
from artifacts.failures import ArtifactError, describe
from artifacts.models import Artifact, Revision
from artifacts.receiving import read_verified
from artifacts.storing import store_revision


class StorageFault(Exception):
    """The message is for a curator."""


def keep_file(document: Document, role: str, filename: str, data: bytes) -> Revision:
    """The same `role` in a later version is a new revision of one artifact, which makes crops of the old one stale."""
    if len(role) > 150:
        role = hashlib.sha256(role.encode()).hexdigest()
    try:
        return store_revision(document.tenant_id, _folder(document) + role, data, filename=filename[-150:])
    except ArtifactError as error:
        raise StorageFault(describe(error.code)) from error


def keep_picture(document: Document, filename: str, data: bytes, *, after: Revision | None = None) -> Revision:
    """As the next revision of the picture that it takes the place of, or else as a file of its own."""
    own = f"picture/{hashlib.sha256(data).hexdigest()[:8]}/{filename[-100:]}"
    return keep_file(document, after.artifact.name.removeprefix(_folder(document)) if after else own, filename, data)


def contents(revision: Revision) -> bytes:
    try:
        return read_verified(revision.ref).data
    except ArtifactError as error:
        raise StorageFault(describe(error.code)) from error


def kept_file(document: Document, role: str) -> Revision | None:
    files = Revision.objects.filter(tenant_id=document.tenant_id, artifact__name=_folder(document) + role)
    return files.order_by("number").last()


def drop_unused_files(document: Document) -> None:
    """A file that any remaining version uses is kept, with all its revisions."""
    files = Artifact.objects.filter(tenant_id=document.tenant_id, name__startswith=_folder(document))
    sources = document.versions.exclude(source_file=None).values("source_file__artifact")
    embedded = VersionFile.objects.filter(version__document=document).values("revision__artifact")
    for artifact in files.exclude(pk__in=sources).exclude(pk__in=embedded):
        delete_artifact(artifact)


@contextmanager
def without_transfer_log() -> Iterator[None]:
    """A line for each stored file would bury the report. Faults are still logged."""
    logger = logging.getLogger("artifacts")
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


def _folder(document: Document) -> str:
    return f"document-{document.pk}/"
