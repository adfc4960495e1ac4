"""The ways in which a stored file can fail, what each means to staff, and which layer to try again."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _


class FailureCode(StrEnum):
    MISSING_REVISION = "missing_revision"
    GRANT_EXPIRED = "grant_expired"
    BAD_SIGNATURE = "bad_signature"
    WRONG_VERSION = "wrong_version"
    BYTES_MISMATCH = "bytes_mismatch"
    FORMAT_MISMATCH = "format_mismatch"
    INCOMPLETE_DOWNLOAD = "incomplete_download"
    QUARANTINED = "quarantined"
    STORE_UNAVAILABLE = "store_unavailable"
    STORE_THROTTLED = "store_throttled"
    STORE_DENIED = "store_denied"
    STORE_OUT_OF_SCOPE = "store_out_of_scope"
    WRONG_DIMENSIONS = "wrong_dimensions"
    NOT_APPROVED = "not_approved"
    EXPORT_FAILED = "export_failed"
    MISSING_ITEM = "missing_item"
    EXTRA_ITEM = "extra_item"


class Recovery(StrEnum):
    SIGN_SAME_REVISION = "sign_same_revision"
    DOWNLOAD_AGAIN = "download_again"
    QUARANTINE = "quarantine"
    EXPORT_AGAIN = "export_again"
    REPORT = "report"


class ArtifactError(Exception):
    """Holds a code and nothing else, because the store's own errors quote signed addresses."""

    def __init__(self, code: FailureCode, retry_after: float | None = None) -> None:
        super().__init__(code, retry_after)
        self.code = code
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.code.value


DESCRIPTIONS = {
    FailureCode.MISSING_REVISION: _("This revision of the file is not in storage. Nothing was used in its place."),
    FailureCode.GRANT_EXPIRED: _("The temporary link to the file ran out before it was used."),
    FailureCode.BAD_SIGNATURE: _("Storage refused the temporary link because its signature was wrong."),
    FailureCode.WRONG_VERSION: _("A different revision arrived from the one that was asked for."),
    FailureCode.BYTES_MISMATCH: _("The file's contents are not the same as when it was stored."),
    FailureCode.FORMAT_MISMATCH: _("The file is not the type of file that it should be."),
    FailureCode.INCOMPLETE_DOWNLOAD: _("The download from storage stopped part of the way through."),
    FailureCode.QUARANTINED: _("The file failed an earlier check, and is held back until it passes again."),
    FailureCode.STORE_UNAVAILABLE: _("File storage could not be reached, or had a fault."),
    FailureCode.STORE_THROTTLED: _("File storage was busy and asked us to wait."),
    FailureCode.STORE_DENIED: _("File storage refused access. An administrator should check its settings."),
    FailureCode.STORE_OUT_OF_SCOPE: _("File storage refused access, because this machine's access scopes forbid it."),
    FailureCode.WRONG_DIMENSIONS: _("The picture does not have the size or shape that was asked for."),
    FailureCode.NOT_APPROVED: _("This crop has not been approved by a curator."),
    FailureCode.EXPORT_FAILED: _("The picture could not be made: the original is unreadable or lacks that page."),
    FailureCode.MISSING_ITEM: _("A file that belongs to the reply is missing."),
    FailureCode.EXTRA_ITEM: _("A file arrived that does not belong to the reply."),
}


def describe(code: FailureCode | str) -> str:
    """The failure in plain words, in the reader's language."""
    return str(DESCRIPTIONS[FailureCode(code)])


def recovery_for(code: FailureCode) -> Recovery:
    """The one layer to redo. The caller bounds the tries, and checks permission before each."""
    match code:
        case FailureCode.GRANT_EXPIRED:
            return Recovery.SIGN_SAME_REVISION
        case FailureCode.INCOMPLETE_DOWNLOAD | FailureCode.STORE_UNAVAILABLE | FailureCode.STORE_THROTTLED:
            return Recovery.DOWNLOAD_AGAIN
        case FailureCode.BYTES_MISMATCH:
            return Recovery.QUARANTINE
        case FailureCode.WRONG_DIMENSIONS:
            return Recovery.EXPORT_AGAIN
        case _:
            return Recovery.REPORT
