"""The cutover drill: each message is delivered three times, and its sender's stage is switched in between."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from django.conf import settings
from django.test.utils import override_settings
from slack_sdk.signature import SignatureVerifier

from agent.evaluation.acceptance.chat import Chat, Heard
from agent.evaluation.acceptance.policies import ALLOWANCE, ALLOWANCE_QUESTION
from agent.evaluation.acceptance.scene import Cast
from agent.evaluation.acceptance.verdicts import require
from agent.slack.claims import claim
from agent.slack.cutover.stages import set_stage
from agent.slack.intake import take_event
from agent.slack.models.inbox import CutoverStage
from agent.support.shadow.models import ShadowTurn

LEGACY, SHADOW, LIVE = CutoverStage.LEGACY, CutoverStage.SHADOW, CutoverStage.LIVE
# The stage when a message arrives, and the stage that it is switched to before the message is handled.
SWITCHES = [(LEGACY, LIVE), (SHADOW, LIVE), (LIVE, LEGACY)]
OLD_BOTS_REPLY = "Acceptance test: the stand-in old bot answers this one."
DONE = "Legacy, shadow and live messages, each retried and switched mid-flight, got one reply each, from its owner."


def forwarding(cast: Cast) -> str:
    """We receive the events, and pass on the old bot's."""
    chat = cast.first
    for stage, then in SWITCHES:
        with cast.scene(), _old_bot() as forwarded:
            asked_ts = _begin(chat, stage)
            envelope = chat.envelope(ALLOWANCE_QUESTION, asked_ts)
            take_event(chat.slack.application, envelope)
            _switch(chat, then)
            for _ in range(2):
                take_event(chat.slack.application, envelope)
                chat.settle()
            for _ in forwarded:
                chat.post(OLD_BOTS_REPLY)
            _judge(chat.listen(asked_ts), stage)
    return DONE


def claiming(cast: Cast) -> str:
    """The old bot receives the events, and asks us who replies."""
    chat = cast.first
    for stage, then in SWITCHES:
        with cast.scene(), _old_bot() as forwarded:
            asked_ts = _begin(chat, stage)
            envelope = chat.envelope(ALLOWANCE_QUESTION, asked_ts)
            answers = [claim(envelope, claim_id="first")]
            _switch(chat, then)
            for retry in ("second", "third"):
                answers.append(claim(envelope, claim_id=retry))
                chat.settle()
            for _ in [*forwarded, *(answer for answer in answers if answer.reply)]:
                chat.post(OLD_BOTS_REPLY)
            _judge(chat.listen(asked_ts), stage)
    return DONE


def _begin(chat: Chat, stage: CutoverStage) -> str:
    _switch(chat, stage)
    return chat.announce(f"{ALLOWANCE_QUESTION} ({stage})")


def _switch(chat: Chat, stage: CutoverStage) -> None:
    set_stage(chat.account.tenant, stage, actor=None, employee=chat.account)


def _judge(heard: Heard, stage: CutoverStage) -> None:
    require(len(heard.messages) == 1, f"Slack holds {len(heard.messages)} replies to a {stage} message, not 1.")
    is_right = heard.cites(ALLOWANCE) if stage == LIVE else heard.messages[0].get("text") == OLD_BOTS_REPLY
    require(is_right, f"A {stage} message did not get its owner's answer. {heard.excerpt}")
    if stage == SHADOW:
        require(ShadowTurn.objects.filter(item__ts=heard.asked_ts).exists(), "No shadow answer was recorded.")


@contextmanager
def _old_bot() -> Iterator[list[bytes]]:
    """Takes the real old bot's place, which no guard of ours could stop from writing. Yields what it accepts."""
    accepted: list[bytes] = []
    verifier = SignatureVerifier(secret := settings.OLD_BOT_SIGNING_SECRET or settings.SLACK_SIGNING_SECRET or "drill")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            if is_signed := verifier.is_valid_request(body, dict(self.headers)):
                accepted.append(body)
            self.send_response(200 if is_signed else 401)
            self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            return

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            with override_settings(
                OLD_BOT_URL=f"http://127.0.0.1:{server.server_port}/", OLD_BOT_SIGNING_SECRET=secret
            ):
                yield accepted
        finally:
            server.shutdown()
