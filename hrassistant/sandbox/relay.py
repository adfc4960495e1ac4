"""The chat page's line to the stand-in, which runs in another process."""

import http.client
import json
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

TIMEOUT_SECONDS = 15


class RelayError(Exception):
    """Its text is a sentence for the person at the page."""

    def __init__(self, sentence: str, status: int = 400) -> None:
        super().__init__(sentence)
        self.status = status


def relay(operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
    connection = http.client.HTTPConnection(urlsplit(settings.SANDBOX_URL).netloc, timeout=TIMEOUT_SECONDS)
    headers = {"Authorization": f"Bearer {settings.SLACK_BOT_TOKEN}", "Content-Type": "application/json"}
    try:
        connection.request("POST", f"/control/{operation}", json.dumps(arguments), headers)
        answer: dict[str, Any] = json.load(connection.getresponse())
    except (OSError, ValueError, http.client.HTTPException):
        raise RelayError(_("The Slack stand-in is not running. Start everything with “make run”."), 503) from None
    finally:
        connection.close()
    if not answer["ok"]:
        raise RelayError(_explain(answer), 404 if answer["error"].endswith("_not_found") else 400)
    return answer


def _explain(answer: dict[str, Any]) -> str:
    sentences = {
        "unknown_command": _("Slack knows no such command. To send it as a message, start with a space."),
        "command_in_thread": _("Slack allows no commands in a thread. Type “new chat” instead."),
        "button_not_found": _("That button is no longer there."),
        "cant_update_message": _("Only your own messages can be edited."),
        "channel_not_found": _("The stand-in does not know this person. Reload the page."),
    }
    reason = answer.get("detail") or answer["error"]
    return sentences.get(answer["error"]) or _("The Slack stand-in refused this: %(reason)s.") % {"reason": reason}
