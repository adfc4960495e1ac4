"""The thread shapes of real events, and whether they allow thread memory (rule O4)."""

from dataclasses import dataclass
from datetime import datetime

from agent.slack.connection import Slack
from agent.slack.threads.models import Shape
from agent.slack.threads.shapes import Agreement, compare_with_slack, sightings

# Thread memory must tell these two apart. The others are checked if they occur.
NEEDED = ({Shape.TOP_LEVEL, Shape.OWN_THREAD}, {Shape.REPLY})


@dataclass(frozen=True)
class SeenShape:
    shape: Shape
    samples: int
    last_seen: datetime | None
    # None for a shape that has not been seen.
    agreement: Agreement | None


def seen_shapes(slack: Slack, workspace: str) -> list[SeenShape]:
    return [
        SeenShape(
            each.shape,
            each.samples,
            each.last_seen,
            compare_with_slack(slack, workspace, each.shape) if each.samples else None,
        )
        for each in sightings(workspace)
    ]


def contradicted(shapes: list[SeenShape]) -> bool:
    return any(each.agreement is Agreement.DIFFERS for each in shapes)


def confirmed(shapes: list[SeenShape]) -> bool:
    agreeing = {each.shape for each in shapes if each.agreement is Agreement.AGREES}
    return all(agreeing & kinds for kinds in NEEDED) and not contradicted(shapes)
