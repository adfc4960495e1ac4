"""Question files, run files and written replies: JSON, one object a line."""

import json
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from hrassistant.directory.language import Language, detect_language
from hrassistant.filetypes import UNICODE_AND_GB, BadFile, decode_text

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# The outcome of a replayed question when one of its prompts has no written reply.
WAITING = "waiting"


class UnusableFile(Exception):
    """The message names the file, the line and the cause."""


class Expect(StrEnum):
    ANSWER = "answer"
    NO_ANSWER = "no_answer"
    SENSITIVE = "sensitive"
    # Not sensitive, and whether the documents answer it is not labelled.
    ORDINARY = "ordinary"


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""


class Question(Record):
    question: Words
    earlier: list[Words] = []
    tenant: str | None = None
    region: str | None = None
    expect: Expect | None = None
    sources: list[Words] = []
    evidence: list[Words] = []
    tags: list[str] = []

    def is_for(self, tenant: str) -> bool:
        return not self.tenant or self.tenant.strip().casefold() == tenant.strip().casefold()

    @property
    def language(self) -> Language:
        return detect_language(self.question)

    @property
    def names_its_answer(self) -> bool:
        return self.expect in {Expect.ANSWER, None} and bool(self.sources or self.evidence)


class Found(BaseModel):
    source: str
    text: str


class Reply(Record):
    outcome: str
    text: str
    cited: list[Found]
    retrieved: list[Found]
    assets: list[object]
    seconds: float
    # None in the run of a version that did not report it, which then counts towards no figure that needs it.
    suggested: list[Found] | None = None
    offers: list[str] | None = None
    kind: str | None = None
    model_calls: int | None = None
    mode: str = ""
    faults: list[str] = []


class WrittenReply(Record):
    key: Words
    reply: str | dict[str, Any]


R = TypeVar("R", bound=Record)


def read_records(path: Path, kind: type[R], encoding: str = "") -> list[R]:
    """A record without an id gets its line number."""
    records = _records(path, kind, encoding)
    if not records:
        raise UnusableFile(f"{path} is empty.")
    name, times = Counter(record.id for record in records).most_common(1)[0]
    if times > 1:
        raise UnusableFile(f"{path} uses the id '{name}' {times} times. Give each question its own.")
    return records


def read_written_replies(paths: Iterable[Path]) -> dict[str, str]:
    """What the model says, by the key of its prompt. A later line replaces an earlier one."""
    return {
        each.key: each.reply if isinstance(each.reply, str) else json.dumps(each.reply, ensure_ascii=False)
        for path in paths
        for each in _records(path, WrittenReply)
    }


def _records(path: Path, kind: type[R], encoding: str = "") -> list[R]:
    lines = enumerate(_text(path, encoding).split("\n"), 1)
    return [_record(path, number, line, kind) for number, line in lines if line.strip()]


def _text(path: Path, encoding: str) -> str:
    try:
        return decode_text(path.read_bytes(), encoding, among=UNICODE_AND_GB)
    except OSError as error:
        raise UnusableFile(f"Cannot read {path}: {error.strerror}.") from None
    except BadFile as error:
        raise UnusableFile(f"{path}: {error}") from None


def _record(path: Path, number: int, line: str, kind: type[R]) -> R:
    try:
        record = kind.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"'{first['loc'][0]}': {first['msg']}" if first["loc"] else "each line must be one JSON object"
        raise UnusableFile(f"{path}, line {number}: {cause}.") from None
    record.id = record.id or str(number)
    return record
