"""Verify a file, upload it in Slack's three calls, and read back until Slack shows it in the DM."""

from datetime import timedelta
from typing import Any

import requests
from django.conf import settings
from django.utils import timezone

from agent.messages.content import Content, OutgoingFile
from agent.slack.api import Effect, SlackFailure, failure_for_status, is_slack_file_address
from agent.slack.delivery.codes import CRASHED, REPLACED
from agent.slack.delivery.progress import Progress
from agent.slack.models import Part, PartKind, PartState, Stage
from agent.slack.outbox import queue_reply
from artifacts.derivatives import reexport
from artifacts.failures import ArtifactError, FailureCode, Recovery, recovery_for
from artifacts.manifests import check_manifest
from artifacts.quarantining import quarantine
from artifacts.receiving import grant_access, receive
from artifacts.refs import ArtifactRef, Receipt

# Slack shares a file only after scanning it, and now and then never does.
SHARING_DEADLINE = timedelta(seconds=50)
GONE = ("file_not_found", "file_deleted")


def advance_file(progress: Progress) -> None:
    part = progress.part
    if part.send_deadline:
        _confirm(progress)
    elif code := progress.refusal() or _reason_not_to_send(progress):
        progress.refuse(code)
    else:
        try:
            _send(progress)
        except ArtifactError as error:
            _recover(progress, error)
        except SlackFailure as failure:
            progress.after_failure(failure)


def _ref(part: Part) -> ArtifactRef:
    return ArtifactRef.from_json(part.ref or {})


def _reason_not_to_send(progress: Progress) -> str | None:
    reply = progress.reply
    if check_manifest([ArtifactRef.from_json(ref) for ref in reply.manifest], [_ref(progress.part)]).extra:
        return FailureCode.EXTRA_ITEM
    # A guide picture without its answer would only puzzle.
    return "text_not_delivered" if reply.parts.filter(kind=PartKind.TEXT, state=PartState.FAILED).exists() else None


def _send(progress: Progress) -> None:
    part = progress.part
    progress.open_conversation()
    if not part.is_uploaded:
        if part.file_id and _arrived(progress, _read_back(progress)):
            return
        with progress.attempt(Stage.RECEIVE) as attempt:
            ref = _ref(part)
            receipt = receive(ref, grant_access(ref))
            attempt.byte_count = len(receipt.data)
        _upload(progress, receipt)
    _complete(progress)


def _upload(progress: Progress, receipt: Receipt) -> None:
    part, size = progress.part, len(receipt.data)
    with progress.attempt(Stage.RESERVE) as attempt:
        # No alt_txt: uploads that carry it have been seen never to be shared.
        slot = progress.slack.call(
            lambda client: client.files_getUploadURLExternal(filename=part.filename, length=size)
        )
        if not slot.get("file_id") or not is_slack_file_address(str(slot.get("upload_url"))):
            raise SlackFailure("bad_upload_address", Effect.REFUSED)
        part.file_id = attempt.slack_id = slot["file_id"]
    with progress.attempt(Stage.UPLOAD) as attempt:
        attempt.slack_id, attempt.byte_count = part.file_id, size
        _post_bytes(slot["upload_url"], receipt.data)
    part.is_uploaded = True


def _post_bytes(url: str, data: bytes) -> None:
    try:
        response = requests.post(url, data=data, timeout=2 * settings.SLACK_TIMEOUT, allow_redirects=False)
    except requests.RequestException as error:
        code = "upload_timeout" if isinstance(error, requests.Timeout) else "response_lost"
        raise SlackFailure(code, Effect.UNCERTAIN) from None
    if response.status_code != 200:
        raise failure_for_status(response.status_code, response.headers.get("Retry-After"))
    if response.text.strip() not in ("OK", f"OK - {len(data)}"):
        raise SlackFailure("upload_incomplete", Effect.NOT_NOW)


def _complete(progress: Progress) -> None:
    """Slack completes an upload once at most, so repeating this call for one file id cannot double it."""
    part, is_repeat = progress.part, progress.part.send_deadline is not None
    # The transfer took time, and this is the call that shows the file.
    if code := progress.refusal():
        progress.refuse(code)
        return
    try:
        with progress.visible_send(Stage.COMPLETE) as attempt:
            attempt.slack_id = part.file_id
            progress.slack.call(
                lambda client: client.files_completeUploadExternal(
                    files=[{"id": part.file_id, "title": part.title or part.filename}],
                    channel_id=progress.channel,
                    thread_ts=progress.reply.thread_ts or None,
                )
            )
    except SlackFailure as failure:
        if failure.effect is Effect.UNCERTAIN:
            progress.check_again(failure.code)
        elif failure.effect is Effect.REFUSED and is_repeat:
            # The first completion may have worked after all. Only the share can tell.
            part.is_completed = True
            progress.check_again()
        else:
            progress.after_failure(failure)
    else:
        part.is_completed = True
        progress.wait(0)


