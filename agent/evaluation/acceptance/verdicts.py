from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    PASSED = "pass"
    FAILED = "fail"
    NOT_RUN = "not_run"


class Failed(Exception):
    """The row ran, and Slack does not hold what it should. The message says what is wrong."""


class NotRun(Exception):
    """The row cannot be tried here. The message says why."""


class CannotStart(Exception):
    """Nothing has been sent. The message gives the cause and the remedy."""


@dataclass(frozen=True)
class Result:
    row: str
    verdict: Verdict
    detail: str


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)
