"""A file that someone sent: its bytes, or the reason why it could not be had."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hrassistant.directory.language import Phrase

MAX_FILES = 5
MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024

SKIPPED = Phrase("I could not read “{name}”: {reason}.", "未能读取“{name}”：{reason}。")
REASONS = {
    "too_many": Phrase(f"I read at most {MAX_FILES} files a message", f"每条消息最多读取 {MAX_FILES} 个文件"),
    "too_large": Phrase(f"it is too large (the limit is {MAX_MEGABYTES} MB)", f"文件太大（上限 {MAX_MEGABYTES} MB）"),
    "not_in_slack": Phrase("it is kept outside Slack, so please upload it", "它保存在 Slack 之外，请直接上传"),
    "unavailable": Phrase("Slack did not let me download it", "无法从 Slack 下载"),
    "login_page": Phrase("I got a login page in place of the file", "得到的是登录页面，而不是文件"),
    "incomplete_download": Phrase("the download was incomplete. Please send it again", "下载不完整，请重新发送"),
    "too_many_pixels": Phrase("the picture has too many pixels", "图片像素过多"),
    "unsupported_type": Phrase(
        "this file type is not supported. I can read PNG, JPEG, WebP, GIF, HEIC and PDF",
        "不支持这种文件类型，可读取 PNG、JPEG、WebP、GIF、HEIC 和 PDF",
    ),
    "corrupt": Phrase("the file is damaged", "文件已损坏"),
    "empty": Phrase("the file is empty", "文件是空的"),
    "encrypted": Phrase("it is protected by a password", "文件有密码保护"),
    "too_complex": Phrase("it took too long to open", "打开它耗时过长"),
    "out_of_time": Phrase(
        "I ran out of time for this message's files. Please send it by itself", "这条消息的文件读取超时，请单独发送"
    ),
    "no_text": Phrase("I found no text in it", "没有从中识别出文字"),
    "reader_down": Phrase("my picture reader is not working just now", "图片识别暂时不可用"),
}


@dataclass(frozen=True)
class Readings:
    """The text found in a message's pictures and the seconds that it took, by digest. `save` outlasts the try."""

    found: dict[str, Any] = field(default_factory=dict, repr=False)
    save: Callable[[dict[str, Any]], object] | None = None

    def recall(self, digest: str) -> tuple[str, float] | None:
        entry = self.found.get(digest)
        return (entry["text"], entry["seconds"]) if entry else None

    def keep(self, digest: str, text: str, seconds: float) -> None:
        self.found[digest] = {"text": text, "seconds": seconds}
        if self.save:
            self.save(self.found)


@dataclass(frozen=True)
class Downloaded:
    name: str
    data: bytes = field(repr=False)
    readings: Readings = field(default_factory=Readings, repr=False, compare=False)


@dataclass(frozen=True)
class Skipped:
    name: str
    code: str

    def tell(self, language: str) -> str:
        return SKIPPED(language, name=self.name, reason=REASONS[self.code](language))
