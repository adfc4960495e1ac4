"""A sheet as someone who opens it sees it: without what is hidden or struck, and with what is drawn on it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from agent.knowledge.readers import marks
from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.grids import Cell
from agent.knowledge.readers.sheet_layout import Grid, has_values
from hrassistant.runtime.marking import gettext_noop
from hrassistant.tabular import Place, Run, Sheet

# The look of a cell whose text was left out, which is not the same as an empty one.
EMPTIED = "emptied"
ERRORS = {"#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#N/A", "#SPILL!", "#CALC!"}
MOST_LISTED = 12

HIDDEN_ROWS = gettext_noop("Hidden rows were left out: %(places)s.")
HIDDEN_COLUMNS = gettext_noop("Hidden columns were left out: %(places)s.")
STRUCK = gettext_noop("Struck-through cells were left out: %(places)s.")
UNSEEN = gettext_noop("Cells whose colour or format hides their text were left out: %(places)s.")
FAILED = gettext_noop("Formulas show an error in: %(places)s.")
CHECKBOXES = gettext_noop("Checkboxes float over the sheet. Check that each was read in its own cell: %(places)s.")
UNDRAWN = gettext_noop("Charts and controls cannot be read, and were left out: %(places)s.")
UNSTORED = gettext_noop("The file does not hold the pictures that it names in: %(places)s. Insert them again.")
CODES = {FAILED: WarningCode.DOUBTFUL, CHECKBOXES: WarningCode.DOUBTFUL, UNSTORED: WarningCode.MISSING_PICTURE}


class VisibleSheet:
    def __init__(self, sheet: Sheet, document: DocumentBuilder) -> None:
        self._sheet, self._document = sheet, document
        self._noted: dict[str, dict[Place, None]] = {}
        self._cells: dict[Place, Cell] = {}
        self._rows: dict[int, dict[int, Cell]] = {}
        self.text_boxes: list[str] = []
        self._read_cells()
        self._read_drawn()
        self.grid = self._closed_up()
        self._warn()

    def _read_cells(self) -> None:
        sheet = self._sheet
        for number, values in sheet.rows.items():
            for column, text in enumerate(values):
                if text and self._is_shown(number, column):
                    first = sheet.merged.get((number, column), (number, column))
                    if first not in self._cells:
                        self._cells[first] = self._cell(first, text)
                    self._rows.setdefault(number, {})[column] = self._cells[first]

    def _is_shown(self, row: int, column: int) -> bool:
        if row in self._sheet.hidden_rows:
            self._note(HIDDEN_ROWS, (row, -1))
        elif column in self._sheet.hidden_columns:
            self._note(HIDDEN_COLUMNS, (0, column))
        else:
            return True
        return False

    def _cell(self, place: Place, text: str) -> Cell:
        if text in ERRORS and self._sheet.name:
            self._note(FAILED, place)
        if runs := self._sheet.runs.get(place):
            if all(run.is_struck or run.is_hidden or not run.text.strip() for run in runs):
                self._note(STRUCK if any(run.is_struck for run in runs) else UNSEEN, place)
                return Cell("", look=EMPTIED)
            text = marks.current(self._document, "".join(_shown(run, len(runs) > 1) for run in runs)).strip()
        return Cell(text, look=self._sheet.looks.get(place, ""))

    def _read_drawn(self) -> None:
        filled_rows = [number for number, row in self._rows.items() if any(cell.text for cell in row.values())]
        for each in self._sheet.drawn:
            place = (each.row, each.column)
            if not self._is_shown(*place):
                continue
            if each.kind == "text":
                self.text_boxes.append(each.text)
            elif each.kind == "checkbox":
                self._note(CHECKBOXES, place)
                cell = self._rows.setdefault(each.row, {}).get(each.column, Cell(""))
                said = "" if cell.text in ("TRUE", "FALSE") else cell.text  # The cell that the box is linked to.
                self._rows[each.row][each.column] = replace(cell, text=f"{said} {each.text}".strip())
            elif each.kind in ("chart", "control"):
                self._note(UNDRAWN, place)
            elif not each.data:
                self._note(UNSTORED, place)
            elif each.row in filled_rows or each.row not in self._rows:  # Not one of a row that is struck out.
                number = filled_rows[max(bisect_right(filled_rows, each.row) - 1, 0)] if filled_rows else each.row
                row = self._rows.setdefault(number, {each.column: Cell("")})
                column = max((at for at in row if at <= each.column), default=min(row))
                files = (*row[column].files, *self._document.keep_picture(each.data, "picture"))
                with_files = replace(row[column], files=files)
                row.update({at: with_files for at, cell in row.items() if cell is row[column]})

    def _closed_up(self) -> Grid:
        """What was left out leaves no gap, which would look like the end of a table."""
        gone = sorted(self._sheet.hidden_rows | set(filter(self._is_struck_out, self._rows)))
        kept = sorted(self._rows.keys() - set(gone))
        hidden = self._sheet.hidden_columns
        return {
            number - bisect_left(gone, number): [
                row.get(column) or Cell("") for column in range(max(row) + 1) if column not in hidden
            ]
            for number, row in ((number, self._rows[number]) for number in kept)
        }

    def _is_struck_out(self, number: int) -> bool:
        """Nothing is left but a serial number, a merged label that other rows share, or figures without a label."""
        row = self._rows[number]
        if not any(cell.look == EMPTIED for cell in row.values()):
            return False
        shared = [*self._rows.get(number - 1, {}).values(), *self._rows.get(number + 1, {}).values()]
        left = [column for column, cell in row.items() if (cell.text or cell.files) and cell not in shared]
        if row[min(row)].look == EMPTIED and all(has_values([row[column]]) for column in left):
            self._noted.get(STRUCK, {}).update({(number, column): None for column in left})
            return True
        return not left or (left == [min(row)] and len(row) > 2 and row[left[0]].text.isdecimal())

    def _note(self, message: str, place: Place) -> None:
        self._noted.setdefault(message, {})[place] = None

    def _warn(self) -> None:
        for message, places in self._noted.items():
            beside = (cell.text for row, _column in places for cell in self._rows.get(row, {}).values())
            listed = f"{self._sheet.name} {_listed(places)}"
            self._document.warn(
                CODES.get(message, WarningCode.LEFT_OUT),
                message % {"places": listed},
                next(filter(None, beside), "")[:40],
            )
        if self._sheet.has_conditional_marks:
            message = gettext_noop(
                "The sheet %(name)s has rules that strike cells out or give them icons. "
                "These are not read: check its text."
            )
            self._document.warn(WarningCode.DOUBTFUL, message % {"name": self._sheet.name})


def _shown(run: Run, is_part: bool) -> str:
    if run.is_struck or run.is_hidden:
        return marks.struck(run.text) if run.is_struck else marks.hidden(run.text)
    text = marks.signs(run.text, run.font)
    if not is_part or not run.shift:
        return text
    return marks.raised(text) if run.shift == "superscript" else marks.lowered(text)


def _listed(places: Iterable[Place]) -> str:
    """As B3:D3 for cells, 4 for a row and C for a column."""
    from openpyxl.utils import get_column_letter

    def name(place: Place) -> str:
        return (get_column_letter(place[1] + 1) if place[1] >= 0 else "") + str(place[0] or "")

    ordered = sorted(places)
    names = []
    for _key, group in groupby(enumerate(ordered), lambda each: _run_of(*each)):
        run = [place for _index, place in group]
        names.append(":".join(dict.fromkeys([name(run[0]), name(run[-1])])))
    return ", ".join(names[:MOST_LISTED]) + " …" * (len(names) > MOST_LISTED)


def _run_of(index: int, place: Place) -> Place:
    """The same for places that follow each other along a row, and for whole rows that do."""
    row, column = place
    return (row - index, column) if column < 0 else (row, column - index)
