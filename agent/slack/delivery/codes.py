"""What each failure code means, in words for staff and in words for the employee."""

from django.utils.translation import gettext_lazy as _

from agent.slack.api import DEAD_TOKEN_CODES
from artifacts.failures import FailureCode, describe
from hrassistant.directory.language import Phrase

REPLACED = "replaced"
NOT_READ_BACK = "not_read_back"
CRASHED = "worker_crashed"

_FOR_STAFF = {
    "ok": _("Done."),
    "": _("No result: the step is still running, or its worker was stopped."),
    "not_there": _("Slack did not show it in the conversation."),
    "missing_scope": _("The Slack app lacks a permission that this step needs. Add it and reinstall the app."),
    "file_uploads_disabled": _("File uploads are switched off in this Slack workspace."),
    "file_type_not_allowed": _("This Slack workspace does not allow this type of file."),
    "storage_limit_reached": _("This Slack workspace has run out of file storage."),
    "file_not_found": _("Slack no longer had the upload."),
    "channel_not_found": _("Slack does not know this conversation."),
    "not_in_channel": _("The assistant is not allowed in this conversation."),
    "invalid_blocks": _("Slack refused the layout of the message."),
    "msg_blocks_too_long": _("Slack found the message too long. One that can be cut is sent in smaller parts."),
    "ratelimited": _("Slack was busy and asked us to wait."),
    "unreachable": _("Slack could not be reached."),
    "timeout": _("Slack did not answer in time."),
    "upload_timeout": _("The upload did not finish in time."),
    "upload_incomplete": _("Slack did not receive the whole file."),
    "response_lost": _("The connection broke before Slack's answer came."),
    "bad_response": _("Slack's answer made no sense."),
    "bad_upload_address": _("The upload address was not Slack's own, so nothing was sent to it."),
    "history_too_long": _("The conversation was too long to search for the message."),
    "never_shared": _("Slack accepted the file but never showed it in the conversation."),
    "not_deleted": _("Slack would not delete the earlier upload, which may yet appear, so no second one was made."),
    "recipient_inactive": _("Held back: the employee was deactivated, or their Slack account changed."),
    "no_longer_permitted": _("Held back: the document was withdrawn, or is no longer for this employee."),
    "text_not_delivered": _("Held back, because the text that it belongs to did not arrive."),
    "worker_crashed": _("The worker stopped in the middle of sending."),
    NOT_READ_BACK: _("Slack could not be read after a restore. Being urgent, it is sent all the same."),
    REPLACED: _("The picture had the wrong size. It was made again and queued as a delivery of its own."),
}
_DEAD_TOKEN = _("Slack no longer accepts the assistant's token. Reinstall the Slack app.")
_SLACK_FAULT = _("Slack had a fault of its own.")
_OTHER = _("Slack refused the request.")

_NOT_ALLOWED = Phrase("Slack does not allow me to send it here", "Slack 不允许我在这里发送")
_NOT_VERIFIED = Phrase("the stored file did not pass my checks", "存储的文件未通过校验")
_NO_STORAGE = Phrase("I could not get it from file storage", "无法从文件存储中取到它")
_NOT_SHOWN = Phrase("Slack accepted it but never showed it", "Slack 已接收，但始终没有显示")
_FOR_EMPLOYEES = {
    "missing_scope": _NOT_ALLOWED,
    "file_uploads_disabled": _NOT_ALLOWED,
    "file_type_not_allowed": _NOT_ALLOWED,
    "never_shared": _NOT_SHOWN,
    "not_deleted": _NOT_SHOWN,
    "no_longer_permitted": Phrase(
        "its source has just changed. Please ask again", "所依据的文件刚刚有变动，请重新提问"
    ),
    "worker_crashed": Phrase("something went wrong on my side", "我这边出了问题"),
    **dict.fromkeys(FailureCode, _NO_STORAGE),
    **dict.fromkeys(
        ["wrong_version", "bytes_mismatch", "format_mismatch", "quarantined", "wrong_dimensions", "not_approved"],
        _NOT_VERIFIED,
    ),
}
_NOT_TAKEN = Phrase("Slack did not take it", "Slack 未能接收")


def explain(code: str) -> str:
    if code in set(FailureCode):
        return describe(code)
    if code in DEAD_TOKEN_CODES:
        return str(_DEAD_TOKEN)
    is_fault = code.startswith("http_5") or code in ("internal_error", "fatal_error", "service_unavailable")
    return str(_FOR_STAFF.get(code) or (_SLACK_FAULT if is_fault else _OTHER))


def reason_for_employee(code: str) -> Phrase:
    return _FOR_EMPLOYEES.get(code, _NOT_TAKEN)
