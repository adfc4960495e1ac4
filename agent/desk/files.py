"""The files of a case. They are private artifacts, which only the case page serves."""

import uuid
from collections.abc import Sequence
from typing import Any

from agent.desk import wording
from agent.desk.models import CaseFile, CaseMessage
from agent.desk.records import case_for_job
from agent.desk.threads import conversation_of, tell_employee
from agent.messages.files import REASONS, Downloaded, Skipped
from agent.slack.attachments import download_files
from agent.slack.models import InboxItem
from artifacts.deleting import delete_artifact
from artifacts.failures import ArtifactError
from artifacts.models import Kind, Revision
from artifacts.receiving import read_verified
from artifacts.refs import ArtifactRef
from artifacts.storing import store_revision
from hrassistant.directory.language import Phrase
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.jobs import current_try

MAX_TRIES = 6
NOT_STORED = "not_stored"
NOT_KEPT = "not_kept"
_REASONS = REASONS | {
    NOT_STORED: Phrase("I could not store it. Please send it again", "保存失败，请重新发送"),
    NOT_KEPT: Phrase("it came with an earlier question, and no copy was kept", "它随之前的问题发来，没有保留副本"),
}


def attach(message: CaseMessage, name: str, data: bytes) -> None:
    """Raises ArtifactError."""
    revision = store_revision(message.tenant_id, f"case/{uuid.uuid4().hex}", data, kind=Kind.PRIVATE, filename=name)
    CaseFile.objects.create(tenant_id=message.tenant_id, message=message, name=name[-255:], revision=revision)


def attach_copies(message: CaseMessage, files: Sequence[tuple[str, Sequence[ArtifactRef]]]) -> None:
    """For pictures that the assistant kept. The case has its own copies, because it may outlive those."""
    for name, refs in files:
        try:
            for ref in refs:
                attach(message, name, read_verified(ref).data)
        except ArtifactError:
            refs = ()
        if not refs:
            CaseFile.objects.create(tenant_id=message.tenant_id, message=message, name=name[-255:], problem=NOT_KEPT)


def collect_files(message_id: int) -> None:
    """Fetch what the employee attached. Staff and the employee both learn of a file that could not be had."""
    message = CaseMessage.unscoped.select_related("case").filter(pk=message_id).first()
    if message is None or not message.awaited_files:
        return
    with tenant_scope(message.tenant_id):
        results = _fetch(message)
    with case_for_job(message.case_id) as case:
        awaiting = CaseMessage.objects.filter(pk=message_id).exclude(awaited_files=[])
        if case is None or not awaiting.update(awaited_files=[]):
            return
        for result in results:
            if code := _keep(message, result):
                CaseFile.objects.create(tenant_id=case.tenant_id, message=message, name=result.name, problem=code)
                reason = _REASONS[code](case.language)
                tell_employee(case, wording.FILE_NOT_ADDED(case.language, name=result.name, reason=reason))


def why_missing(file: CaseFile, language: str) -> str:
    return _REASONS[file.problem](language) if file.problem else ""


def on_file_deleted(instance: CaseFile, **kwargs: Any) -> None:
    """Erasing an employee or a case takes the bytes too."""
    with tenant_scope(instance.tenant_id):
        for revision in Revision.objects.filter(pk=instance.revision_id or 0):
            delete_artifact(revision.artifact_id)


def _fetch(message: CaseMessage) -> list[Downloaded | Skipped]:
    if current_try() > MAX_TRIES:
        return [Skipped(file["name"], NOT_STORED) for file in message.awaited_files]
    conversation = conversation_of(message.case)
    # One at a time: the limit on files in a message is there for the model, and evidence must not meet it.
    items = [InboxItem(conversation=conversation, files=[file]) for file in message.awaited_files]
    return [result for item in items for result in download_files(item)]


def _keep(message: CaseMessage, result: Downloaded | Skipped) -> str | None:
    """Returns why the file was not kept, if it was not."""
    if isinstance(result, Skipped):
        return result.code
    if not result.data:
        return "empty"
    try:
        attach(message, result.name, result.data)
    except ArtifactError:
        if current_try() < MAX_TRIES:
            raise
        return NOT_STORED
    return None
