"""A roster file as checked entries. Nothing here touches the database."""

import re
import unicodedata
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from hrassistant.directory.roster.columns import ACTIVE_VALUES, NOTHING, Column, folded, recognise
from hrassistant.directory.stored_text import translated
from hrassistant.filetypes import BadFile
from hrassistant.runtime.capped import Cap, CapExceeded, run_capped
from hrassistant.tabular import Sheet, Workbook, read_workbook

MAX_BYTES = 30 * 1024 * 1024
CAP = Cap(seconds=120, memory_bytes=2 * 1024 * 1024 * 1024)
HEADER_SEARCH_ROWS = 30
SLACK_USER_ID = re.compile(r"[UW][A-Z0-9_]{1,31}")
FOOTER = re.compile(
    r"(?i)#|(grand |sub)?total\b|(exported|generated|printed|notes?|source)\b|合计|总计|小计|共\s*\d|制表|导出|备注"
)


class UnreadableRoster(Exception):
    """The file as a whole cannot be used."""


@dataclass(frozen=True)
class Place:
    row: int
    sheet: str = ""

    def __str__(self) -> str:
        row = _("Row %(number)d") % {"number": self.row}
        return f"{self.sheet}, {row}" if self.sheet else row


@dataclass(frozen=True)
class RowError:
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass(frozen=True)
class Entry:
    """An empty address or id, and `None`, mean that the file does not say."""

    place: Place = field(compare=False)
    name: str
    email: str
    slack_user_id: str
    tenant: str
    region: str
    groups: tuple[str, ...] | None
    is_active: bool | None


