"""Which questions staff may learn from, and their groups with counts."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull
from django.utils import timezone

from agent.console.models import Gap, GapQuestion
from agent.knowledge.curators import require_curator
from agent.support.models import Feedback, Mode, Outcome, Turn, Visibility
from hrassistant.directory.audit import record_audit

DAYS = 90
COUNTS = ("asked", "answered", "people", "disliked", "last_asked")

State = GapQuestion.State
Cause = GapQuestion.Cause


def teaching_turns() -> QuerySet[Turn]:
    """Whatever went to a person stays between them and the employee."""
    since = timezone.now() - timedelta(days=DAYS)
    ordinary = Turn.objects.filter(visibility=Visibility.NORMAL, case_id=None, created_at__gte=since)
    missed = Q(outcome=Outcome.NO_ANSWER) | Q(outcome=Outcome.ANSWERED, feedback=Feedback.NOT_HELPFUL)
    return ordinary.filter(missed).exclude(mode=Mode.FIXED).exclude(question="")


def shown_questions() -> QuerySet[GapQuestion]:
    """Checked at each reading, so a turn that becomes confidential is gone before any job has run."""
    return GapQuestion.objects.filter(turn__in=teaching_turns()).exclude(state=State.FRAGMENT)


def with_titles(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    """The groups that have a question to show. Adds `title`, and `is_waiting` for those that need an answer."""
    questions = shown_questions().filter(gap=OuterRef("pk"))
    title = Coalesce(_first_text(questions.filter(state=State.OPEN)), _first_text(questions))
    return gaps.annotate(title=title, is_waiting=is_open()).filter(IsNull(_first_text(questions), False))


def is_open() -> IsNull:
    return IsNull(_first_text(shown_questions().filter(gap=OuterRef("pk"), state=State.OPEN)), False)


def _first_text(questions: QuerySet[GapQuestion]) -> Subquery:
    # Unlike EXISTS, which the planner may turn into a join over all questions, this stops at a group's first.
    return Subquery(questions.order_by("pk").values("text")[:1])


def recount(gaps: QuerySet[Gap]) -> None:
    counted = shown_questions().filter(gap__in=gaps).values("gap").order_by()
    totals = counted.annotate(
        asked=Count("pk"),
        answered=Count("pk", filter=Q(state=State.ANSWERED)),
        people=Count("turn__employee", distinct=True),
        disliked=Count("pk", filter=Q(turn__feedback=Feedback.NOT_HELPFUL)),
        last_asked=Max("turn__created_at"),
    )
    stored = set(gaps.values_list("pk", *COUNTS))
    for gap_id, *counts in set(totals.values_list("gap", *COUNTS)) - stored:
        Gap.objects.filter(pk=gap_id).update(**dict(zip(COUNTS, counts, strict=True)))
    causes = shown_questions().filter(gap__in=gaps, state=State.OPEN).exclude(cause="").values_list("gap", "cause")
    commonest = {
        gap_id: cause for gap_id, cause, _times in causes.annotate(times=Count("pk")).order_by("times", "cause")
    }
    for gap_id, cause in commonest.items() - set(gaps.values_list("pk", "cause")):
        Gap.objects.filter(pk=gap_id).update(cause=cause)


@transaction.atomic
def dismiss_gap(gap: Gap, *, actor: User) -> None:
    """For the questions so far. If someone asks again, the group comes back."""
    require_curator(actor, gap.tenant_id)
    count = GapQuestion.objects.filter(gap=gap, state=State.OPEN).update(state=State.DISMISSED)
    record_audit(actor, "gap.dismissed", gap, questions=count)


@transaction.atomic
def reopen_gap(gap: Gap, *, actor: User) -> None:
    require_curator(actor, gap.tenant_id)
    questions = GapQuestion.objects.filter(gap=gap).exclude(state__in=[State.OPEN, State.FRAGMENT])
    record_audit(actor, "gap.reopened", gap, questions=questions.update(state=State.OPEN, checked_at=timezone.now()))
    recount(Gap.objects.filter(pk=gap.pk))
