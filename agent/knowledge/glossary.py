"""The company's own words. Call inside the tenant's scope."""

import re
import unicodedata
from collections.abc import Iterator

from agent.knowledge.models import GlossaryTerm
from hrassistant.directory.language import simplified


def expansions(question: str, tenant_id: int) -> list[str]:
    """The other names of each glossary term that the question uses."""
    return list(dict.fromkeys(other for _used, other in _other_names(question, tenant_id)))


def respellings(question: str, tenant_id: int) -> list[str]:
    """The question again, with each of those names in place of the one that it uses."""
    text = _folded(question)
    return [other.join(_pattern(used).split(text)) for used, other in _other_names(question, tenant_id)]


def known_names(tenant_id: int) -> list[str]:
    return [name for entry in GlossaryTerm.objects.filter(tenant_id=tenant_id) for name in entry.names]


def uses(text: str, name: str) -> bool:
    """PTO is in "PTO怎么请" and in "my PTOs", and not in "laptop"."""
    return bool(name.strip()) and _pattern(name).search(_folded(text)) is not None


def _other_names(question: str, tenant_id: int) -> Iterator[tuple[str, str]]:
    for entry in GlossaryTerm.objects.filter(tenant_id=tenant_id):
        if used := [name for name in entry.names if uses(question, name)]:
            yield from ((max(used, key=len), other) for other in entry.names if other not in used)


def _pattern(name: str) -> re.Pattern[str]:
    name = _folded(name)
    before = r"(?<![a-z0-9])" if name[0].isascii() else ""
    after = r"s?(?![a-z0-9])" if name[-1].isascii() else ""
    return re.compile(before + re.escape(name) + after)


def _folded(text: str) -> str:
    return " ".join(simplified(unicodedata.normalize("NFKC", text)).casefold().split())
