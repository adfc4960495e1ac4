"""One inbox item, as an application sees it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction

from agent.messages.content import Button, Content, Plain
from agent.slack.models import InboxItem, ItemKind, ItemState, Part, Reply
from agent.slack.outbox import queue_reply
from hrassistant.directory.language import Language, Phrase, detect_language
from hrassistant.directory.models import Employee, MemoryMode
from hrassistant.runtime.jobs import hold_lease


class AlreadyHandled(Exception):
    """Another worker committed this item first."""


class NotOurs(Exception):
    """A reply was made to a message that the old bot answers."""


@dataclass(frozen=True)
class Incoming:
    item: InboxItem

    @property
    def text(self) -> str:
        return self.item.text

    @property
    def value_as_id(self) -> int:
        """A button's value as a row id, or 0. Look it up only among the clicker's own rows."""
        value = self.item.value
        return int(value) if value.isascii() and value.isdigit() and len(value) < 19 else 0

    @cached_property
    def language(self) -> Language:
        usual = Language(self.item.conversation.language or Language.EN)
        return detect_language(self.text, usual)

    @contextmanager
    def commit(self) -> Iterator[None]:
        """Everything inside commits together with the item being marked done, and so happens exactly once."""
        with transaction.atomic():
            hold_lease()
            waiting = InboxItem.objects.filter(pk=self.item.pk, state=ItemState.WAITING)
            if not waiting.update(state=ItemState.DONE, text="", files=[]):
                raise AlreadyHandled(self.item.pk)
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
            confidential=confidential,
            urgent=urgent or self.item.is_urgent,
        )

    def say(self, phrase: Phrase, employee: Employee | None, *, purpose: str, buttons: Sequence[Button] = ()) -> Reply:
        return self.reply(Content([Plain(phrase(self.language))], buttons=buttons), employee, purpose=purpose)

    def reply_thread(self, employee: Employee | None) -> str:
        threads_throughout = employee is not None and employee.tenant.memory_mode == MemoryMode.THREAD
        if threads_throughout and self.item.kind == ItemKind.MESSAGE:
            return self.item.thread_ts or self.item.ts
        return self.item.thread_ts

    def thread_root_question_ts(self) -> str:
        """A thread may hang under the question or under any part of our answer to it."""
        ours = Part.objects.filter(ts=self.item.thread_ts, reply__conversation=self.item.conversation)
        return ours.values_list("reply__answers_ts", flat=True).first() or self.item.thread_ts
