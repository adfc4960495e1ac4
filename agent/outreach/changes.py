"""The first draft of an announcement about a version: what changed, in the document's own words."""

from typing import Any

from agent.knowledge.comparing import TextChange, compare_versions
from agent.knowledge.models import Version
from agent.knowledge.publishing import as_published
from agent.knowledge.readers import from_markdown
from agent.knowledge.retrieval.splitting import plain
from agent.outreach.models import MAX_TITLE
from agent.outreach.wording import words_of
from hrassistant.directory.language import Language, Phrase
from hrassistant.directory.models import region_lineage
from hrassistant.runtime.spans import Span

MOST_CHANGES = 10
LONGEST_CHANGE = 500

UPDATED = Phrase("Updated: {title}", "政策更新：{title}")
NEW = Phrase("New: {title}", "新政策：{title}")
PUBLISHED = Phrase("“{title}” has been published.", "《{title}》已发布。")
CHANGED = Phrase("“{title}” has a new version.", "《{title}》已发布新版本。")
STARTS = Phrase("It applies from {day}.", "自 {day} 起生效。")
WAS = Phrase("Before: {words}", "原规定：{words}")
NOW = Phrase("Now: {words}", "新规定：{words}")
REMOVED = Phrase("Removed: {words}", "已删除：{words}")
MORE = Phrase("There are more changes. Please read the document.", "另有其他改动，请查看文件。")
FILES = Phrase("Some of its pictures or forms have changed.", "部分图片或表单已更新。")


def draft_for(version: Version) -> dict[str, Any]:
    """Values for the form."""
    document, earlier = as_published(version), _before(version)
    values: dict[str, Any] = {"version": version.pk, "tenant": version.tenant_id, "asks_acknowledgement": True}
    values |= {"region_path": document.region_path, "groups": document.groups}
    comparison = compare_versions(earlier, version) if earlier else None
    # Someone who could not read the old version is not shown its words now.
    shows_old = earlier is not None and (
        earlier.region_path in region_lineage(document.region_path)
        and (not earlier.groups or (bool(document.groups) and set(document.groups) <= set(earlier.groups)))
    )
    for language in Language:
        opening = [(CHANGED if earlier else PUBLISHED)(language, title=version.title)]
        opening += [STARTS(language, day=document.starts_on)] if document.starts_on else []
        paragraphs = [("" if language == Language.ZH else " ").join(opening)]
        if comparison:
            paragraphs += [_described(change, language, shows_old) for change in comparison.texts[:MOST_CHANGES]]
            paragraphs += [MORE(language)] if len(comparison.texts) > MOST_CHANGES else []
            paragraphs += [FILES(language)] if comparison.files else []
        values[f"title_{language}"] = (UPDATED if earlier else NEW)(language, title=version.title)[:MAX_TITLE]
        values[f"text_{language}"] = "\n\n".join(filter(None, paragraphs))
    return values


def _before(version: Version) -> Version | None:
    others = version.document.versions.exclude(pk=version.pk).exclude(published_at=None)
    return others.order_by("-published_at").first()


def _described(change: TextChange, language: str, shows_old: bool) -> str:
    before, after = _words(change.before) if shows_old else "", _words(change.after)
    lines = [(WAS if after else REMOVED)(language, words=before)] if before else []
    lines += [NOW(language, words=after)] if after else []
    heading = [f"**{change.section}**"] if change.section and lines and (shows_old or after) else []
    return "\n".join([*heading, *(f"- {line}" for line in lines)])


def _words(spans: list[Span]) -> str:
    """On one line, from a little before the first word that differs."""
    text = "".join(span.text for span in spans)
    if len(text) > LONGEST_CHANGE and not spans[0].changed and len(spans[0].text) > LONGEST_CHANGE // 2:
        cut = len(spans[0].text) - LONGEST_CHANGE // 4
        # A cut inside a figure would state another.
        text = "…" + text[cut:].lstrip("0123456789.,")
    lines = (line.strip("#|- ").replace(" | ", " · ") for line in words_of(from_markdown(text)).splitlines())
    words = " / ".join(filter(None, map(plain, lines)))
    if len(words) <= LONGEST_CHANGE:
        return words
    return words[:LONGEST_CHANGE].rstrip("0123456789.,") + "…"
