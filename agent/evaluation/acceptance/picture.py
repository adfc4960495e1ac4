"""One guide picture, from the store into Slack and back."""

import io
from dataclasses import dataclass
from functools import cached_property

import requests
from django.conf import settings
from PIL import Image, ImageChops, ImageStat

from agent.evaluation.acceptance import policies
from agent.evaluation.acceptance.chat import Json
from agent.evaluation.acceptance.scene import Cast, recast
from agent.evaluation.acceptance.verdicts import Failed, NotRun, require
from agent.messages.files import Skipped
from agent.slack.api import is_slack_file_address
from agent.slack.attachments import describe_file, download_files
from agent.slack.models import Conversation, InboxItem, Part, PartKind
from agent.support import phrases
from artifacts.media import PICTURES, media_type_of

# Of 255. Slack may encode a picture afresh, so its bytes can differ.
MOST_MEAN_DIFFERENCE = 3


@dataclass(frozen=True)
class Sent:
    file: Json
    recorded_permalink: str


class PictureRows:
    def __init__(self, cast: Cast) -> None:
        self.cast = cast

    def upload(self) -> str:
        if isinstance(self._sent, Failed):
            raise self._sent
        return f"The answer came with its picture, Slack file {self._sent.file['id']}."

    def download(self) -> str:
        dm = Conversation(application=self.cast.first.slack.application.name)
        (got,) = download_files(InboxItem(conversation=dm, files=[describe_file(self._uploaded().file)]))
        if isinstance(got, Skipped):
            raise Failed(f"The picture could not be downloaded from Slack ({got.code}).")
        require(_looks_the_same(got.data, policies.picture()), "Slack holds another picture than the stored one.")
        return f"Downloaded from Slack ({len(got.data)} bytes), it is the stored picture."

    def permalink(self) -> str:
        sent = self._uploaded()
        permalink = str(sent.file.get("permalink") or "").partition("?")[0]
        require(permalink, "Slack gives the file no permalink.")
        require(permalink == sent.recorded_permalink, "The delivery records another permalink than Slack's.")
        return "The delivery records the permalink that Slack gives."

    def permissions(self) -> str:
        file = self._uploaded().file
        places = {channel for shares in (file.get("shares") or {}).values() for channel in shares}
        require(places == {self.cast.first.channel}, f"The picture is shared in {sorted(places)}, not one DM alone.")
        require(not file.get("public_url_shared"), "The picture has a public link.")
        require(not _opens_without_login(str(file.get("url_private"))), "The picture opens without a login.")
        outsider = self.cast.second
        with self.cast.scene():
            recast(outsider.account, groups=outsider.account.groups)
            heard = outsider.ask(policies.GUIDE_QUESTION)
        leaked = heard.cites(policies.GUIDE) or policies.PICTURE_NAME in [each.get("name") for each in heard.files]
        require(not leaked, "An account outside the policy's audience was given it.")
        return "In the asker's DM alone, closed without a login, and withheld outside its audience."

    def screenshot(self) -> str:
        with self.cast.scene(needs_policies=False):
            file = self.cast.first.upload("screenshot.png", policies.picture())
            heard = self.cast.first.ask("What does this mean?", subtype="file_share", files=[file])
        require(heard.says(phrases.READ("en", name="screenshot.png")), f"It was not read. {heard.excerpt}")
        return "A picture attached to a question was downloaded and read."

    def _uploaded(self) -> Sent:
        if isinstance(self._sent, Failed):
            raise NotRun("The picture did not reach Slack.")
        return self._sent

    @cached_property
    def _sent(self) -> Sent | Failed:
        with self.cast.scene():
            heard = self.cast.first.ask(policies.GUIDE_QUESTION)
            parts = Part.objects.filter(reply__answers_ts=heard.asked_ts, kind=PartKind.FILE)
            if len(heard.files) != 1:
                why = ", ".join(filter(None, parts.values_list("code", flat=True))) or heard.excerpt
                return Failed(f"Slack holds {len(heard.files)} files with the answer, not 1: {why}")
            recorded = parts.values_list("permalink", flat=True).first() or ""
            return Sent(self.cast.first.file_info(heard.files[0]["id"]), recorded)


def _looks_the_same(data: bytes, original: bytes) -> bool:
    try:
        got, wanted = (Image.open(io.BytesIO(each)).convert("RGB") for each in (data, original))
    except OSError:
        return False
    return (
        got.size == wanted.size and max(ImageStat.Stat(ImageChops.difference(got, wanted)).mean) < MOST_MEAN_DIFFERENCE
    )


def _opens_without_login(url: str) -> bool:
    require(is_slack_file_address(url), "The picture's address is not Slack's.")
    try:
        response = requests.get(url, timeout=settings.SLACK_TIMEOUT, allow_redirects=False)
    except requests.RequestException:
        raise NotRun("Slack's file server did not answer a request without a login.") from None
    return media_type_of(response.content) in PICTURES
