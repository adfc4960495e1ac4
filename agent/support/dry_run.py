"""One turn through the real pipeline. Nothing is sent or recorded, and no case is opened."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent.knowledge.retrieval.results import Hit
from agent.messages.content import Plain
from agent.support import handoff
from agent.support.models import Outcome
from agent.support.presenting import present
from agent.support.turn.run import respond
from agent.support.turn.types import Answer, Question
from agent.support.turns import shown_text
from hrassistant.directory.audience import Audience
from hrassistant.directory.language import detect_language
from hrassistant.directory.lookup import find_region, find_tenant
from hrassistant.directory.models import Region, Tenant
from hrassistant.directory.preferences.reading import preferences_for
from hrassistant.directory.scope import tenant_scope


def dry_answer(text: str, region: Region, *, groups: Sequence[str] = (), drafts: Sequence[int] = ()) -> Answer:
    """Call in the tenant's scope."""
    language, audience = detect_language(text), Audience.in_region(region, frozenset(groups))
    preferences = preferences_for(region.tenant_id)
    answer = respond(
        Question(
            text.replace("\x00", ""),
            audience,
            language,
            allowed_domains=preferences.allowed_domains,
            drafts=drafts,
            preferences=preferences,
        )
    )
    if answer.outcome == Outcome.ESCALATED and answer.verdict:
        return replace(answer, body=[Plain(handoff.preview_escalation(answer.verdict, language, region))])
    return answer


def ask(question: str, tenant: Tenant | str, region: Region | str, *, groups: Sequence[str] = ()) -> dict[str, Any]:
    """Raises NotInDirectory for a tenant or region that does not exist."""
    tenant = find_tenant(tenant) if isinstance(tenant, str) else tenant
    region = find_region(tenant, region) if isinstance(region, str) else region
    with tenant_scope(tenant.pk):
        answer = dry_answer(question, region, groups=groups)
        language, is_escalated = detect_language(question), answer.outcome == Outcome.ESCALATED
        contacts = [] if is_escalated else handoff.in_case_of_danger(answer.verdict, language, region)
        text = shown_text(present(replace(answer, assets=()), language, notes=contacts))
    return {
        "id": uuid.uuid4().hex[:12],
        "outcome": answer.outcome.value,
        "text": text,
        "cited": [_passage(hit) for hit in answer.cited],
        "retrieved": [_passage(hit) for hit in answer.trace.retrieved],
        "assets": [asset.filename for asset in answer.assets],
        "seconds": answer.trace.seconds,
        "mode": answer.mode.value,
        "confidence": round(answer.trace.confidence, 4),
        "faults": answer.trace.faults,
    }


def _passage(hit: Hit) -> dict[str, Any]:
    return {"source": hit.source, "text": hit.text, "region": hit.region, "assets": [a.filename for a in hit.assets]}
