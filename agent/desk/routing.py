"""Who gets a case."""

from django.contrib.auth.models import User

from agent.desk.access import readers
from agent.desk.models import Case, RoutingRule
from hrassistant.directory.models import region_lineage


def route(case: Case) -> None:
    """Fill in owner, backup and targets from the closest rule whose owner may read the case. The caller saves."""
    allowed, rules = readers(case), _matching_rules(case)
    usable = [rule for rule in rules if rule.owner in allowed]
    case.owner = usable[0].owner if usable else None
    if closest := next(iter(usable or rules), None):
        case.reply_hours, case.resolve_hours = closest.reply_hours, closest.resolve_hours
    stand_ins: list[User | None] = [user for rule in usable or rules for user in (rule.backup, rule.owner)]
    case.backup = next((user for user in stand_ins if user in allowed and user != case.owner), None)


def _matching_rules(case: Case) -> list[RoutingRule]:
    """Keywords count before the topic, and the topic before the region."""
    lineage = region_lineage(case.region.path if case.region else "")
    words = " ".join([case.subject, *case.messages.values_list("text", flat=True)[:1]]).casefold()

    def path(rule: RoutingRule) -> str:
        return rule.region.path if rule.region else ""

    rules = RoutingRule.objects.filter(tenant_id=case.tenant_id, topic__in=["", case.topic])
    matching = [
        rule
        for rule in rules.select_related("region", "owner", "backup")
        if path(rule) in lineage and (not rule.keywords or any(word.casefold() in words for word in rule.keywords))
    ]
    return sorted(matching, key=lambda rule: (not rule.keywords, not rule.topic, lineage.index(path(rule)), rule.pk))
