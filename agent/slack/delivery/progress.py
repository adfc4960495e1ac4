"""One part's way to Slack: its attempts, its budget, and the rule for sending again."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agent.slack.api import Effect, SlackFailure
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.delivery.status import refresh_status
from agent.slack.models import Attempt, Part, PartKind, PartState, Reply, Stage
from artifacts.failures import ArtifactError
from hrassistant.directory.models import Employee
from hrassistant.runtime.jobs import hold_lease

logger = logging.getLogger(__name__)

OK = "ok"
# How long past the quiet period read-backs may keep failing before staff are shown "unknown".
UNKNOWN_AFTER = timedelta(seconds=15)
WATCH_FOR = timedelta(hours=24)
MAX_BACKOFF_SECONDS = 30


class Superseded(Exception):
    """A person's retry changed the part during this step. The next step starts from what they left."""


@dataclass(frozen=True)
class Budget:
    failures: int
    duration: timedelta


# Text outlasts an outage. A file gives up sooner, because the employee can be told and can ask again.
BUDGETS = {PartKind.TEXT: Budget(120, timedelta(hours=1)), PartKind.FILE: Budget(5, timedelta(minutes=10))}


class Progress:
    def __init__(self, part: Part) -> None:
        self.part, self.reply = part, part.reply
        self.application = application_named(self.reply.conversation.application)
        self.slack = Slack(self.application)
        self.started_at = part.started_at = part.started_at or timezone.now()

    @property
    def channel(self) -> str:
        return self.reply.conversation.channel_id

    @contextmanager
    def attempt(self, stage: Stage) -> Iterator[Attempt]:
        """Commits the part and the attempt before the call, so that a crash leaves evidence."""
        repeats = stage != Stage.READ_BACK and self.part.attempts.filter(stage=stage).exists()
        with self._saving():
            attempt = Attempt.objects.create(
                part=self.part, stage=stage, redone_for=(self.part.code or "worker_crashed") if repeats else ""
            )
        began = time.monotonic()
        try:
            yield attempt
            attempt.code = attempt.code or OK
        except (SlackFailure, ArtifactError) as failure:
            attempt.code = str(failure.code)
            raise
        finally:
            attempt.milliseconds = round((time.monotonic() - began) * 1000)
            attempt.save()
            self._log(attempt)

    @contextmanager
    def visible_send(self, stage: Stage) -> Iterator[Attempt]:
        """An attempt that the employee may see. From its start, only a read-back can say that it did nothing."""
        part = self.part
        before = part.state, part.send_deadline
        part.state, part.checks = PartState.UNCONFIRMED, 0
        part.send_deadline = timezone.now() + timedelta(seconds=settings.SLACK_TIMEOUT)
        try:
            with self.attempt(stage) as attempt:
                yield attempt
        except SlackFailure as failure:
            if failure.effect is Effect.UNCERTAIN:
                part.send_deadline = max(part.send_deadline, timezone.now())
            else:
                part.state, part.send_deadline = before
            raise

    def refusal(self) -> str | None:
        """Why the part may not go out now, if anything. A verified file is not permission to send it."""
        reaches = self.application.still_reaches(self.reply)
        if not (self._is_on_roster() if reaches is None else reaches):
            return "recipient_inactive"
        return None if self.application.may_send(self.reply, self.part) else "no_longer_permitted"

    def _is_on_roster(self) -> bool:
        """An urgent reply still goes to someone deactivated or moved, but never to an account that is not theirs."""
        if not self.reply.employee_id:
            return True
        employees = Employee.unscoped.all() if self.reply.is_urgent else Employee.objects.filter(is_active=True)
        return employees.filter(pk=self.reply.employee_id, slack_user_id=self.reply.conversation.user_id).exists()

    def refuse(self, code: str) -> None:
        with self.attempt(Stage.PERMISSION) as attempt:
            attempt.code = code
        self.settle(PartState.FAILED, code)

    def open_conversation(self) -> None:
        conversation = self.reply.conversation
        if conversation.channel_id:
            return
        with self.attempt(Stage.OPEN):
            opened = self.slack.call(lambda client: client.conversations_open(users=conversation.user_id))
        conversation.channel_id = opened["channel"]["id"]
        conversation.save(update_fields=["channel_id"])

    def is_quiet(self, read_back_at: datetime) -> bool:
        deadline = self.part.send_deadline
        return deadline is not None and read_back_at >= deadline + timedelta(seconds=settings.SLACK_QUIET_SECONDS)

    def after_failure(self, failure: SlackFailure) -> None:
        """For a call that cannot have shown the employee anything."""
        if failure.effect is Effect.REFUSED:
            self.settle(PartState.FAILED, failure.code)
        else:
            self.retry(failure.code, failure.retry_after)

    def spend_try(self, wait: float = 0, *, counted: bool = True) -> bool:
        """Whether the budget allows another try, `wait` seconds from now."""
        budget = BUDGETS[PartKind(self.part.kind)]
        self.part.failures += counted
        in_time = timezone.now() + timedelta(seconds=wait) <= self.started_at + budget.duration
        return in_time and self.part.failures <= budget.failures

    def retry(self, code: str, retry_after: float = 0) -> None:
        part = self.part
        wait = retry_after or min(2**part.failures, MAX_BACKOFF_SECONDS)
        # Being told to wait spends time but no try.
        if self.spend_try(wait, counted=not retry_after):
            part.state, part.code = PartState.UNCONFIRMED if part.send_deadline else PartState.WAITING, code
            self.wait(wait)
        else:
            self.settle(PartState.FAILED, code)

    def check_again(self, code: str = "") -> None:
        self.part.code = code or self.part.code
        if self.part.state == PartState.UNKNOWN:
            self.part.state = PartState.UNCONFIRMED
        self.part.checks += 1
        self.wait(min(0.5 * self.part.checks, 5))

    def after_failed_read_back(self, failure: SlackFailure) -> None:
        if self.part.is_settled:
            self.watch(PartState(self.part.state), self.part.code, failure.retry_after)
        elif failure.effect is Effect.REFUSED or self.is_quiet(timezone.now() - UNKNOWN_AFTER):
            self.watch(PartState.UNKNOWN, self.part.code or failure.code, failure.retry_after)
        else:
            self.wait(failure.retry_after or 5)

    def watch(self, state: PartState, code: str, retry_after: float = 0) -> None:
        """Settle, but keep looking for a day, ever less often: Slack may yet show that it arrived."""
        age = timezone.now() - self.started_at
        self.part.state, self.part.code = state, code
        self.wait(max(retry_after, 15, age.total_seconds() / 20) if age < WATCH_FOR else None)

    def confirm(self, ts: str, permalink: str = "") -> None:
        self.part.ts = ts
        self.part.permalink = (permalink or self.slack.permalink(self.channel, ts, self.reply.thread_ts))[:500]
        self.settle(PartState.DELIVERED, "")

    def settle(self, state: PartState, code: str) -> None:
        self.part.state, self.part.code = state, code
        self.wait(None)

    def wait(self, seconds: float | None) -> None:
        self.part.due_at = None if seconds is None else timezone.now() + timedelta(seconds=seconds)
        with self._saving():
            refresh_status(self.reply.pk, self.application)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        with transaction.atomic():
            # The reply before the job, or this deadlocks with whoever changes a reply and then queues another.
            if not Reply.objects.select_for_update(no_key=True).filter(pk=self.reply.pk, round=self.reply.round):
                raise Superseded
            hold_lease()
            self.part.save(force_update=True)
            yield

    def _log(self, attempt: Attempt) -> None:
        ref = self.part.ref or {}
        logger.info(
            "reply=%d item=%s part=%s artifact=%s revision=%s stage=%s code=%s ms=%s",
            self.reply.pk,
            self.reply.key.removeprefix("item:") if self.reply.key.startswith("item:") else "-",
            self.part,
            ref.get("artifact_id", "-"),
            ref.get("revision", "-"),
            attempt.stage,
            attempt.code or "interrupted",
            attempt.milliseconds,
        )
