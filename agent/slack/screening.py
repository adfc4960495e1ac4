"""A first look at a message, for whether it can wait its turn."""

import logging

from agent.slack.applications import Application, Urgency, application_named
from agent.slack.identity import mapped_employee
from agent.slack.incoming import Incoming
from agent.slack.models import InboxItem, ItemKind
from hrassistant.directory.scope import tenant_scope
from hrassistant.runtime.logs import describe_error

logger = logging.getLogger(__name__)


def screens(application: Application) -> bool:
    return type(application).screen is not Application.screen


def urgency_of(item: InboxItem) -> Urgency:
    """Only the sender's own words are urgent. What they quote can at most bring their turn forward."""
    application = application_named(item.conversation.application)
    if item.kind != ItemKind.MESSAGE or not screens(application):
        return Urgency.ORDINARY
    employee, quoted = mapped_employee(item.conversation.user_id), Incoming(item).quoted
    try:
        with tenant_scope(employee.tenant_id if employee else None):
            own = application.screen(item.text, employee) if item.text else Urgency.ORDINARY
            others = (application.screen(piece.text, employee) for piece in quoted if piece.text)
            return Urgency.SOON if own is Urgency.ORDINARY and any(each is not own for each in others) else own
    except Exception as error:  # The message is still read when its turn comes.
        logger.error("item=%d stage=screening failed: %s", item.pk, describe_error(error))
        return Urgency.ORDINARY
