from agent.console.insights.models import Inputs
from tests.console.roles.expectations import AUDITOR, CURATOR, PEOPLE, Access

ACCESS = {"insights.inputs": Access((PEOPLE,), only_view=(CURATOR, AUDITOR))}


def plant(world):
    world._add(world._make(Inputs, minutes_per_answer=10))
