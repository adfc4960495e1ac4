"""An answer as the content of a reply. What was read and what was not is stated here, by code."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from agent.knowledge.retrieval.results import Asset
from agent.messages.content import Button, Content, OutgoingFile, Plain
from agent.support import phrases
from agent.support.turn.types import Answer
from artifacts.derivatives import rendition_to_send
from artifacts.failures import ArtifactError
from artifacts.receiving import find_revision


def present(
    answer: Answer,
    language: str,
    *,
    buttons: Sequence[Button] = (),
    notes: Sequence[str] = (),
    domains: Sequence[str] = (),
) -> Content:
    trace = answer.trace
    read = [
        (phrases.READ_PART if each.is_partial else phrases.READ)(language, name=each.name) for each in trace.attachments
    ]
    degraded = [phrases.KEYWORDS_ONLY(language)] if any(fault.startswith("search:") for fault in trace.faults) else []
    warnings = [Plain(f"⚠️ {notice}") for notice in dict.fromkeys(unread.notice for unread in trace.unread)]
    return Content(
        # The answer comes first. Without one, why a file was not read matters most.
        body=[*answer.body, *warnings] if answer.cited else [*warnings, *answer.body],
        footnotes=[*answer.footnotes, *read, *degraded, *notes],
        buttons=buttons,
        files=[outgoing_file(asset) for asset in answer.assets],
        link_domains=domains,
    )


def outgoing_file(asset: Asset) -> OutgoingFile:
    try:
        revision = rendition_to_send(find_revision(asset.ref))
    except ArtifactError:
        # Pinned all the same: delivery then fails by name, and the employee is told.
        return OutgoingFile(asset.ref, asset.filename, asset.caption)
    name = PurePosixPath(asset.filename).stem + PurePosixPath(revision.filename).suffix
    return OutgoingFile(revision.ref, name, asset.caption)
