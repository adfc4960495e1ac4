"""From Slack's description of a file to its bytes. Each file that cannot be had is named, with the reason."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

import requests
from django.conf import settings

from agent.messages.files import MAX_BYTES, MAX_FILES, Downloaded, Readings, Skipped
from agent.slack.api import Effect, SlackFailure, is_slack_file_address
from agent.slack.applications import application_named
from agent.slack.connection import Slack
from agent.slack.incoming import Incoming
from agent.slack.models import Conversation, InboxItem, ItemState
from artifacts.media import HTML, media_type_of

MAX_REDIRECTS = 3
DOWNLOAD_SECONDS = 30
# For one message. No download begins after it.
ALL_DOWNLOADS_SECONDS = 45


class _Unavailable(Exception):
    def __init__(self, code: str, *, passing: bool = False) -> None:
        self.code, self.passing = code, passing


def describe_file(file: dict[str, Any]) -> dict[str, Any]:
    """What intake keeps of a file. An address's query can hold a token, so it is dropped."""
    name = "".join(filter(str.isprintable, str(file.get("name") or file.get("title") or "file")))
    return {
        "id": str(file.get("id") or ""),
        "name": name[-120:],
        "size": file["size"] if isinstance(file.get("size"), int) else None,
        "external": file.get("mode") == "external" or bool(file.get("is_external")),
        "url": str(file.get("url_private_download") or file.get("url_private") or "").partition("?")[0],
    }


def download(conversation: Conversation, files: Sequence[dict[str, Any]]) -> Sequence[Downloaded | Skipped]:
    """`files` are as `describe_file` gives them, such as `incoming.files`."""
    if not files:
        return []
    slack = Slack(application_named(conversation.application))
    beyond = [Skipped(file["name"], "too_many") for file in files[MAX_FILES:]]
    deadline = time.monotonic() + ALL_DOWNLOADS_SECONDS
    fetched = [
        _download(slack, file) if time.monotonic() < deadline else Skipped(file["name"], "out_of_time")
        for file in files[:MAX_FILES]
    ]
    return [*fetched, *beyond]


def download_for(incoming: Incoming) -> Sequence[Downloaded | Skipped]:
    """Its files, with what earlier tries have read in them."""
    waiting = InboxItem.objects.filter(pk=incoming.item.pk, state=ItemState.WAITING)
    readings = Readings(incoming.item.readings, save=lambda found: waiting.update(readings=found))
    files = download(incoming.item.conversation, incoming.files)
    return [replace(file, readings=readings) if isinstance(file, Downloaded) else file for file in files]


def download_files(item: InboxItem) -> Sequence[Downloaded | Skipped]:
    return download(item.conversation, item.files) if item.files else []


def _download(slack: Slack, file: dict[str, Any], *, second_try: bool = False) -> Downloaded | Skipped:
    try:
        # A file from Slack Connect arrives as a stub.
        file = file if file["url"] or file["external"] else _look_up(slack, file["id"])
        if file["external"] or not is_slack_file_address(file["url"]):
            raise _Unavailable("not_in_slack")
        if (file["size"] or 0) > MAX_BYTES:
            raise _Unavailable("too_large")
        return Downloaded(file["name"], _checked(_get(file["url"], slack.token), file))
    except _Unavailable as problem:
        if problem.passing and not second_try:
            return _download(slack, file, second_try=True)
        return Skipped(file["name"], problem.code)


def _look_up(slack: Slack, file_id: str) -> dict[str, Any]:
    try:
        return describe_file(slack.call(lambda client: client.files_info(file=file_id)).get("file") or {})
    except SlackFailure as failure:
        raise _Unavailable("unavailable", passing=failure.effect is Effect.UNCERTAIN) from None


def _get(url: str, token: str) -> bytes:
    for _ in range(MAX_REDIRECTS + 1):
        try:
            response = requests.get(
                url,
                headers={"Authorization": f"Bearer {token}"},
                timeout=settings.SLACK_TIMEOUT,
                allow_redirects=False,
                stream=True,
            )
        except requests.RequestException:
            raise _Unavailable("unavailable", passing=True) from None
        with response:
            if response.status_code == 200:
                return _body(response)
            if not response.is_redirect:
                raise _Unavailable("unavailable", passing=response.status_code >= 500)
            url = urljoin(url, response.headers["Location"])
        # Slack sends a download that it will not allow to the workspace's login page.
        if not is_slack_file_address(url):
            break
    raise _Unavailable("login_page")


def _body(response: requests.Response) -> bytes:
    data, deadline = bytearray(), time.monotonic() + DOWNLOAD_SECONDS
    try:
        for chunk in response.iter_content(16384):
            data += chunk
            if len(data) > MAX_BYTES:
                raise _Unavailable("too_large")
            if time.monotonic() > deadline:
                raise _Unavailable("incomplete_download")
    except requests.RequestException:
        raise _Unavailable("incomplete_download", passing=True) from None
    return bytes(data)


def _checked(data: bytes, file: dict[str, Any]) -> bytes:
    """The status proves nothing: a refused download ends in a web page with status 200."""
    if media_type_of(data) == HTML and len(data) != file["size"]:
        raise _Unavailable("login_page")
    if len(data) < (file["size"] or 0):
        raise _Unavailable("incomplete_download", passing=True)
    return data
