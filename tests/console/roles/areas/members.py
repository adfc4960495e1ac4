from agent.slack.members.models import SlackMember, UnlinkedEmployee
from agent.slack.threads.models import TenantMemory
from tests.console.roles.expectations import PEOPLE, Access

ACCESS = {
    "members.slackmember": Access((PEOPLE,), in_any_tenant=True),
    "members.unlinkedemployee": Access((PEOPLE,)),
    "threads.tenantmemory": Access((PEOPLE,)),
}


def plant(world):
    slug = world.tenant.slug
    member, _ = SlackMember.objects.get_or_create(user_id="UWAITING", standing="member")
    world._add(member)
    world._add(world._make(UnlinkedEmployee, name="Unlinked", email=f"u@{slug}.example", region=world.asker.region))
    world._add(TenantMemory.objects.get(pk=world.tenant.pk))
