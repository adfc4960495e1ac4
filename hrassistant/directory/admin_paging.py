"""Paging for lists that grow without end, where counting every row would cost more than the page."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

COUNTED_AHEAD = 1000


class LookaheadPaginator(Paginator[Any]):
    """Counts only so far past the page in view, so every page can still be reached from the ones before it."""

    template_name = "directory/pagination.html"

    def __init__(self, rows: QuerySet[Any], per_page: int, page: str) -> None:
        super().__init__(rows, per_page)
        number = int(page) if page.isascii() and page.isdigit() and len(page) < 10 else 1
        self._rows, self._limit = rows, max(number - 1, 0) * per_page + COUNTED_AHEAD

    @cached_property
    def _found(self) -> int:
        return self._rows.order_by().values("pk")[: self._limit + 1].count()

    @cached_property
    def count(self) -> int:
        return min(self._found, self._limit)

    @property
    def has_more(self) -> bool:
        return self._found > self._limit
