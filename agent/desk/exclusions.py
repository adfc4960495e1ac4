"""Whom an employee has kept out of a report. It holds for all that they write until the report is closed."""

from django.contrib.auth.models import User
from django.db.models import Q

from agent.desk.access import logins_of, readers
from agent.desk.models import OPEN_STATUSES, Case, Offer


def excluded_by(account: str) -> list[User]:
    """By Slack account and in every tenant, so that no change to the roster lifts an exclusion."""
    on_roster = Q(employee__slack_user_id=account) if account else Q(pk__in=[])
    if excluded := _excluded_from(Q(slack_user_id=account) | on_roster):
        # Someone who puts their own account on the reporter's row must find it treated like any other.
        return _excluded_from(Q(slack_user_id=account)) if set(logins_of(account)) & set(excluded) else excluded
    return []


def unwanted_readers(case: Case, account: str) -> list[User]:
    """Those who could read the case before they were excluded from another. Taking it away would tell them."""
    excluded = excluded_by(account)
    return [user for user in readers(case) if user in excluded and user not in case.trusted.all()] if excluded else []


def _excluded_from(theirs: Q) -> list[User]:
    cases = Case.unscoped.filter(theirs, status__in=OPEN_STATUSES).values("excluded")
    offers = Offer.unscoped.filter(theirs, case=None, is_quiet=False).values("excluded")
    return list(User.objects.filter(Q(pk__in=cases) | Q(pk__in=offers)).order_by("pk"))