def _confirm(progress: Progress) -> None:
    part, asked_at = progress.part, timezone.now()
    try:
        file = _read_back(progress)
    except SlackFailure as failure:
        progress.after_failed_read_back(failure)
        return
    if _arrived(progress, file):
        return
    if part.state == PartState.FAILED or (part.is_settled and part.code == CRASHED):
        progress.watch(PartState(part.state), part.code)
    elif not progress.is_quiet(asked_at):
        progress.check_again()
    elif part.send_deadline and part.send_deadline < progress.started_at:
        # A person asked for a retry, and the earlier upload has still not appeared.
        _start_over(progress, exists=file is not None)
    elif not part.is_completed:
        if progress.spend_try():
            _complete(progress)
        else:
            progress.watch(PartState.FAILED, part.code or "worker_crashed")
    elif part.send_deadline and asked_at < part.send_deadline + SHARING_DEADLINE:
        progress.check_again()
    elif file is None:
        _start_over(progress, exists=False)
    else:
        progress.watch(PartState.FAILED, "never_shared")


def _start_over(progress: Progress, *, exists: bool) -> None:
    """The first upload is deleted, or Slack might yet share it beside the second."""
    part = progress.part
    try:
        with progress.attempt(Stage.DELETE) as attempt:
            attempt.slack_id = part.file_id
            progress.slack.call(lambda client: client.files_delete(file=part.file_id))
    except SlackFailure as failure:
        if failure.effect is not Effect.REFUSED:
            progress.retry(failure.code, failure.retry_after)
            return
        if exists and failure.code not in GONE:
            progress.watch(PartState.FAILED, "not_deleted")
            return
    part.send_deadline, part.file_id, part.is_uploaded, part.is_completed = None, "", False, False
    progress.retry(part.code or "file_not_found")


def _read_back(progress: Progress) -> dict[str, Any] | None:
    """The file as Slack has it, or None when Slack says that it has no such file."""
    with progress.attempt(Stage.READ_BACK) as attempt:
        attempt.slack_id, file = progress.part.file_id, None
        try:
            file = progress.slack.call(lambda client: client.files_info(file=progress.part.file_id)).get("file") or {}
        except SlackFailure as failure:
            if failure.code not in GONE:
                raise
        attempt.code = "" if _share_ts(file, progress.channel) else "not_there"
        return file


def _arrived(progress: Progress, file: dict[str, Any] | None) -> bool:
    ts = _share_ts(file, progress.channel)
    if file and ts:
        progress.confirm(ts, str(file.get("permalink") or "").partition("?")[0])
    return bool(ts)


def _share_ts(file: dict[str, Any] | None, channel: str) -> str:
    shares = (file or {}).get("shares") or {}
    ours = [share for kind in ("private", "public") for share in (shares.get(kind) or {}).get(channel) or []]
    return next((str(share["ts"]) for share in ours if share.get("ts")), "")


def _recover(progress: Progress, error: ArtifactError) -> None:
    match recovery_for(error.code):
        case Recovery.SIGN_SAME_REVISION | Recovery.DOWNLOAD_AGAIN:
            progress.retry(error.code, error.retry_after or 0)
        case Recovery.QUARANTINE:
            quarantine(_ref(progress.part), error.code)
            progress.settle(PartState.FAILED, error.code)
        case Recovery.EXPORT_AGAIN:
            _export_again(progress, error.code)
        case Recovery.REPORT:
            progress.settle(PartState.FAILED, error.code)


def _export_again(progress: Progress, code: FailureCode) -> None:
    """The new export is a new revision. A manifest never changes, so it travels in a reply of its own."""
    part, reply = progress.part, progress.reply
    if reply.purpose == REPLACED:
        progress.settle(PartState.FAILED, code)
        return
    try:
        with progress.attempt(Stage.EXPORT) as attempt:
            attempt.redone_for = code
            revision = reexport(_ref(part))
    except ArtifactError:
        progress.settle(PartState.FAILED, code)
        return
    queue_reply(
        reply.conversation,
        Content([], files=[OutgoingFile(revision.ref, part.filename, part.title)]),
        employee=reply.employee,
        tenant_id=reply.tenant_id,
        key=f"{REPLACED}:{part.pk}",
        purpose=REPLACED,
        language=reply.language,
        thread_ts=reply.thread_ts,
        answers_ts=reply.answers_ts,
        context=reply.context,
        confidential=reply.is_confidential,
    )
    progress.settle(PartState.FAILED, REPLACED)