@dataclass
class Roster:
    entries: list[Entry] = field(default_factory=list)
    errors: list[RowError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_roster(data: bytes) -> Roster:
    workbook = _open(data)
    sheets = [sheet for sheet in workbook.sheets if sheet.rows]
    headers = [None if sheet.is_hidden else _header_row(sheet) for sheet in sheets]
    if not any(headers):
        raise UnreadableRoster(
            _("No header row was found. It must name the columns: name, tenant, region, and slack_user_id or email.")
        )
    roster = Roster()
    for sheet, header in zip(sheets, headers, strict=True):
        if header:
            _read_sheet(sheet, header, sheet.name if len(sheets) > 1 else "", roster)
        else:
            roster.notes.append(_("Sheet not read, as it is hidden or has no header: %(name)s") % {"name": sheet.name})
    if not roster.entries and not roster.errors:
        raise UnreadableRoster(_("The file has a header but no employees."))
    return roster


def _open(data: bytes) -> Workbook:
    if len(data) > MAX_BYTES:
        raise UnreadableRoster(_("The file is larger than %(size)d MB. Split it.") % {"size": MAX_BYTES >> 20})
    try:
        # A small workbook can unpack into a great deal of work. A CSV costs what its size says.
        workbook = run_capped(CAP, read_workbook, data) if data.startswith(b"PK") else read_workbook(data)
    except BadFile as error:
        raise UnreadableRoster(translated(error.message)) from error
    except CapExceeded as error:
        raise UnreadableRoster(_("The workbook is too large or too complex to read. Save it as CSV.")) from error
    if workbook.has_uncalculated_formulas:
        raise UnreadableRoster(_("The workbook has formulas without results. Open it in Excel or WPS and save it."))
    return workbook


def _header_row(sheet: Sheet) -> int | None:
    known = {
        number: len({found[0] for cell in sheet.rows[number] if (found := recognise(cell))})
        for number in list(sheet.rows)[:HEADER_SEARCH_ROWS]
    }
    best = max(known, key=known.__getitem__)
    return best if known[best] >= 2 else None


def _columns(header: list[str]) -> dict[Column, int]:
    ranked = sorted((*found, position) for position, cell in enumerate(header) if (found := recognise(cell)))
    chosen: dict[Column, tuple[int, int]] = {}
    for column, rank, position in ranked:
        if column in chosen and chosen[column][0] == rank:
            raise UnreadableRoster(_("Two columns are headed “%(name)s”. Remove one.") % {"name": header[position]})
        chosen.setdefault(column, (rank, position))
    required = {
        "name": Column.NAME in chosen or {Column.FIRST_NAME, Column.LAST_NAME} <= chosen.keys(),
        "region": Column.REGION in chosen,
        "slack_user_id / email": Column.SLACK_USER_ID in chosen or Column.EMAIL in chosen,
    }
    if missing := [name for name, present in required.items() if not present]:
        message = _("The header has no column for: %(missing)s. It has: %(found)s.")
        raise UnreadableRoster(message % {"missing": ", ".join(missing), "found": ", ".join(filter(None, header))})
    return {column: position for column, (_rank, position) in chosen.items()}


def _read_sheet(sheet: Sheet, header_row: int, sheet_name: str, roster: Roster) -> None:
    header = sheet.rows[header_row]
    columns = _columns(header)
    if unused := [cell for position, cell in enumerate(header) if cell and position not in columns.values()]:
        roster.notes.append(_("Columns not used: %(names)s") % {"names": ", ".join(unused)})
    for number, cells in sheet.rows.items():
        if number <= header_row or cells == header:  # Paged exports repeat the header.
            continue
        place = Place(number, sheet_name)
        values = {column: cells[position] if position < len(cells) else "" for column, position in columns.items()}
        try:
            if any(cells[len(header) :]) and not sheet.name:
                raise ValidationError(
                    _("The row has more cells than the header. Put quotes around a value with commas.")
                )
            roster.entries.append(_entry(place, values))
        except ValidationError as error:
            if _is_footer(cells):
                roster.notes.append(_("%(place)s was skipped as a total or a note.") % {"place": place})
            else:
                roster.errors.append(RowError(place, error.messages[0]))


def _is_footer(cells: list[str]) -> bool:
    names_someone = any("@" in cell or SLACK_USER_ID.fullmatch(cell) for cell in cells)
    return bool(FOOTER.match(next(filter(None, cells)))) and not names_someone


def _entry(place: Place, values: dict[Column, str]) -> Entry:
    email, slack_user_id = _email(values.get(Column.EMAIL, "")), _slack_user_id(values.get(Column.SLACK_USER_ID, ""))
    if not email and not slack_user_id:
        raise ValidationError(_("Give a Slack member ID or an email address."))
    region = re.sub(r"\s*[/\\>]\s*", "/", _plain(values[Column.REGION])).strip("/").lower()
    if not region:
        raise ValidationError(_("The region is empty. A region is never guessed."))
    groups = _groups(values[Column.GROUPS]) if Column.GROUPS in values else None
    tenant, is_active = _plain(values.get(Column.TENANT, "")), _is_active(values.get(Column.ACTIVE, ""))
    if Column.TENANT in values and not tenant:
        raise ValidationError(_("The tenant is empty."))
    return Entry(place, _name(values), email, slack_user_id, tenant, region, groups, is_active)


def _plain(cell: str) -> str:
    """Full-width letters, which a Chinese keyboard slips in, become ordinary ones."""
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    return "" if text.lower() in NOTHING - {"na"} else text  # NA is also North America.


def _name(values: dict[Column, str]) -> str:
    first, last = values.get(Column.FIRST_NAME, ""), values.get(Column.LAST_NAME, "")
    is_chinese = re.fullmatch("[\u3400-\u9fff]+", last + first)
    name = " ".join((values.get(Column.NAME) or (last + first if is_chinese else f"{first} {last}")).split())
    if not name:
        raise ValidationError(_("The name is empty."))
    if len(name) > 200:
        raise ValidationError(_("The name is longer than 200 characters."))
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValidationError(_("The name holds a control character. Type it again."))
    return unicodedata.normalize("NFC", name)


def _email(cell: str) -> str:
    address = re.sub(r"^[^<>@]*<(.*)>$", r"\1", _plain(cell)).lower().removeprefix("mailto:")
    if not address or address in NOTHING:
        return ""
    try:
        validate_email(address if len(address) <= 254 else "")
    except ValidationError:
        raise ValidationError(_("“%(value)s” is not an email address."), params={"value": cell[:80]}) from None
    return address


def _slack_user_id(cell: str) -> str:
    value = re.sub(r"^<@(.*)>$", r"\1", _plain(cell)).upper()
    if not value or value.lower() in NOTHING:
        return ""
    if not SLACK_USER_ID.fullmatch(value):
        message = _("“%(value)s” is not a Slack member ID, which looks like U012AB3CD.")
        raise ValidationError(message, params={"value": cell[:80]})
    return value


def _groups(cell: str) -> tuple[str, ...]:
    names = {_plain(name).lower() for name in re.split(r"[,;|\n，；、]", cell)} - {""}
    if any(len(name) > 100 for name in names):
        raise ValidationError(_("A group's name is longer than 100 characters."))
    return tuple(sorted(names))


def _is_active(cell: str) -> bool | None:
    if not (value := _plain(cell)):
        return None
    if folded(value) not in ACTIVE_VALUES:
        message = _("“%(value)s” does not say whether the employee is active. Write yes or no.")
        raise ValidationError(message, params={"value": cell[:80]})
    return ACTIVE_VALUES[folded(value)]
