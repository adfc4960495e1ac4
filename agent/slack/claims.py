"""The old bot receives Slack's requests, and asks about each one who replies."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.db import transaction

from agent.slack.applications import Application, application_named
from agent.slack.cutover.models import Forward, ForwardState
from agent.slack.cutover.stages import placement_of
from agent.slack.intake import Taken, take_command, take_event, take_interaction
from agent.slack.models import InboxItem
from agent.slack.models.inbox import CutoverStage, Via
from agent.slack.payloads import MalformedPayload, mapping, text, user_of

CLAIM_ID_LENGTH = 64
INTERACTIONS = ("block_actions", "interactive_message", "message_action", "shortcut", "view_closed", "view_submission")


class Owner(StrEnum):
    ASSISTANT = "assistant"
    OLD_BOT = "old_bot"


@dataclass(frozen=True)
class Claim:
    owner: Owner
    stage: CutoverStage
    # Whether this caller must answer. Not so for a second copy of a message that is the old bot's.
    reply: bool
    # For a form of ours: the body with which the caller must acknowledge Slack's request.
    acknowledgement: dict[str, Any] = field(default_factory=dict)


class OutsideTenants(Exception):
    """The sender is an employee of a tenant that the caller may not act for."""


@transaction.atomic
def claim(payload: dict[str, Any], *, claim_id: str = "", tenant_ids: Collection[int] | None = None) -> Claim:
    """Takes the payload in if it is ours or in shadow. The same `claim_id` always gets the same answer."""
    if text(claim_id) != claim_id or len(claim_id) > CLAIM_ID_LENGTH:
        raise MalformedPayload(f"The field 'claim_id' must be text of at most {CLAIM_ID_LENGTH} characters.")
    if tenant_ids is not None:
        _check_tenant(payload, tenant_ids)
    taken = _take(application_named(settings.SLACK_DEFAULT_APPLICATION), payload)
    if not taken.key:
        is_theirs = taken.stage != CutoverStage.LIVE
        return Claim(Owner.OLD_BOT if is_theirs else Owner.ASSISTANT, taken.stage, is_theirs, taken.acknowledgement)
    # Intake still holds the DM's lock, so two claims on one message take turns.
    item = InboxItem.objects.filter(key=taken.key).first()
    if item is None:
        raise MalformedPayload("The field 'event_id' was already used for another message.")
    if item.is_ours or _was_given_up(item):
        return Claim(Owner.ASSISTANT, CutoverStage(item.stage), reply=False)
    if claim_id and not item.claim_id:
        item.claim_id = claim_id
        item.save(update_fields=["claim_id"])
    return Claim(Owner.OLD_BOT, CutoverStage(item.stage), reply=claim_id == item.claim_id)


def _take(application: Application, payload: dict[str, Any]) -> Taken:
    if payload.get("type") == "event_callback" and isinstance(payload.get("event"), dict):
        return take_event(application, payload, via=Via.CLAIM)
    if payload.get("type") in INTERACTIONS:
        return take_interaction(application, payload, via=Via.CLAIM)
    if text(payload.get("command")):
        return take_command(application, payload, via=Via.CLAIM)
    raise MalformedPayload(
        "The payload is not an event_callback envelope, an interaction or a command. Send the whole of what Slack sent."
    )


def _check_tenant(payload: dict[str, Any], tenant_ids: Collection[int]) -> None:
    """Every field that intake may read as the sender."""
    event = mapping(payload.get("event"))
    named = {user_of(event), user_of(mapping(event.get("message"))), user_of(payload), text(payload.get("user_id"))}
    for user_id in filter(None, named):
        tenant_id = placement_of(user_id, has_old_bot=True).tenant_id
        if tenant_id is not None and tenant_id not in tenant_ids:
            raise OutsideTenants(user_id)


def _was_given_up(item: InboxItem) -> bool:
    """Calls off a forward that has not left. After one has failed, our notice was the message's reply."""
    forward = Forward.unscoped.filter(key=item.key)
    forward.filter(state=ForwardState.WAITING).update(state=ForwardState.CLAIMED, code="", body="")
    return forward.filter(state=ForwardState.FAILED).exists()
