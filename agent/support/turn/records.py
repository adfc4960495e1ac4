"""What a turn may know of the employee who asks, their calendar and the forms open to them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Protocol

from agent.messages.content import Button, Content, Link
from agent.messages.dates import Holiday
from agent.messages.forms import Field
from agent.support.triage.wishes import Described
from hrassistant.directory.language import Language


@dataclass(frozen=True)
class Balance:
    kind: str
    days: Decimal
    as_of: date


@dataclass(frozen=True)
class Profile:
    hire_date: date | None = None
    title: str = ""
    department: str = ""
    number: str = ""
    manager: str = ""
    balances: Sequence[Balance] = ()


@dataclass(frozen=True)
class FormOnOffer:
    described: Described
    fields: Callable[[str], Sequence[Field]]
    # Given a language and values to start from.
    way_in: Callable[[str, Mapping[str, str]], Button | Link]

    def name(self, language: str) -> str:
        return self.described.names[language == Language.ZH]


class WorkCalendar(Protocol):
    def is_working_day(self, day: date) -> bool: ...

    def covers(self, year: int) -> bool: ...

    def is_announced(self, year: int) -> bool: ...

    def holidays(self, first: date, last: date) -> Sequence[Holiday]: ...


class Records:
    """Knows nothing. A subclass is bound to one asker, so nothing here takes a person."""

    def profile(self) -> Profile | None:
        """None when no employee is asking, as in a dry run."""
        return None

    def requests(self, language: str) -> Content | None:
        """None when there are none to tell of."""
        return None

    def hr_contact(self) -> str:
        return ""

    def calendar(self) -> WorkCalendar | None:
        return None

    def forms(self) -> Sequence[FormOnOffer]:
        return ()
