from agent.slack.models.connection import Catchup, Connection, Listening
from agent.slack.models.inbox import Arrival, Conversation, FormReceipt, InboxItem, ItemKind, ItemState
from agent.slack.models.outbox import BROADCAST, Attempt, DeliveryStatus, Part, PartKind, PartState, Reply, Stage

__all__ = [
    "BROADCAST",
    "Arrival",
    "Attempt",
    "Catchup",
    "Connection",
    "Conversation",
    "DeliveryStatus",
    "FormReceipt",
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
