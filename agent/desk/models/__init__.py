from agent.desk.models.cases import OPEN_STATUSES, Case, Offer, Rating, Status, Topic
from agent.desk.models.labels import Label, LabelKind
from agent.desk.models.setup import Absence, CompanyHoliday, RoutingRule, SavedReply
from agent.desk.models.timeline import Author, CaseFile, CaseMessage, Event, Happening, Note

__all__ = [
    "OPEN_STATUSES",
    "Absence",
    "Author",
    "Case",
    "CaseFile",
    "CaseMessage",
    "CompanyHoliday",
    "Event",
    "Happening",
    "Label",
    "LabelKind",
    "Note",
    "Offer",
    "Rating",
    "RoutingRule",
    "SavedReply",
    "Status",
    "Topic",
]
