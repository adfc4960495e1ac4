from collections.abc import Sequence

from agent.knowledge.retrieval.results import Hit
from agent.messages.content import Markdown, Plain
from agent.support import phrases


def attributed(excerpt: str, hit: Hit, language: str, *, dated: bool) -> list[Markdown | Plain]:
    return [Markdown(excerpt, quoted=True), Plain(f"— {cite(hit, language, dated=dated)}", italic=True)]


def numbered(hits: Sequence[Hit], language: str) -> list[str]:
    return [f"[{number}] {cite(hit, language)}" for number, hit in enumerate(hits, 1)]


def place_of(hit: Hit) -> str:
    return " › ".join(filter(None, [hit.title, *hit.section.split(" > ")]))


def cite(hit: Hit, language: str, *, dated: bool = False) -> str:
    """Title, section and version, as an employee reads them."""
    facts = [place_of(hit)]
    if hit.page:
        facts.append(phrases.PAGE(language, number=hit.page))
    facts.append(phrases.VERSION(language, number=hit.version_number))
    if dated:
        facts.append(phrases.DATED(language, date=hit.effective_on) if hit.effective_on else phrases.UNDATED(language))
    return " · ".join([*facts, hit.original] if hit.original else facts)
