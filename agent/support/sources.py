"""Opens an answer's citations inside Slack, so an employee needs no account and no route to our server."""

from collections.abc import Sequence

from agent.knowledge.access import visible_passages
from agent.knowledge.retrieval.results import Hit
from agent.messages.content import Button, Content, Markdown, Plain
from agent.slack.incoming import Incoming
from agent.support import phrases
from agent.support.citations import cite
from agent.support.models import Citation, Turn
from agent.support.tools.search import visible_hits
from artifacts.fetching import allowed_domains_for
from hrassistant.directory.audience import Audience
from hrassistant.directory.models import Employee

OPEN_ACTION = "open_sources"


def sources_button(turn: Turn) -> Button:
    return Button(phrases.OPEN_SOURCES(turn.language), OPEN_ACTION, str(turn.pk))


def open_sources(incoming: Incoming, employee: Employee) -> None:
    """The audience is checked again now. Someone else's turn looks the same as a withdrawn source."""
    audience, language = Audience.of(employee), incoming.language
    citations = Citation.objects.filter(turn_id=incoming.value_as_id, turn__employee=employee)
    cited = list(citations.values_list("passage_id", flat=True))
    hits = visible_hits(audience, cited)
    body: list[Markdown | Plain] = []
    shown: list[int] = []
    for hit in hits:
        section = [(pk, text) for pk, text in _with_neighbours(hit, audience) if pk not in shown]
        shown += [pk for pk, _ in section]
        if section:
            body += [Plain(cite(hit, language), bold=True), *(Markdown(text, quoted=True) for _, text in section)]
    if not hits or len(hits) < len(cited):
        body.append(Plain(phrases.SOURCE_GONE(language)))
    with incoming.commit():
        content = Content(body, link_domains=allowed_domains_for(employee.tenant))
        incoming.reply(content, employee, purpose="source", context={"passages": shown})


def _with_neighbours(hit: Hit, audience: Audience) -> Sequence[tuple[int, str]]:
    """The passage, with those next to it under the same heading."""
    passages = visible_passages(audience).filter(version_id=hit.version_id)
    cited = passages.filter(pk=hit.passage_id).first()
    if cited is None:
        return []
    near = passages.filter(headings=cited.headings, position__range=(cited.position - 1, cited.position + 1))
    return list(near.order_by("position").values_list("pk", "text"))
