from django import template

from agent.console.learning.drafts import can_teach, document_of, lesson_of
from agent.desk.models import Case

register = template.Library()


@register.simple_tag
def draft_offer(case: Case) -> dict[str, object]:
    """What the case page shows about drafts: nothing, the one that was made, or the text for a new one."""
    if not can_teach(case):
        return {}
    document = document_of(case)
    return {"document": document} if document else {"document": None, "lesson": lesson_of(case)}
