"""Things that go wrong. In each, Slack must hold a reply that names the cause."""

import io
import zipfile

from django.conf import settings

from agent.evaluation.acceptance import policies
from agent.evaluation.acceptance.chat import Heard
from agent.evaluation.acceptance.guard import RESERVE_UPLOAD
from agent.evaluation.acceptance.scene import Cast
from agent.evaluation.acceptance.verdicts import NotRun, require
from agent.messages.files import Skipped
from agent.slack.delivery.codes import reason_for_employee
from agent.slack.models import DeliveryStatus, Reply
from agent.support import phrases
from artifacts.fetching import allowed_domains_for
from artifacts.fetching.failures import FetchCode, FetchError
from artifacts.fetching.policy import parse_link

QUESTION = "What does this picture mean?"
DEAD_SLACK_LINK = "https://files.slack.com/files-pri/T00000000-F00000000/expired.png"
PLAIN_HTTP_LINK = "http://pictures.invalid/guide.png"
LOGIN_PAGE = b"<!DOCTYPE html><html><head><title>Sign in</title></head><body><input type=password></body></html>"


def no_files_write(cast: Cast) -> str:
    with cast.scene(), cast.guard.simulating(RESERVE_UPLOAD, "missing_scope"):
        heard = cast.first.ask(policies.GUIDE_QUESTION)
        status = Reply.objects.filter(answers_ts=heard.asked_ts, purpose="answer").values_list("status", flat=True)
        require(heard.cites(policies.GUIDE) and not heard.files, f"The text did not arrive alone. {heard.excerpt}")
        require(heard.says(reason_for_employee("missing_scope").en), "The asker was not told of the missing picture.")
        require(status.first() == DeliveryStatus.PARTIAL, f"The delivery is recorded as {status.first()}.")
    return "With Slack's refusal simulated, the text arrived, the asker was told, and the record says partial."


def expired_url(cast: Cast) -> str:
    if settings.SANDBOX and parse_link(DEAD_SLACK_LINK).is_on(allowed_domains_for(cast.first.account.tenant)):
        raise NotRun("Slack's file server is an allowed domain, and the sandbox never contacts Slack.")
    _send_link(cast, DEAD_SLACK_LINK, FetchCode.SLACK_LINK_EXPIRED)
    return "A dead link to a Slack file was named as expired."


def not_https(cast: Cast) -> str:
    _send_link(cast, PLAIN_HTTP_LINK, FetchCode.NOT_HTTPS)
    return "An http:// link was refused, with the reason."


def login_needed(cast: Cast) -> str:
    # The event describes a picture, and the download brings a login page, as when Slack refuses a token.
    _send_file(cast, "needs-login.png", LOGIN_PAGE, "login_page", size=len(policies.picture()))
    return "A login page served in place of a picture was named as one."


def unsupported_type(cast: Cast) -> str:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("note.txt", "Not a picture.")
    _send_file(cast, "not-a-picture.png", archive.getvalue(), "unsupported_type")
    return "An archive with a picture's name was refused by its bytes."


def _send_link(cast: Cast, url: str, code: FetchCode) -> None:
    with cast.scene(needs_policies=False):
        _require_told(cast.first.ask(f"{QUESTION} {url}"), FetchError(code).tell("en"), phrases.LINKED_PICTURE.en)


def _send_file(cast: Cast, name: str, data: bytes, code: str, **described: object) -> None:
    with cast.scene(needs_policies=False):
        file = cast.first.upload(name, data) | described
        _require_told(
            cast.first.ask(QUESTION, subtype="file_share", files=[file]), Skipped(name, code).tell("en"), name
        )


def _require_told(heard: Heard, notice: str, name: str) -> None:
    require(heard.says(notice), f"The reply does not name this cause. {heard.excerpt}")
    require(not heard.says(phrases.READ("en", name=name)), "The reply claims to have read it.")
