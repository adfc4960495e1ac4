"""The reply when no chat model writes it: the best passages word for word."""

from agent.knowledge.retrieval.quoting import choose_quotation
from agent.knowledge.retrieval.results import Quotation, SearchResult, Unsure
from agent.messages.content import Markdown, Plain
from agent.support import phrases
from agent.support.citations import attributed
from agent.support.models import Mode, Outcome
from agent.support.turn.types import Answer, Question
from hrassistant.directory.language import Phrase


def quote(result: SearchResult, question: Question, label: Phrase = phrases.QUOTED) -> Answer:
    chosen, language = choose_quotation(result), question.language
    if isinstance(chosen, Quotation):
        return _quotation(chosen, language, label)
    if isinstance(chosen, Unsure):
        titles = "\n".join(f"• {title}" for title in chosen.titles)
        text = f"{phrases.UNSURE(language)}\n{titles}\n\n{question.say(phrases.UNSURE_NEXT)}"
    else:
        text = question.say(phrases.NO_ANSWER)
    return Answer(Outcome.NO_ANSWER, Mode.QUOTATION, [Plain(text)])


def _quotation(chosen: Quotation, language: str, label: Phrase) -> Answer:
    body: list[Markdown | Plain] = [Plain(phrases.CONFLICT(language))] if chosen.conflicting else []
    for each in chosen.quotes:
        body += attributed(each.excerpt, each.hit, language, dated=chosen.conflicting)
    assets = {asset.ref: asset for each in chosen.quotes for asset in each.assets}
    cited = [each.hit for each in chosen.quotes]
    return Answer(Outcome.ANSWERED, Mode.QUOTATION, body, cited, list(assets.values()), [label(language)])
