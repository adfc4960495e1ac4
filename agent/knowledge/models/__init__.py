from agent.knowledge.models.answers import ApprovedAnswer, GlossaryTerm
from agent.knowledge.models.calibration import Calibration
from agent.knowledge.models.documents import Document, Version, VersionFile
from agent.knowledge.models.index import Snippet, SnippetVector
from agent.knowledge.models.passages import Passage, PassageAsset, Ruling

__all__ = [
    "ApprovedAnswer",
    "Calibration",
    "Document",
    "GlossaryTerm",
    "Passage",
    "PassageAsset",
    "Ruling",
    "Snippet",
    "SnippetVector",
    "Version",
    "VersionFile",
]
