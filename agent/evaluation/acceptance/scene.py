"""What a row works with. Each scene starts from the same clean state, and is undone at its end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agent.desk.models import Case, Status
from agent.evaluation.acceptance.chat import Chat
from agent.evaluation.acceptance.guard import Guard
from agent.evaluation.acceptance.policies import READERS
from agent.evaluation.acceptance.rehearsal import undone
from agent.evaluation.acceptance.verdicts import NotRun
from agent.slack.cutover.stages import set_stage
from agent.slack.models import DeliveryStatus, InboxItem, ItemState, Part, Reply
from agent.slack.models.inbox import CutoverStage
from agent.support.notice_receipts import mark_notice_seen
from hrassistant.directory.models import Employee, MemoryMode, Tenant
from memory.models import Bucket


@dataclass
class Cast:
    chats: Sequence[Chat]
    guard: Guard
    # Why the made-up policies could not be published, if they could not.
    no_policies: NotRun | None = None

    @property
    def first(self) -> Chat:
        return self.chats[0]

    @property
    def second(self) -> Chat:
        if len(self.chats) < 2:
            raise NotRun("It needs a second test account.")
        return self.chats[1]

    @contextmanager
    def scene(self, memory: MemoryMode | None = None, *, needs_policies: bool = True) -> Iterator[None]:
        if needs_policies and self.no_policies:
            raise self.no_policies
        with undone():
            for chat in self.chats:
                _start_afresh(chat.account)
            if memory:
                tenant = Tenant.objects.filter(pk=self.first.account.tenant_id)
                tenant.exclude(memory_mode=memory).update(memory_mode=memory)
            yield


def recast(account: Employee, **fields: Any) -> None:
    """For the rest of the scene."""
    Employee.objects.filter(pk=account.pk).update(**fields)


def _start_afresh(account: Employee) -> None:
    recast(account, groups=[*account.groups, READERS])
    set_stage(account.tenant, CutoverStage.LIVE, actor=None, employee=account)
    mark_notice_seen(account)
    Bucket.objects.filter(employee=account).delete()
    Case.objects.filter(employee=account).update(status=Status.WITHDRAWN)
    # What the account is still owed is for the workers. Sent from here and then undone, it would go out twice.
    dm = {"conversation__user_id": account.slack_user_id}
    InboxItem.objects.filter(state=ItemState.WAITING, **dm).update(state=ItemState.DONE)
    Part.objects.filter(reply__in=Reply.objects.filter(**dm)).exclude(due_at=None).update(due_at=None)
    Reply.objects.filter(status=DeliveryStatus.PENDING, **dm).update(status=DeliveryStatus.UNKNOWN)
