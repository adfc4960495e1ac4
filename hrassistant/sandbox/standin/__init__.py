"""A strict stand-in for Slack. Nothing here imports Django, so it outlives the web process and the database."""

from .faults import Fault
from .outbound import AppReply, Transport, http_transport
from .people import Sent
from .seen import Button, SeenFile, SeenHome, SeenMessage, SeenModal
from .slack import SlackStandIn
from .state import BOT_ID, BOT_USER_ID, TEAM_ID, Attachment, User, UserKind

__all__ = [
    "BOT_ID",
    "BOT_USER_ID",
    "TEAM_ID",
    "AppReply",
    "Attachment",
    "Button",
    "Fault",
    "SeenFile",
    "SeenHome",
    "SeenMessage",
    "SeenModal",
    "Sent",
    "SlackStandIn",
    "Transport",
    "User",
    "UserKind",
    "http_transport",
]
