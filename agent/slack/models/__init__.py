from agent.slack.models.connection import Connection
from agent.slack.models.inbox import Conversation, InboxItem, ItemKind, ItemState
from agent.slack.models.outbox import Attempt, DeliveryStatus, Part, PartKind, PartState, Reply, Stage

__all__ = [
    "Attempt",
    "Connection",
    "Conversation",
    "DeliveryStatus",
    "InboxItem",
    "ItemKind",
    "ItemState",
    "Part",
    "PartKind",
    "PartState",
    "Reply",
    "Stage",
]
