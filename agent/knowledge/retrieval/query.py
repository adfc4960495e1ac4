"""A question, prepared for the searches and the reranker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.knowledge.retrieval.tokens import query_terms, spelled_out, terms
from agent.knowledge.retrieval.vocabulary import Subject, subjects_of

CHARACTER_WEIGHT = 0.6
SYNONYM_WEIGHT = 0.7
NAMES_PER_SUBJECT = 2
# An error code or a form number, such as E-2207 or SF182.
IDENTIFIER = re.compile(r"(?<![a-z\d])[a-z]{1,6}[-_]?\d{2,}[a-z]?(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    # The curators' other names for terms in the text.
    glossary: tuple[str, ...]
    subjects: tuple[Subject, ...]

    @classmethod
    def of(cls, text: str, glossary: Sequence[str] = ()) -> "Query":
        return cls(text, tuple(glossary), tuple(subjects_of(" , ".join([text, *glossary]))))

    @property
    def identifiers(self) -> set[str]:
        return identifiers_in(self.text)

    def keyword_weights(self) -> dict[str, float]:
        names = " , ".join(name for subject in self.subjects for name in subject.names)
        own = query_terms(" , ".join([self.text, *self.glossary]))
        return dict.fromkeys(terms(names), SYNONYM_WEIGHT) | {
            term: CHARACTER_WEIGHT if len(term) == 1 else 1.0 for term in own
        }

    def in_the_words_of(self, spelled_snippets: Sequence[str]) -> str:
        """The text, and then what the documents call its subjects. Names that they never use would only be noise."""

        def used(names: Sequence[str]) -> list[str]:
            return [name for name in names if spelled_out(name) in documents]

        documents, asked = "\n".join(spelled_snippets), spelled_out(self.text)
        added = used(self.glossary)
        for subject in self.subjects:
            names = used(subject.names)
            if not any(spelled_out(name) in asked for name in names):
                added += names[:NAMES_PER_SUBJECT]
        return f"{self.text} ({', '.join(dict.fromkeys(added))})" if added else self.text


def identifiers_in(text: str) -> set[str]:
    return {re.sub("[-_]", "", found).lower() for found in IDENTIFIER.findall(text)}
