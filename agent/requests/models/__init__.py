from agent.requests.models.requests import STANDING, Answer, Handover, Letter, Request, State
from agent.requests.models.types import Kind, LetterTemplate, RequestField, RequestType

__all__ = [
    "STANDING",
    "Answer",
    "Handover",
    "Kind",
    "Letter",
    "LetterTemplate",
    "Request",
    "RequestField",
    "RequestType",
    "State",
]
