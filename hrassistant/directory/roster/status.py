"""Whether a row's person works here. Any sign of having left wins, and a sign that is not understood is an error."""

import re
from collections.abc import Iterable
from datetime import date

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from hrassistant.directory.roster.columns import (
    ACTIVE_VALUES,
    KINDS_OF_JOB,
    LEAVER_WORDS,
    YES_OR_NO,
    Mapping,
    folded,
    plain,
)

LEAVING = (
    r"\bterm(?:inat|ed|\b)|separat|\bleaver|leaving|\bleft\b|\bexit|resign|offboard|departure|departed|\bquit|former|"
    r"dismiss|inactive|deactivat|ex-?employee|alumni|[离離][职職司岗]|辞[职退]|解除|解聘|终止|停用"
)
STATUS_HEADING = re.compile(
    rf"(?i){LEAVING}|status|\bactive|employed|\bstill\b|\bend(?:ed|_?date)?\b|last.?day|lifecycle|\bstanding|"
    r"\bcurrent(?:ly)?(?: employee| staff)?\W*$|(?:employ|work|staff)\w*.?(?:state|stage)|"
    r"[状狀][态態况況]|在[职職岗册]|最后工作"
)
OTHER_STATUS = re.compile(
    r"(?i)(?:days|hours|leave|pto).?left|(?:former|maiden).?(?:last.?)?name|"
    r"marital|visa|flsa|tax|veteran|citizen|exempt|probation|disabilit|婚|健康|激活|试用|转正|生育"
)
LEAVER_VALUE = re.compile(
    r"(?i)(?:terminated|resigned|separated|dismissed|offboarded|departed|exited|quit|leaver|ex-?employee|"
    r"former(?: employee| staff)?|left(?: the)? company|no longer \w+)\b.{0,30}|"
    r".{0,6}(?:[离離][职職]|辞[职退]|解聘).{0,12}"
)
LIST_OF_LEAVERS = re.compile(r"(?i)(?:terminated|former|inactive|leavers?)\b[^:]*$|(?!.*[在含]).*[离離][职職][^:：]*$")
# Workday writes "Ann Lee (Terminated)".
STATUS_IN_NAME = re.compile(r"(?i)\s*[(（](terminated|retired|on leave|已?离职)[)）]")


def may_tell_of_leavers(heading: str, cells: Iterable[str], *, is_status_known: bool) -> bool:
    """For a column that is not read. `cells` are those of the people who would be taken for active."""
    values = {plain(cell) for cell in cells} - {""}
    if not values or OTHER_STATUS.search(heading):
        return False
    if any(folded(value) in LEAVER_WORDS.split() or LEAVER_VALUE.fullmatch(value) for value in values):
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading)
    if not is_status_known:
        return bool(STATUS_HEADING.search(words))
    # Beside a status column, only a column about leaving that has something to say of an active person.
    is_about_leaving = re.search(f"(?i){LEAVING}", words) and not re.search("(?i)contract|合同", words)
    return bool(is_about_leaving) and any(YES_OR_NO.get(status_key(value)) is not False for value in values)


def is_telling(cell: str) -> bool:
    """Part-time is a kind of job, which a leaver's row may still name."""
    return bool(plain(cell)) and status_key(cell) not in KINDS_OF_JOB.split()


def lists_leavers(title: str) -> bool:
    """For a sheet's name or title, such as 离职员工."""
    return bool(LIST_OF_LEAVERS.match(title)) and not re.search(r"(?i)\b(active|current|and)\b", title)


def status_key(cell: str) -> str:
    return folded(plain(cell)) or plain(cell)


def meaning(cell: str, mapping: Mapping) -> bool | None:
    return mapping.statuses.get(status_key(cell), ACTIVE_VALUES.get(status_key(cell)))


def has_left_by(last_day: date | None, hire_date: date | None) -> bool:
    """Someone who was hired again keeps the old termination date."""
    return last_day is not None and last_day < timezone.localdate() and not (hire_date and hire_date > last_day)


def is_active(statuses: list[str], has_left: list[str], mapping: Mapping) -> bool | None:
    """From the cells of the columns that say who is active, and of those that say who has left."""
    said = {cell: meaning(cell, mapping) for cell in statuses}
    denied = {cell: YES_OR_NO.get(status_key(cell)) for cell in has_left if plain(cell)}
    signs = [
        *said.items(),
        *((cell, meaning(cell, mapping) if yes is None else not yes) for cell, yes in denied.items()),
    ]
    if any(sign is False for _cell, sign in signs):
        return False
    for cell, sign in signs:
        if sign is None:
            message = _("“%(value)s” does not say whether the employee is active. Write yes or no, or map the value.")
            raise ValidationError(message, params={"value": cell[:80]})
    return True if signs else None
