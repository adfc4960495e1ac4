"""What is counted: questions, cases and requests, without anything confidential. Use these in one tenant's scope."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from django.db import models
from django.db.models import F, FilteredRelation, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Left

from agent.console.dashboard.charts import IS_CONFIRMED_HELP, SMALL_TALK
from agent.console.insights.groups import Event
from agent.console.insights.periods import Almanac, Span, piece_around
from agent.desk.access import is_private_case
from agent.desk.models import Case
from agent.knowledge.models import Passage
from agent.knowledge.retrieval.tokens import is_chinese
from agent.knowledge.retrieval.vocabulary import Subject, subjects_of
from agent.slack.cutover.stages import with_stages
from agent.slack.models.inbox import CutoverStage
from agent.support.models import Feedback, Outcome, Turn, Visibility
from hrassistant.directory.models import Employee

READ_CHARACTERS = 300
# Parts a row's English name from its Chinese one. A row without it is a document's id.
BETWEEN_NAMES = "\t"


class Records:
    """Those of some days. Each event falls on the day that it happened, so a finished week stays as it is."""

    def __init__(self, almanac: Almanac, span: Span) -> None:
        self._zone, self._span = almanac.zone, span
        self._start, self._end = almanac.moments(span)
        self._piece_around, self._subject_of = cache(piece_around), cache(_subject_of)

    def questions(self) -> Iterator[Event]:
        turns = (
            self._turns()
            .filter(~SMALL_TALK | _MAY_BE_ASKED)
            .annotate(
                is_fixed=models.Case(When(SMALL_TALK, then=True), default=False),
                source=FilteredRelation("citations", condition=Q(citations__position=1)),
                passage=F("source__passage_id"),
                words=models.Case(When(passage=None, then=Left("question", READ_CHARACTERS)), default=Value("")),
                helped=models.Case(When(IS_CONFIRMED_HELP, then=True), default=False),
            )
        )
        names = ("employee_id", "created_at", "region_path", "passage", "words", "helped", "feedback", "is_fixed")
        source_of, subject_of = cache(_source_of), self._subject_of
        for row in turns.values(*names, "input_tokens", "output_tokens").iterator():
            document, subject = source_of(row["passage"]) if row["passage"] else ("", subject_of(row["words"]))
            if row["is_fixed"] and not subject:
                continue
            rows = {
                "subjects": subject,
                "documents": document,
                "disliked": document if row["feedback"] == Feedback.NOT_HELPFUL else "",
                "helped": "yes" if row["helped"] else "",
            }
            tokens = {name: row[name] for name in ("input_tokens", "output_tokens")}
            yield Event(row["employee_id"], self._piece(row["created_at"]), row["region_path"], rows, tokens)

    def cases(self) -> Iterator[Event]:
        for row in self._case_rows("opened_at"):
            yield self._of_case(row, "opened_at")

    def replies(self) -> Iterator[Event]:
        for row in self._case_rows("first_reply_at"):
            waited = max(0, round((row["first_reply_at"] - row["opened_at"]).total_seconds()))
            yield self._of_case(row, "first_reply_at", seconds=waited)

    def ratings(self) -> Iterator[Event]:
        for row in self._case_rows("rated_at"):
            if row["rating"] is not None:
                yield self._of_case(row, "rated_at", points=row["rating"])

    def requests(self) -> Iterator[Event]:
        cases = _ordinary_cases().filter(self._during("request__submitted_at"))
        names = ("employee_id", "request__submitted_at", "path", "request__name_en", "request__name_zh")
        for person, at, region, *name in cases.annotate(path=_REGION).values_list(*names):
            row = BETWEEN_NAMES.join(" ".join(each.split()) for each in name)
            yield Event(person, self._piece(at), region, {"types": row}, {})

    def people(self) -> Iterator[Event]:
        """Everyone who could have used the assistant, as the roster and the cutover stages have them now."""
        users = set(self._turns().exclude(SMALL_TALK).values_list("employee_id", flat=True).distinct())
        fixed = self._turns().filter(SMALL_TALK, _MAY_BE_ASKED).annotate(words=Left("question", READ_CHARACTERS))
        for person, words in fixed.values_list("employee_id", "words").iterator():
            if person not in users and self._subject_of(words):
                users.add(person)
        users |= set(_ordinary_cases().filter(self._during("opened_at")).values_list("employee_id", flat=True))
        roster = with_stages(Employee.objects.order_by())
        for person, region, is_active, hired, stage in roster.values_list(
            "pk", "region__path", "is_active", "hire_date", "stage"
        ):
            is_served = is_active and stage == CutoverStage.LIVE
            if person in users or (is_served and (hired is None or hired < self._end.date())):
                yield Event(person, self._span, region, {"users": "yes" if person in users else ""}, {})

    def _turns(self) -> QuerySet[Turn]:
        turns = Turn.objects.filter(self._during("created_at"), visibility=Visibility.NORMAL, is_unchecked=False)
        private = Case.objects.filter(is_private_case()).values("pk")
        return turns.exclude(case_id__in=private).order_by()

    def _case_rows(self, moment: str) -> Iterator[dict[str, Any]]:
        cases = _ordinary_cases().filter(self._during(moment), request=None).annotate(path=_REGION)
        times = ("opened_at", "first_reply_at", "rated_at")
        yield from cases.values("employee_id", "path", "category_id", "topic", "rating", *times)

    def _of_case(self, row: dict[str, Any], moment: str, **amounts: int) -> Event:
        category = str(row["category_id"] or row["topic"])  # Triage's topic stands in where staff chose none.
        return Event(row["employee_id"], self._piece(row[moment]), row["path"], {"categories": category}, amounts)

    def _during(self, field: str) -> Q:
        return Q(**{f"{field}__gte": self._start, f"{field}__lt": self._end})

    def _piece(self, moment: datetime) -> Span:
        return self._piece_around(moment.astimezone(self._zone).date())


# A balance or a form is a fixed reply, as a greeting is. Only its question's subject tells them apart.
_MAY_BE_ASKED = Q(outcome=Outcome.ANSWERED, case_id=None)
_REGION = Coalesce("filed_region__path", "employee__region__path")


def _ordinary_cases() -> QuerySet[Case]:
    return Case.objects.exclude(is_private_case()).exclude(employee=None)


def _source_of(passage_id: int) -> tuple[str, str]:
    """A passage's document and subject. Its headings name that more surely than the asker's words do."""
    fields = ("version__document_id", "version__title", "headings")
    document, title, headings = Passage.objects.filter(pk=passage_id).values_list(*fields).get()
    of_title = subjects_of(title)
    # An aspect, such as approval, is a section's subject only if its whole document is about that.
    in_headings = [each for heading in reversed(headings) if heading != title for each in subjects_of(heading)]
    named = [each for each in in_headings if not each.is_aspect or each in of_title]
    return str(document), _name_of(named) or _name_of(of_title) or str(document)


def _subject_of(question: str) -> str:
    return _name_of(subjects_of(question))


def _name_of(subjects: list[Subject]) -> str:
    """From the search's vocabulary, so that both languages meet and no employee's words become a label."""
    if not subjects:
        return ""
    names = min(subjects, key=lambda subject: subject.is_aspect).names
    return BETWEEN_NAMES.join([names[0], next(filter(is_chinese, names), "")])
