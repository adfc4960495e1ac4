"""One inbox item, or several that get one reply, as an application sees it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Q

from agent.messages.content import Button, Content, Plain
from agent.messages.quoted import Quoted
from agent.slack.models import InboxItem, ItemKind, ItemState, Part, Reply
from agent.slack.outbox import queue_reply
from agent.slack.payloads import time_of
from agent.slack.resets import asks_for_reset
from hrassistant.directory.language import Language, Phrase, detect_language
from hrassistant.directory.models import Employee, MemoryMode
from hrassistant.runtime.jobs import hold_lease

MAX_FOLLOWING = 5
FOLLOWS_WITHIN = timedelta(seconds=15)


class AlreadyHandled(Exception):
    """Another worker committed this item first, or an edit or the urgent path has taken it over."""


class Postpone(Exception):
    """Raised by a handler to get the item again after `seconds`, or as soon as its DM sends something more."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = max(seconds, 0)


class NotOurs(Exception):
    """A reply was made to a message that the old bot answers."""


@dataclass(frozen=True)
class Incoming:
    item: InboxItem
    # Later messages that the item's reply answers too.
    others: Sequence[InboxItem] = ()
    # Whether its reply is confidential, whatever that reply is.
    is_confidential: bool = False

    @property
    def items(self) -> list[InboxItem]:
        return [self.item, *self.others]

    @property
    def text(self) -> str:
        """What the sender typed."""
        return "\n".join(item.text for item in self.items if item.text)

    @property
    def quoted(self) -> Sequence[Quoted]:
        return [Quoted(**piece) for item in self.items for piece in item.quoted]

    @property
    def files(self) -> list[dict[str, Any]]:
        """Slack's descriptions, for `attachments.download`."""
        return [file for item in self.items for file in item.files]

    @property
    def whole_text(self) -> str:
        """For a person to read: the typed text, then each quoted piece under a heading."""
        return "\n\n".join(filter(None, [self.text, *(piece.marked(self.language) for piece in self.quoted)]))

    @property
    def is_edit(self) -> bool:
        """Whether it changes a message that was already handled."""
        return self.item.is_edit

    @property
    def edits_latest(self) -> bool:
        """Whether it changes what was the DM's latest message when the edit was made."""
        if not self.is_edit:
            return False
        later = Q(sent_at__gt=time_of(self.item.ts), sent_at__lte=time_of(self.item.edited_ts))
        return not self.item.conversation.items.filter(later, kind=ItemKind.MESSAGE, is_edit=False).exists()

    def following(self) -> list["Incoming"]:
        """The messages that wait right behind this one, and may be the rest of it. Read afresh at each call."""
        last = self.items[-1]
        behind = Q(sent_at__gt=last.sent_at) | Q(sent_at=last.sent_at, pk__gt=last.pk)
        waiting = self.item.conversation.items.filter(behind, state=ItemState.WAITING).order_by("sent_at", "pk")
        found = []
        for item in waiting[: max(MAX_FOLLOWING - len(self.others), 0)] if _can_be_joined(last) else ():
            is_near = item.thread_ts == last.thread_ts and item.sent_at - last.sent_at <= FOLLOWS_WITHIN
            if not (is_near and _can_be_joined(item)):
                break
            found.append(Incoming(last := item))
        return found

    def together_with(self, others: Sequence["Incoming"]) -> "Incoming":
        """All of them as one message, with one commit and one reply."""
        added = {item.pk: item for each in (self, *others) for item in each.items if item.pk != self.item.pk}
        if any(item.conversation_id != self.item.conversation_id for item in added.values()):
            raise ValueError("Only messages of one DM can be answered together.")
        return Incoming(self.item, tuple(added.values()), self.is_confidential)

    @property
    def value_as_id(self) -> int:
        """A button's value as a row id, or 0. Look it up only among the clicker's own rows."""
        value = self.item.value
        return int(value) if value.isascii() and value.isdigit() and len(value) < 19 else 0

    @cached_property
    def language(self) -> Language:
        return detect_language(self.text, self.item.conversation.usual_language)

    @contextmanager
    def commit(self) -> Iterator[None]:
        """Everything inside commits together with the item being marked done, and so happens exactly once."""
        with transaction.atomic():
            hold_lease()
            # Screening may have made it urgent since it was read, and then the reply is the urgent path's to give.
            waiting = InboxItem.objects.filter(state=ItemState.WAITING, is_urgent=self.item.is_urgent)
            done = {"state": ItemState.DONE, **InboxItem.no_content()}
            if not waiting.filter(pk=self.item.pk).update(**done):
                raise AlreadyHandled(self.item.pk)
            if others := [item.pk for item in self.others]:
                if waiting.filter(pk__in=others).update(answered_with=self.item, **done) != len(others):
                    raise Postpone(0)
                InboxItem.objects.filter(answered_with__in=others).update(answered_with=self.item)
            yield

    def close(self) -> None:
        """Mark the item done, if nothing has yet."""
        with suppress(AlreadyHandled), self.commit():
            pass

    def reply(
        self,
        content: Content,
        employee: Employee | None,
        *,
        purpose: str,
        context: Mapping[str, object] | None = None,
        confidential: bool = False,
        urgent: bool = False,
    ) -> Reply:
        """Queue the item's one reply, to the DM and thread that it came from."""
        if not self.item.is_ours:
            raise NotOurs(self.item.pk)
        return queue_reply(
            self.item.conversation,
            content,
            employee=employee,
            key=f"item:{self.item.pk}",
            purpose=purpose,
            language=self.language,
            thread_ts=self.reply_thread(employee),
            answers_ts=self.item.ts if self.item.kind == ItemKind.MESSAGE else "",
            context=context,
            confidential=confidential or self.is_confidential,
            urgent=urgent or self.item.is_urgent,
        )

    def say(self, phrase: Phrase, employee: Employee | None, *, purpose: str, buttons: Sequence[Button] = ()) -> Reply:
        return self.reply(Content([Plain(phrase(self.language))], buttons=buttons), employee, purpose=purpose)

    def reply_thread(self, employee: Employee | None) -> str:
        threads_throughout = employee is not None and employee.tenant.memory_mode == MemoryMode.THREAD
        if threads_throughout and self.item.kind == ItemKind.MESSAGE:
            first_ts = self.item.conversation.answered_as(self.item.ts) if self.is_edit else self.item.ts
            return self.item.thread_ts or first_ts
        return self.item.thread_ts

    def thread_root_question_ts(self) -> str:
        """A thread may hang under any message of the question, or under any part of our answer to it."""
        ours = Part.objects.filter(ts=self.item.thread_ts, reply__conversation=self.item.conversation)
        answers_ts = ours.values_list("reply__answers_ts", flat=True).first()
        return answers_ts or self.item.conversation.answered_as(self.item.thread_ts)


def _can_be_joined(item: InboxItem) -> bool:
    is_apart = item.is_urgent or item.is_edit or asks_for_reset(item)
    return item.kind == ItemKind.MESSAGE and item.is_ours and not is_apart
