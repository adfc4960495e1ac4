from agent.knowledge.sources.models import Place, Run, Source
from tests.console.roles.expectations import CURATOR, Access

ACCESS = {"sources.source": Access((CURATOR,)), "sources.run": Access(only_view=(CURATOR,))}


def plant(world):
    words = world._mark("curation")
    source = world._make(Source, place=world._make(Place, kind="folder", address=f"/{words}"), status="failed")
    world._add(source)
    world._add(world._make(Run, source=source, status="failed", error=words, lines=[[words, "failed", words, None]]))
