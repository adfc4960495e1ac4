"""Gives a run the sandbox, whether or not `up` is running."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.test.utils import override_settings

from agent.evaluation.acceptance.accounts import HOW_TO_MAKE_ONE
from agent.evaluation.acceptance.verdicts import CannotStart
from hrassistant.directory.models import Employee
from hrassistant.sandbox.demo import is_demo_dismissed
from hrassistant.sandbox.relay import RelayError, relay
from hrassistant.sandbox.standin import SlackStandIn

DEMO_ACCOUNTS = ("UDEMOJORDAN", "UDEMOPRIYA")


def demo_accounts() -> Sequence[str]:
    """Loads the demo company if `up` has not done so yet."""
    if is_demo_dismissed():
        raise CannotStart(f"The demo company was removed. {HOW_TO_MAKE_ONE} Or bring it back with `load_demo`.")
    if not Employee.unscoped.filter(slack_user_id__in=DEMO_ACCOUNTS).exists():
        with open(os.devnull, "w") as nowhere:
            call_command("load_demo", stdout=nowhere)
    return DEMO_ACCOUNTS


@contextmanager
def sandbox_for(accounts: Sequence[Employee]) -> Iterator[None]:
    """That of `up`, where the run can be watched on the chat page. Otherwise one that lasts for the run."""
    if "HRASSISTANT_SANDBOX_URL" in os.environ:
        try:
            relay("add_users", {"users": [{"id": each.slack_user_id, "name": each.name} for each in accounts]})
        except RelayError as error:
            raise CannotStart(str(error)) from None
        yield
        return
    with SlackStandIn(settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET) as slack:
        for account in accounts:
            slack.add_user(account.slack_user_id, account.name)
        with override_settings(SLACK_API_URL=slack.api_url):
            yield
