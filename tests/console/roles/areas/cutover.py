from agent.slack.cutover.models import Forward, StagedEmployee, StageRule
from agent.support.shadow.models import ShadowTurn
from tests.console.roles.expectations import PEOPLE, Access

ACCESS = {
    "cutover.stagerule": Access((PEOPLE,)),
    "cutover.stagedemployee": Access((PEOPLE,)),
    "cutover.forward": Access((PEOPLE,)),
    "shadow.shadowturn": Access(only_view=(PEOPLE,)),
}


def plant(world):
    world._add(world._make(StageRule, employee=world.asker, stage="shadow"))
    world._add(StagedEmployee.objects.get(pk=world.asker.pk))
    unknown = {"kind": "message", "state": "unknown", "code": "timeout"}
    world._add(world._make(Forward, employee=world.asker, key=world.tenant.slug, body=world._mark("hidden"), **unknown))
    for kind, visibility, access in (("conversation", "normal", None), ("hidden", "hidden", Access())):
        words = {"question": world._mark(kind), "answer": world._mark(kind), "outcome": "answered", "mode": "model"}
        world._add(world._make(ShadowTurn, employee=world.asker, visibility=visibility, **words), access)
