"""Says where a passage is from, and for when and whom it holds. Code words all of it."""

from collections.abc import Sequence
from itertools import chain

from agent.knowledge.places import Places
from agent.knowledge.retrieval.results import Hit, SearchResult
from agent.messages.content import Markdown, Plain
from agent.support import phrases
from hrassistant.directory.audience import Audience
from hrassistant.directory.language import Phrase

FROM_UNTIL = Phrase("in force from {first} to {last}", "有效期 {first} 至 {last}")
FROM = Phrase("in force from {first}", "自 {first} 起施行")
UNTIL = Phrase("in force until {last}", "有效期至 {last}")
NOT_TODAY = Phrase("not in force today", "目前未在施行")
NOT_YOURS = Phrase("not for your region", "非你所在地区的规定")
OTHER_TIME = Phrase(
    "This is not today's rule. It is from “{title}”, version {number}, {period}.",
    "以下不是现行规定，出自《{title}》第 {number} 版，{period}。",
)
IN_PART = Phrase("That covers only part of the time that you asked about.", "该版本只涵盖你所问时间的一部分。")
TODAYS = Phrase("This is today's rule.", "以下是现行规定。")
TODAYS_DATED = Phrase("This is today's rule, {period}.", "以下是现行规定，{period}。")
NONE_KNOWN = Phrase("I know of no other version for the time that you named.", "对于你提到的时间，我没有查到其他版本。")
OTHER_REGION = Phrase(
    "This is the rule for {region}, not for your own region.", "以下是{region}的规定，不是你所在地区的规定。"
)
SHARED = Phrase(
    "This rule covers both your region and {region}. I can't show rules that are only for another region.",
    "这项规定同时适用于你所在的地区和{region}。其他地区单独的规定，我无法提供。",
)
OWN_REGION = Phrase("This is the rule for your own region, {region}.", "这是你所在地区（{region}）的规定。")
CLOSED = Phrase(
    "I can't show another region's rules on that, so I can't tell you what applies in {region}. "
    "Would you like to ask a person on the People Team?",
    "我无法提供其他地区在这方面的规定，所以不能告诉你{region}的情况。需要转人工，请人事团队来解答吗？",
)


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
    facts += marks(hit, language)
    if dated and not hit.is_of_another_time:
        facts.append(phrases.DATED(language, date=hit.effective_on) if hit.effective_on else phrases.UNDATED(language))
    return " · ".join([*facts, hit.original] if hit.original else facts)


def marks(hit: Hit, language: str) -> list[str]:
    """For a passage that is not the reader's own rule today."""
    whose = [NOT_YOURS(language)] if hit.is_of_another_region else []
    return [*whose, period_of(hit, language)] if hit.is_of_another_time else whose


def period_of(hit: Hit, language: str) -> str:
    if hit.first_day:
        return (FROM_UNTIL if hit.last_day else FROM)(language, first=hit.first_day, last=hit.last_day)
    return UNTIL(language, last=hit.last_day) if hit.last_day else NOT_TODAY(language)


def labels(
    hits: Sequence[Hit], results: Sequence[SearchResult], audience: Audience, language: str, *, are_numbered: bool
) -> list[str]:
    """What stands above an answer from these hits, when the question named another time or region."""
    each_hits = []
    for hit in hits:
        finders = [result for result in results if any(found.passage_id == hit.passage_id for found in result.hits)]
        result = max(finders or results, key=lambda each: bool(each.viewpoint or each.is_dated))
        each_hits.append([*_whose(hit, result, audience, language), *_when(hit, result, language)])
    # What is true of only some sources names them, by their numbers where they have any.
    lines = []
    for line in dict.fromkeys(chain(*each_hits)):
        bearers = [at for at, own in enumerate(each_hits) if line in own]
        names = dict.fromkeys(f"[{at + 1}]" if are_numbered else f"[{hits[at].title}]" for at in bearers)
        lines.append(line if len(bearers) == len(hits) else f"{''.join(names)} {line}")
    return lines


def closed_region(result: SearchResult, audience: Audience, language: str) -> str:
    return CLOSED(language, region=Places(audience.tenant_id).name_of(result.viewpoint.region, language))


def _whose(hit: Hit, result: SearchResult, audience: Audience, language: str) -> list[str]:
    if hit.is_of_another_region:
        phrase, path = OTHER_REGION, hit.region
    elif result.viewpoint.region:
        phrase, path = SHARED, result.viewpoint.region
    elif result.mentions_elsewhere and hit.region == audience.region != "":
        phrase, path = OWN_REGION, hit.region
    else:
        return []
    return [phrase(language, region=Places(audience.tenant_id).name_of(path, language))]


def _when(hit: Hit, result: SearchResult, language: str) -> list[str]:
    first, last = result.viewpoint.first, result.viewpoint.last
    if hit.is_of_another_time:
        line = OTHER_TIME(language, title=hit.title, number=hit.version_number, period=period_of(hit, language))
        is_partial = first and last and ((hit.first_day or first) > first or (hit.last_day or last) < last)
        return [line, IN_PART(language)] if is_partial else [line]
    # Even a day that is near may fall outside this version's dates.
    is_outside = first and last and ((hit.effective_on or last) > last or (hit.last_day or first) < first)
    if not (result.is_dated or is_outside):
        return []
    line = TODAYS_DATED(language, period=period_of(hit, language)) if hit.last_day else TODAYS(language)
    return [line, NONE_KNOWN(language)] if first else [line]
