"""Every admin form acts once, and never on something that has changed since its page was opened (rule O5).

Each form that the admin serves is given a ticket: a number for its page, and a digest of each fact that the form
could overwrite. An address states those facts in its admin's `stakes`. A post without a ticket is let through.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from html import unescape
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from django.contrib import admin, messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.urls import Resolver404, ResolverMatch, resolve
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict
from django.utils.deprecation import MiddlewareMixin
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _

TICKET = "_ticket"
REPEAT_SECONDS = 600
LONGEST_SHOWN = 1000
_FORM = re.compile(r"""<form\b(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ACTION = re.compile(r'\saction="([^"]*)"')


@dataclass(frozen=True)
class Fact:
    """Something that a form could overwrite. `shown` is its value in words, where staff should be told it."""

    label: object
    value: object
    shown: str = ""

    @property
    def digest(self) -> str:
        return _keyed(repr(self.value))[:12]


State = Mapping[str, Fact]
# Called with the request and the address's arguments. For a post, it may give only what that button overwrites.
# It runs before the view has checked anything, so it gives nothing for a row that the user may not see.
Stake = Callable[..., State]


@dataclass(frozen=True)
class Unsaved:
    """A post that was stopped, for the page that is shown in its place."""

    typed: QueryDict = field(default_factory=QueryDict)
    digests: Mapping[str, str] = field(default_factory=dict)

    def was(self, key: str, value: object) -> bool:
        return self.digests.get(key) == Fact("", value).digest


@dataclass(frozen=True)
class _Ticket:
    number: str
    page: str
    digests: dict[str, str]

    @classmethod
    def of(cls, request: HttpRequest) -> "_Ticket | None":
        try:
            ticket = cls(**json.loads(request.POST.get(TICKET, "")))
            is_sound = isinstance(ticket.digests, dict) and re.fullmatch(r"/admin/[!-~]*", ticket.page)
        except (ValueError, TypeError, RecursionError):
            return None
        return ticket if is_sound else None


def unsaved(request: HttpRequest) -> Unsaved:
    stopped: Unsaved = vars(request).get("_unsaved", Unsaved())
    return stopped


def note_state(request: HttpRequest, state: State) -> None:
    """What the page that is being made shows, for the forms that post back to it."""
    vars(request)["_shown_state"] = state


def mark_done(response: HttpResponseBase, location: str) -> None:
    """For a post that acts and then does not redirect. A repeat of it is sent to `location`."""
    response["Content-Location"] = location


def with_tickets(request: HttpRequest, html: str, page: str, state: State | None = None) -> str:
    """`state` is that of the forms that post back to `page`, if it was read before the page was made."""
    number, own_path = secrets.token_hex(32), urlsplit(page).path
    states = {} if state is None else {own_path: state}

    def add_ticket(tag: re.Match[str]) -> str:
        action = _ACTION.search(tag[0])
        path = urlsplit(urljoin(page, unescape(action[1]) if action else "")).path
        if 'method="post"' not in tag[0].lower() or (match := _admin_address(path)) is None:
            return tag[0]
        if path not in states:
            states[path] = _state(request, match)
        ticket = _Ticket(number, page, {key: fact.digest for key, fact in states[path].items()})
        return tag[0] + format_html('<input type="hidden" name="{}" value="{}">', TICKET, json.dumps(vars(ticket)))

    return _FORM.sub(add_ticket, html)


@cache
def all_stakes() -> dict[str, Stake]:
    """By the name of the address."""
    guarded = [each for each in admin.site._registry.values() if hasattr(each, "stakes")]
    return {name: stake for each in guarded for name, stake in each.stakes().items()}


class FormGuard(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponseBase | None:
        match = request.resolver_match
        if match is None or match.namespace != "admin" or not admin.site.has_permission(request):
            return None
        vars(request)["_is_guarded"] = True
        if request.method != "POST":
            note_state(request, _state(request, match))
            return None
        if (ticket := _Ticket.of(request)) is None:
            return None
        act = partial(view, request, *args, **kwargs)
        return _once(request, partial(_unless_overtaken, request, match, ticket, act))

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_page = response.get("Content-Type", "").startswith("text/html") and "Content-Disposition" not in response
        if isinstance(response, HttpResponse) and is_page and vars(request).get("_is_guarded"):
            state = vars(request).get("_shown_state")
            response.content = with_tickets(request, response.content.decode(), request.get_full_path(), state)
        return response


def _once(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """A repeat waits for the first post, and gets its result. That is kept in a session row of its own."""
    fields = sorted(request.POST.lists())
    files = sorted((name, [(file.name, file.size) for file in each]) for name, each in request.FILES.lists())
    key = _keyed(repr((request.user.pk, request.path, fields, files)))
    with _locked(key):
        if (earlier := SessionStore(key)).get("location"):
            for message in json.loads(earlier["messages"], cls=MessageDecoder):
                if message not in _messages(request):
                    messages.add_message(request, message.level, message.message)
            return HttpResponseRedirect(earlier["location"])
        response = act()
        if location := response.get("Location") or response.get("Content-Location"):
            told = _messages(request) if "Location" in response else [_sent_twice()]
            result = SessionStore()
            result.update({"location": location, "messages": json.dumps(told, cls=MessageEncoder)})
            result.set_expiry(REPEAT_SECONDS)
            row = {"session_data": result.encode(dict(result.items())), "expire_date": result.get_expiry_date()}
            SessionStore.get_model_class().objects.update_or_create(session_key=key, defaults=row)
        return response


def _unless_overtaken(
    request: HttpRequest, match: ResolverMatch, ticket: _Ticket, act: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    if not ticket.digests:
        return act()
    # One such post at a time, so that nothing changes between the comparison and the write.
    with _locked("overwriting"), transaction.atomic():
        state = _state(request, match)
        changed = [fact for key, fact in state.items() if ticket.digests.get(key, fact.digest) != fact.digest]
        if not changed:
            return act()
    messages.error(request, _explanation(changed, had_files=bool(request.FILES)))
    if unquote(urlsplit(ticket.page).path) != request.path:
        return HttpResponseRedirect(ticket.page)
    vars(request)["_unsaved"] = Unsaved(request.POST, ticket.digests)
    request.method = "GET"
    vars(request).update(_post=QueryDict(), _files=MultiValueDict())
    note_state(request, _state(request, match))
    response = act()
    if response.status_code == 200:
        response.status_code = 409
    return response


def _explanation(changed: list[Fact], *, had_files: bool) -> str:
    named = [
        f"{fact.label} → {Truncator(fact.shown).chars(LONGEST_SHOWN)}" if fact.shown else str(fact.label)
        for fact in changed
    ]
    words = _(
        "Nothing was saved, because this changed while you had the page open: %(changes)s. "
        "The page is now up to date, and keeps what you typed. Check it, then try again."
    ) % {"changes": "; ".join(dict.fromkeys(named))}
    return f"{words} {_('Please attach your files again.')}" if had_files else words


def _sent_twice() -> Message:
    return Message(messages.WARNING, _("This form was sent twice. Only the first time counted."))


def _messages(request: HttpRequest) -> list[Message]:
    """Those that wait to be shown. Django's public way to read them would use them up."""
    storage = vars(request)["_messages"]
    return [Message(each.level, str(each)) for each in [*storage._loaded_messages, *storage._queued_messages]]


def _state(request: HttpRequest, match: ResolverMatch) -> State:
    stake = all_stakes().get(match.url_name or "")
    return stake(request, **match.kwargs) if stake else {}


def _admin_address(path: str) -> ResolverMatch | None:
    try:
        match = resolve(unquote(path))
    except Resolver404:
        return None
    return match if match.namespace == "admin" else None


def _keyed(text: str) -> str:
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()[:40]


@contextmanager
def _locked(name: str) -> Iterator[None]:
    number = int.from_bytes(hashlib.sha256(f"{__name__}:{name}".encode()).digest()[:8], signed=True)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [number])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
