"""Follows a document's pictures through its versions, so that what a curator cropped or removed stays so.

A picture is known by its bytes, and a changed one by its looks and place. Names say little: Word numbers them afresh.
"""

import hashlib
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import product

import numpy as np
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from PIL import Image

from agent.knowledge.ingestion.storage import StorageFault, contents, keep_picture
from agent.knowledge.models import Version, VersionFile
from agent.knowledge.readers import Block, Heading, ParsedDocument, PictureRef, Text, from_markdown
from artifacts.models import Derivative, Revision, Status

Kind = VersionFile.Kind
THUMBNAIL = (32, 32)
# The correlation of two thumbnails, from which one picture is taken for a retouched copy of the other.
SAME_LOOKS = 0.9
SAME_PLACE = 0.8
WORDS_BEFORE = 200


@dataclass
class Pictures:
    """A new version's text without what a curator had removed, and its pictures, yet to be saved."""

    blocks: list[Block]
    files: list[VersionFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _History:
    # By digest: every picture that the document has had, and what a curator put in the place of some, if anything.
    known: dict[str, VersionFile]
    overruled: dict[str, Revision | None]
    # Those of the last file and of the versions that are served.
    recent: list[VersionFile]


def recognise_pictures(version: Version, parsed: ParsedDocument) -> Pictures:
    if not parsed.pictures:
        return Pictures(parsed.blocks)
    history, result = _history(version), Pictures(parsed.blocks)
    digests = {key: hashlib.sha256(file.data).hexdigest() for key, file in parsed.pictures.items()}
    fresh = [key for key, digest in digests.items() if digest not in history.known]
    staying = {history.known[digest].revision.artifact_id for digest in digests.values() if digest in history.known}
    missing = [file for file in [*history.known.values(), *history.recent] if file.revision.artifact_id not in staying]
    gone = {file.revision.artifact_id: file for file in missing} if fresh else {}
    candidates = [file for file in gone.values() if file in history.recent or _is_guarded(file, history)]
    before, doubtful = _pair(parsed, fresh, candidates, history)

    def add(key: str, revision: Revision, kind: str = Kind.PICTURE, *, needs_crop: bool = False) -> None:
        row = VersionFile(version=version, kind=kind, key=key, revision=revision, needs_crop=needs_crop)
        row.tenant_id = version.tenant_id
        result.files.append(row)

    for key, file in parsed.pictures.items():
        known = history.known.get(digests[key])
        if known is None:
            revision = keep_picture(version.document, file.name, file.data, after=before.get(key))
            add(key, revision, needs_crop=key in doubtful)
        elif digests[key] not in history.overruled:
            is_latest = not known.revision.artifact.revisions.filter(number__gt=known.revision.number).exists()
            if is_latest:  # Storing it again mends a damaged copy.
                keep_picture(version.document, file.name, file.data, after=known.revision)
            add(key, known.revision, needs_crop=known.needs_crop)
        else:
            add(key, known.revision, Kind.LEFT_OUT)
            if replacement := history.overruled[digests[key]]:
                add(key, replacement)
                message = _("A curator had replaced the picture %(name)s, and that replacement was kept.")
            else:
                result.blocks = [each for each in result.blocks if not _places_picture(each, key)]
                message = _("A curator had removed the picture %(name)s, so it was left out again.")
            result.warnings.append(message % {"name": file.name})
    return result


def held_back(revision_ids: Collection[int]) -> set[int]:
    """The pictures that are not sent until a crop is approved, as each may show what a curator had cut out."""
    if not revision_ids:
        return set()
    crops = Derivative.objects.filter(status=Status.APPROVED, failure_code="")
    earlier = crops.filter(source__artifact=OuterRef("artifact"), source__number__lt=OuterRef("number"))
    doubted = VersionFile.objects.filter(revision=OuterRef("pk"), needs_crop=True)
    held = Revision.objects.filter(Q(Exists(earlier)) | Q(Exists(doubted)), pk__in=revision_ids)
    return set(held.exclude(Exists(crops.filter(source=OuterRef("pk")))).values_list("pk", flat=True))


def _history(version: Version) -> _History:
    earlier = version.document.versions.filter(status=Version.Status.READY).exclude(pk=version.pk).order_by("number")
    history, last_file, previous = _History({}, {}, []), list[VersionFile](), dict[str, Revision]()
    for each in earlier.defer("markdown"):
        files = list(each.files.filter(kind__in=[Kind.PICTURE, Kind.LEFT_OUT]).select_related("revision__artifact"))
        history.known.update({file.revision.sha256: file for file in files})
        shown = {file.revision.sha256: file.revision for file in files if file.kind == Kind.PICTURE}
        if each.fingerprint:
            last_file = files
        else:  # A curator's correction.
            successors = {revision.artifact_id: revision for revision in shown.values()}
            for digest, revision in [*history.overruled.items(), *previous.items()]:
                if digest in shown:
                    history.overruled.pop(digest, None)
                elif revision and revision.sha256 in previous:
                    history.overruled[digest] = successors.get(revision.artifact_id)
        previous = shown
        if each.is_live:
            history.recent.extend(files)
    history.recent.extend(last_file)
    return history


def _pair(
    parsed: ParsedDocument, fresh: list[str], gone: list[VersionFile], history: _History
) -> tuple[dict[str, Revision], set[str]]:
    """Which picture each new one takes the place of, and which of them must not be sent whole."""
    if not gone:
        return {}, set()
    places, looks = _places(parsed.blocks), {key: _thumbnail(parsed.pictures[key].data) for key in fresh}
    old_places = {version: _places(from_markdown(version.markdown)) for version in {file.version for file in gone}}
    old_looks = {file: _stored_thumbnail(file.revision) for file in gone}
    scored = []
    for key, file in product(fresh, gone):
        alike = float(looks[key] @ old_looks[file])
        near = _nearness(places.get(key), old_places[file.version].get(file.key))
        is_named_alike = key == file.key and not key[-1].isdigit()
        if alike >= SAME_LOOKS or near >= SAME_PLACE or is_named_alike:
            scored.append((alike + near + is_named_alike, key, file))
    paired: dict[str, VersionFile] = {}
    for _score, key, file in sorted(scored, key=lambda each: -each[0]):
        if key not in paired and file not in paired.values():
            paired[key] = file
    accounted_for = {key for key, file in paired.items() if looks[key] @ old_looks[file] >= SAME_LOOKS}
    doubtful: set[str] = set()
    for file in filter(lambda each: _is_guarded(each, history), gone):
        successors = {key for key in paired if paired[key] == file}
        doubtful |= successors | {key for key in fresh if looks[key] @ old_looks[file] >= SAME_LOOKS}
        if file in history.recent and successors.isdisjoint(accounted_for):
            # Nothing looks like it, so any new picture may show what it hid.
            doubtful |= set(fresh) - accounted_for
    return {key: file.revision for key, file in paired.items()}, doubtful


def _is_guarded(file: VersionFile, history: _History) -> bool:
    crops = Derivative.objects.filter(source__artifact=file.revision.artifact_id, status=Status.APPROVED)
    return file.needs_crop or file.revision.sha256 in history.overruled or crops.exists()


def _places_picture(block: Block, key: str) -> bool:
    return isinstance(block, PictureRef) and block.key == key


def _places(blocks: Sequence[Block]) -> dict[str, tuple[str, str]]:
    """Each picture's heading, and the words just before it."""
    heading, words, places = "", "", dict[str, tuple[str, str]]()
    for block in blocks:
        if isinstance(block, Heading):
            heading, words = block.text, ""
        elif isinstance(block, Text):
            words = block.text[-WORDS_BEFORE:]
        elif isinstance(block, PictureRef):
            places.setdefault(block.key, (heading, words))
    return places


def _nearness(one: tuple[str, str] | None, other: tuple[str, str] | None) -> float:
    if one is None or other is None:
        return 0.0
    return sum(SequenceMatcher(None, *pair).ratio() for pair in zip(one, other, strict=True)) / 2


def _stored_thumbnail(revision: Revision) -> np.ndarray:
    try:
        return _thumbnail(contents(revision))
    except StorageFault:  # A lost picture must not stop the upload that replaces it.
        return np.zeros(THUMBNAIL).ravel()


def _thumbnail(data: bytes) -> np.ndarray:
    """Of unit length, so that the product of two is their correlation."""
    with Image.open(io.BytesIO(data)) as image:
        shades = np.asarray(image.convert("L").resize(THUMBNAIL), dtype=float).ravel()
    shades -= shades.mean()
    unit: np.ndarray = shades / (np.linalg.norm(shades) or 1)
    return unit
