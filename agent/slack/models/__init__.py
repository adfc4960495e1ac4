from agent.slack.models.connection import Catchup, Connection, Listening
from agent.slack.models.inbox import Arrival, Conversation, InboxItem, ItemKind, ItemState
from agent.slack.models.outbox import Attempt, DeliveryStatus, Part, PartKind, PartState, Reply, Stage

__all__ = [
    "Arrival",
    "Attempt",
    "Catchup",
    "Connection",
    "Conversation",
    "DeliveryStatus",
    "InboxItem",
    "ItemKind",
    "ItemState",
    "Listening",
    "Part",
    "PartKind",
    "PartState",
    "Reply",
    "Stage",
]
