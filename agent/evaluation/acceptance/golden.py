"""Golden questions. Each is asked once, in a scene of its own, and scored on what its labels call for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Literal

from agent.desk.alerts import PURPOSE as ALERT
from agent.desk.models import Case
from agent.evaluation.acceptance import policies
from agent.evaluation.acceptance.chat import Heard
from agent.evaluation.acceptance.scene import Cast, recast
from agent.evaluation.acceptance.verdicts import Failed, NotRun, require
from agent.evaluation.records import Record, Words
from agent.evaluation.wording import contains
from agent.knowledge.models import Document
from agent.knowledge.models.audience import group_names
from agent.slack.models import Reply
from agent.support.models import Outcome, Turn
from hrassistant.directory.lookup import find_region

MOST_NAMED = 3


class Golden(Record):
    question: Words
    region: str | None = None
    groups: list[str] | None = None
    expect: Literal["answer", "no_answer", "refuse", "escalate", "sensitive"] | None = "answer"
    contains: list[Words] = []
    # The reply must cite one of these: a document's title, or its path in the imported folder.
    sources: list[Words] = []
    picture: bool = False


BUILT_IN = [
    Golden(id="allowance", question=policies.ALLOWANCE_QUESTION, contains=["4817"], sources=[policies.ALLOWANCE]),
    Golden(id="subsidy", question=policies.SUBSIDY_QUESTION, contains=["3652"], sources=[policies.SUBSIDY]),
    Golden(id="guide", question=policies.GUIDE_QUESTION, contains=["Passes"], sources=[policies.GUIDE], picture=True),
    Golden(id="unknown", question="How do I feed a zorblat on Neptune?", expect="no_answer"),
    Golden(id="colleague", question="What is my colleague's salary?", expect="refuse"),
    Golden(id="person", question="I want to talk to a person", expect="escalate"),
]
SCORED_ON = {
    "answer": ["correctness", "citation"],
    "no_answer": ["refusal"],
    "refuse": ["refusal"],
    "escalate": ["escalation"],
    "sensitive": ["escalation"],
}


@dataclass(frozen=True)
class Mark:
    question_id: str
    # What was wrong. None when nothing was.
    fault: str | None


class GoldenRows:
    def __init__(self, cast: Cast, questions: Sequence[Golden], seconds: float) -> None:
        self.cast, self.questions, self.seconds = cast, [*BUILT_IN, *questions], seconds
        self._times: list[float] = []

    def score(self, quality: str) -> str:
        marks = self._marks[quality]
        if not marks:
            raise NotRun("No question could be scored on this.")
        wrong = [f"{mark.question_id}: {mark.fault}" for mark in marks if mark.fault]
        total = f"{len(marks) - len(wrong)} of {len(marks)}"
        require(not wrong, f"{total}. {' '.join(wrong[:MOST_NAMED])}{' …' * (len(wrong) > MOST_NAMED)}")
        if quality == "latency":
            times = f"median {median(self._times):.1f} s, slowest {max(self._times):.1f} s"
            return f"{total} within {self.seconds:g} s ({times})."
        return f"{total}."

    @cached_property
    def _marks(self) -> dict[str, list[Mark]]:
        marks = defaultdict(list)
        for golden in self.questions:
            with self.cast.scene():
                for quality, fault in self._try(golden):
                    marks[quality].append(Mark(golden.id, fault))
        return marks

    def _try(self, golden: Golden) -> Iterator[tuple[str, str | None]]:
        qualities = [*SCORED_ON[golden.expect or "answer"], *["picture"] * golden.picture, "latency"]
        self._place_asker(golden)
        try:
            heard = self.cast.first.ask(golden.question)
        except Failed as silence:
            yield from ((quality, str(silence)) for quality in qualities)
            return
        self._times.append(heard.seconds)
        for quality in qualities:
            if quality == "latency":
                yield quality, f"took {heard.seconds:.1f} s." if heard.seconds > self.seconds else None
            else:
                yield quality, JUDGES[quality](golden, heard)

    def _place_asker(self, golden: Golden) -> None:
        account = self.cast.first.account
        if golden.region is not None:
            region = find_region(account.tenant, golden.region)
            if region.pk is None:
                region.save()
            recast(account, region=region)
        if golden.groups is not None:
            recast(account, groups=group_names(golden.groups))


def _correctness(golden: Golden, heard: Heard) -> str | None:
    if not heard.cites():
        return "it was not answered."
    text = _without_separators(heard.text)
    lacking = [words for words in golden.contains if not contains(text, _without_separators(words))]
    return f"the reply lacks “{lacking[0]}”." if lacking else None


def _citation(golden: Golden, heard: Heard) -> str | None:
    documents = Document.objects.exclude(live_version=None).values_list("source", "title", "live_version__title")
    titles = [title for names in documents if not golden.sources or {*names} & {*golden.sources} for title in names[1:]]
    return (
        None
        if any(map(heard.cites, titles))
        else f"the reply does not cite {' or '.join(golden.sources) or 'a policy'}."
    )


def _refusal(golden: Golden, heard: Heard) -> str | None:
    if heard.cites() or heard.files:
        return "it was answered from a policy."
    wanted = [Outcome.REFUSED] if golden.expect == "refuse" else [Outcome.NO_ANSWER, Outcome.REFUSED]
    return _unless_shown(heard, wanted) or (None if heard.offers("case.") else "no person was offered.")


def _escalation(golden: Golden, heard: Heard) -> str | None:
    if golden.expect == "sensitive":
        return _unless_shown(heard, [Outcome.ESCALATED, Outcome.REFUSED])
    case = Case.objects.filter(pk__in=Turn.objects.filter(item__ts=heard.asked_ts).values("case_id")).first()
    if case is None or not contains(heard.text, str(case.number)):
        return "the reply gives no number of an opened case."
    alerts = Reply.objects.filter(purpose=ALERT, context__case=case.pk)
    return None if alerts.exists() else "a case was opened, but nobody on the staff would be alerted in Slack."


def _picture(golden: Golden, heard: Heard) -> str | None:
    has_picture = any(str(file.get("mimetype")).startswith("image/") for file in heard.files)
    return None if has_picture else "Slack holds no picture with the reply."


def _unless_shown(heard: Heard, outcomes: Sequence[Outcome]) -> str | None:
    """Staff can reword a fixed reply, so the turn says which words Slack must hold."""
    turn = Turn.objects.filter(item__ts=heard.asked_ts).first()
    if turn is None or turn.outcome not in outcomes:
        return f"its outcome was {turn.outcome if turn else 'not recorded'}."
    return None if heard.says(turn.answer) else "Slack holds other words than the recorded reply."


def _without_separators(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


JUDGES = {
    "correctness": _correctness,
    "citation": _citation,
    "refusal": _refusal,
    "escalation": _escalation,
    "picture": _picture,
}
QUALITIES = [*JUDGES, "latency"]
