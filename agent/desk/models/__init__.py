from agent.desk.models.cases import OPEN_STATUSES, Case, Offer, Status, Topic
from agent.desk.models.setup import CompanyHoliday, RoutingRule, SavedReply
from agent.desk.models.timeline import Author, CaseFile, CaseMessage, Event, Happening, Note

__all__ = [
    "OPEN_STATUSES",
    "Author",
    "Case",
    "CaseFile",
    "CaseMessage",
    "CompanyHoliday",
    "Event",
    "Happening",
    "Note",
    "Offer",
    "RoutingRule",
    "SavedReply",
    "Status",
    "Topic",
]
