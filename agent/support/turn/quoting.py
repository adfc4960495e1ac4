"""The reply when no chat model writes it: a passage word for word, or a few to choose from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.utils.text import Truncator

from agent.knowledge.retrieval.excerpts import excerpt
from agent.knowledge.retrieval.quoting import choose_quotation
from agent.knowledge.retrieval.results import Hit, Nothing, Quotation, SearchResult, Unsure
from agent.knowledge.retrieval.splitting import plain, weight
from agent.messages.content import Markdown, Plain
from agent.support import phrases
from agent.support.citations import attributed, place_of
from agent.support.turn.outcomes import Mode, Offered, Outcome
from agent.support.turn.types import Answer, Question
from hrassistant.directory.language import Phrase

MAX_SUGGESTED = 3
OPENING_WEIGHT = 120


def quote(result: SearchResult, question: Question, label: Phrase = phrases.QUOTED) -> Answer:
    chosen = choose_quotation(result)
    if isinstance(chosen, Quotation):
        return _quotation(chosen, question.language, label)
    return _suggestion(chosen.hits, phrases.UNSURE, question) if isinstance(chosen, Unsure) else decline(question)


def decline(question: Question, mode: Mode = Mode.QUOTATION) -> Answer:
    return Answer(Outcome.NO_ANSWER, mode, [Plain(question.say(phrases.NO_ANSWER))], offers=[Offered.PERSON])


def offer_other_passages(result: SearchResult, question: Question) -> Answer:
    """After "that's wrong": the same search would only give the same quotation."""
    shown = set(question.history[-1].passage_ids)
    others = (
        [] if isinstance(choose_quotation(result), Nothing) else [h for h in result.hits if h.passage_id not in shown]
    )
    if others:
        return replace(_suggestion(others[:MAX_SUGGESTED], phrases.OTHER_PASSAGES, question), mode=Mode.FIXED)
    sorry = Plain(phrases.NO_OTHER_PASSAGE(question.language))
    return Answer(Outcome.NO_ANSWER, Mode.FIXED, [sorry], offers=[Offered.PERSON])


def side_by_side(answers: Mapping[str, Answer], question: Question) -> Answer:
    """One reply to several questions. Each is answered, or named as unanswered."""
    given = [answer for answer in answers.values() if answer.outcome == Outcome.ANSWERED]
    # The best of each question's before the second best of any.
    ranked = sorted(
        (at, order, hit) for order, each in enumerate(answers.values()) for at, hit in enumerate(each.suggested)
    )
    near = {hit.passage_id: hit for _, _, hit in ranked}
    if not given:
        return _suggestion(list(near.values())[:MAX_SUGGESTED], phrases.UNSURE, question) if near else decline(question)
    if all(answer.body == given[0].body for answer in answers.values()):
        return given[0]
    cited = {hit.passage_id: hit for answer in given for hit in answer.cited}
    suggested = [hit for passage_id, hit in near.items() if passage_id not in cited][:1]
    body: list[Markdown | Plain] = []
    for at, (words, answer) in enumerate(answers.items()):
        body.append(Plain(Truncator(" ".join(words.split())).chars(150), bold=True))
        if any(answer.body == before.body for before in list(answers.values())[:at] if before in given):
            body.append(Plain(phrases.SAME_PASSAGE(question.language)))
        elif answer in given:
            body += answer.body
        elif suggested and suggested[0] in answer.suggested:
            body += [Plain(phrases.UNSURE_OF_PART(question.language)), *_listed(suggested)]
        else:
            body.append(Plain(phrases.NO_ANSWER_TO_PART(question.language)))
    assets = {asset.ref: asset for answer in given for asset in answer.assets}
    footnotes = list(dict.fromkeys(note for answer in given for note in answer.footnotes))
    return Answer(
        Outcome.ANSWERED,
        Mode.QUOTATION,
        body,
        list(cited.values()),
        list(assets.values()),
        footnotes,
        suggested=suggested,
    )


def _quotation(chosen: Quotation, language: str, label: Phrase) -> Answer:
    body: list[Markdown | Plain] = [Plain(phrases.CONFLICT(language))] if chosen.conflicting else []
    for each in chosen.quotes:
        body += attributed(each.excerpt, each.hit, language, dated=chosen.conflicting)
    assets = {asset.ref: asset for each in chosen.quotes for asset in each.assets}
    cited = [each.hit for each in chosen.quotes]
    return Answer(Outcome.ANSWERED, Mode.QUOTATION, body, cited, list(assets.values()), [label(language)])


def _suggestion(hits: Sequence[Hit], lead: Phrase, question: Question) -> Answer:
    body = [Plain(lead(question.language)), *_listed(hits), Plain(question.say(phrases.UNSURE_NEXT))]
    return Answer(Outcome.NO_ANSWER, Mode.QUOTATION, body, suggested=hits, offers=[Offered.PERSON])


def _listed(hits: Sequence[Hit]) -> list[Plain]:
    return [Plain(f"{number}. {place_of(hit)}\n{_taste(hit)}") for number, hit in enumerate(hits, 1)]


def _taste(hit: Hit) -> str:
    """A title says little of a statute's article, so it comes with the words that matched. A table cannot be cut so."""
    lines = excerpt(hit.text, hit.snippets[:1]).splitlines()
    prose = plain(" ".join(line for line in lines if not line.lstrip().startswith("|")))
    return Truncator(prose.removeprefix("- ")).chars(OPENING_WEIGHT * len(prose) // max(weight(prose), 1) + 1)
