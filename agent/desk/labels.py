"""The categories and priorities that a case can have."""

from django.db.models import Q

from agent.desk.models import Case, Label, LabelKind


def label_of(case: Case, kind: LabelKind) -> Label | None:
    return case.category if kind == LabelKind.CATEGORY else case.priority


def offered(case: Case, kind: LabelKind) -> list[Label]:
    """With the one that the case has, even if it has been retired."""
    current = label_of(case, kind)
    usable = Q(is_active=True) | Q(pk=current.pk if current else 0)
    return list(Label.objects.filter(usable, tenant_id=case.tenant_id, kind=kind))


def apply_keywords(case: Case) -> None:
    """Of several labels that match a new case, the highest in rank. The caller saves."""
    words = opening_words(case)
    labels = Label.objects.filter(tenant_id=case.tenant_id, is_active=True).exclude(keywords=[])
    matching = [label for label in labels if any(word.casefold() in words for word in label.keywords)]
    case.category = next((label for label in matching if label.kind == LabelKind.CATEGORY), None)
    case.priority = next((label for label in matching if label.kind == LabelKind.PRIORITY), None)


def opening_words(case: Case) -> str:
    """What keywords are looked for in."""
    return " ".join([case.subject, *case.messages.values_list("text", flat=True)[:1]]).casefold()
