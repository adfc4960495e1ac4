"""The search index. All of it can be made again from the passages."""

from django.contrib.postgres.search import SearchVectorField
from django.db import models
from pgvector.django import VectorField

from agent.knowledge.models.passages import Passage
from hrassistant.directory.scope import TenantModel


class Snippet(TenantModel):
    """A few sentences of a passage, under its title and headings."""

    passage = models.ForeignKey(Passage, models.CASCADE, related_name="snippets", db_index=False)
    position = models.PositiveSmallIntegerField()
    text = models.TextField()
    # Made by our own tokeniser, as PostgreSQL cannot segment Chinese.
    terms = SearchVectorField()
    length = models.PositiveIntegerField()
    # Of the rules that made the terms. Older ones go on serving until they are made again.
    edition = models.PositiveSmallIntegerField(db_default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["passage", "position"], name="one_snippet_per_position")]
        indexes = [models.Index(fields=["tenant", "edition"], name="snippet_editions_of_tenant")]

    def __str__(self) -> str:
        return f"{self.passage_id}.{self.position}"


class SnippetVector(TenantModel):
    """Apart from its snippet, so that neither kind of search reads the other's data."""

    snippet = models.OneToOneField(Snippet, models.CASCADE, primary_key=True, related_name="vector")
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="+")
    # Vectors of different models cannot be compared, and may differ in length.
    model = models.CharField(max_length=200)
    # Of the snippet's text: a new version reuses the vectors of what it did not change.
    digest = models.CharField(max_length=32, db_index=True)
    embedding = VectorField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "model"], name="vector_models_of_tenant")]

    def __str__(self) -> str:
        return f"{self.snippet_id} by {self.model}"
