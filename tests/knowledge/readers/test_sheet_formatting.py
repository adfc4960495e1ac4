"""Workbooks are written by XlsxWriter, so that the reader's own library does not also make its input."""

import io
import zipfile

import pytest
import xlsxwriter
from PIL import Image

from agent.knowledge.readers import Heading, PictureRef, Table, Text
from tests.samples import png

RATES = [["Grade", "Cap"], ["Manager", 60], ["Engineer", 40]]
RATES_TABLE = Table(("Grade", "Cap"), (("Manager", "60"), ("Engineer", "40")))


class Book:
    def __init__(self, rows=(), at=(0, 0)):
        self.file = io.BytesIO()
        self.book = xlsxwriter.Workbook(self.file, {"in_memory": True})
        self.sheet = self.book.add_worksheet()
        self.put(rows, at)

    def style(self, **options):
        return self.book.add_format(options)

    def put(self, rows, at=(0, 0), **options):
        for number, row in enumerate(rows, at[0]):
            self.sheet.write_row(number, at[1], row, self.style(**options) if options else None)

    def saved(self, change=lambda name, content: content, added=None):
        self.book.close()
        packed = io.BytesIO()
        with zipfile.ZipFile(self.file) as source, zipfile.ZipFile(packed, "w") as target:
            for name, content in (
                {name: change(name, source.read(name)) for name in source.namelist()} | (added or {})
            ).items():
                target.writestr(name, content)
        return packed.getvalue()


def said(document):
    return " ".join(map(str, document.warnings))


def test_struck_rows_cells_and_runs_are_left_out(read):
    book = Book([["No.", "Grade", "Cap"], [1], [2, "Manager"], [3, "Intern"]])
    book.put([["Director", 95]], (1, 1), font_strikeout=True)
    book.sheet.write_rich_string(2, 2, "$", book.style(font_strikeout=True), "300", "500")
    book.put([[25]], (3, 2), font_strikeout=True)
    document = read("a.xlsx", book.saved())
    assert document.blocks == [Table(("No.", "Grade", "Cap"), (("2", "Manager", "$500"), ("3", "Intern", "")))]
    assert "Sheet1 B2:C2, C4" in said(document) and "near “$500”" in said(document)


def test_a_struck_question_takes_its_answer_with_it(read):
    book = Book([["Question", "Answer"], ["Gym?", "Yes."], [None, "Also a car."]])
    book.put([["Car?"]], (2, 0), font_strikeout=True)
    assert read("a.xlsx", book.saved()).blocks == [Heading(4, "Gym?"), Text("Yes.")]


def test_raised_marks_signs_and_checkboxes_keep_their_meaning(read):
    book = Book([["Benefit", "Staff", "Interns"], ["Meals"], ["Gym"], ["Dental"]])
    book.sheet.write_rich_string(1, 1, "$50", book.style(font_script=1), "1")
    book.sheet.write_rich_string(1, 2, book.style(font_name="Symbol"), "£", " 5")
    book.put([["ü", "û"]], (2, 1), font_name="Wingdings")
    book.sheet.insert_checkbox(3, 1, True), book.sheet.insert_checkbox(3, 2, False)
    [table] = read("a.xlsx", book.saved()).blocks
    assert table.rows == (("Meals", "$50¹", "≤ 5"), ("Gym", "✓", "✗"), ("Dental", "☑", "☐"))


def test_floating_checkboxes_are_read_in_their_cells_with_a_warning(read):
    book = Book([["Benefit", "Staff"], ["Gym"], ["Car"]])
    book.sheet.write_comment("A1", "Not for employees")
    shapes = "".join(
        f'<v:shape><x:ClientData ObjectType="Checkbox"><x:Anchor>1, 9, {corners}</x:Anchor>'
        f"{state}</x:ClientData></v:shape>"
        for corners, state in [("0, 17, 1, 40, 2, 1", "<x:Checked>1</x:Checked>"), ("2, 0, 1, 40, 3, 2", "")]
    )
    document = read("a.xlsx", book.saved(lambda name, xml: xml.replace(b"</xml>", f"{shapes}</xml>".encode())))
    assert document.blocks == [Table(("Benefit", "Staff"), (("Gym", "☑"), ("Car", "☐")))]
    assert "B2, B3" in said(document)


def test_what_is_hidden_is_left_out_and_not_repeated_in_the_warning(read):
    book = Book(
        [["Grade", "secret", "secret", "Cap"], ["Manager", 1, 2, 60], ["secret"], ["secret"], ["Engineer", 1, 2, 40]]
    )
    book.sheet.set_column("B:C", None, None, {"hidden": True})
    book.sheet.set_row(2, None, None, {"hidden": True}), book.sheet.set_row(3, 0)
    book.put([["secret"]], (1, 4), font_color="white"), book.put([["secret"]], (4, 4), num_format=";;;")
    book.sheet.insert_image("A3", "a.png", {"image_data": io.BytesIO(png())})
    book.sheet.embed_image("B2", "a.png", {"image_data": io.BytesIO(png())})
    document = read("a.xlsx", book.saved(lambda name, xml: xml.replace(b"<xdr:row>4<", b"<xdr:row>2<")))
    assert document.blocks == [RATES_TABLE]
    assert all(place in said(document) for place in ["3:4", "B:C", "E2, E5"]) and "secret" not in said(document)


def test_pictures_in_cells_stay_with_their_rows_and_a_crop_holds(read):
    book = Book([["Step", "Picture"], ["Open"], ["Save"], ["Send"]])
    book.sheet.embed_image("B2", "a.png", {"image_data": io.BytesIO(png())})
    book.sheet.write_formula("B3", '=_xlfn.DISPIMG("ID_1",1)', None, '=DISPIMG("ID_1",1)')
    book.sheet.write_formula("B4", '=_xlfn.DISPIMG("ID_2",1)', None, "#NAME?")
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    wps = {
        "xl/cellimages.xml": f'<a xmlns:r="{relations}"><pic><cNvPr name="ID_1"/>'
        '<blip r:embed="x"/><srcRect l="50000"/></pic></a>',
        "xl/_rels/cellimages.xml.rels": f'<a><Relationship Id="x" Type="{relations}/image" '
        'Target="media/image1.png"/></a>',
    }
    document = read("a.xlsx", book.saved(added=wps))
    assert [block.rows[0] if isinstance(block, Table) else type(block) for block in document.blocks] == [
        *[("Open", ""), PictureRef, ("Save", ""), PictureRef, ("Send", "")]
    ]
    whole, half = (Image.open(io.BytesIO(picture.data)).width for picture in document.pictures.values())
    assert whole == 2 * half and "B4" in said(document)


def test_what_cannot_be_read_is_named(read):
    book = Book(RATES)
    chart = book.book.add_chart({"type": "bar"})
    chart.add_series({"values": "=Sheet1!B2:B3"})
    book.sheet.insert_chart("E2", chart), book.sheet.insert_textbox("E20", "Caps are per month.")
    rule = {"type": "cell", "criteria": ">", "value": 50, "format": book.style(font_strikeout=True)}
    book.sheet.conditional_format("B2:B3", rule)
    document = read("a.xlsx", book.saved())
    assert document.blocks == [RATES_TABLE, Text("Caps are per month.")]
    assert "Charts" in said(document) and "rules that strike" in said(document)


@pytest.mark.parametrize(
    "changes",
    [
        {b'<fill><patternFill patternType="gray125"/></fill>': b"<fill/>"},
        {b'<family val="2"/>': b'<family val="34"/>', b'<color theme="1"/>': b'<color rgb="0"/>'},
        {b'xfId="0"/></cellXfs>': b'xfId="0" xxid="1"/></cellXfs>', b'name="Normal" ': b""},
        {b"<pageMargins": b'<dataValidations><dataValidation type="odd" sqref="A1"/></dataValidations><pageMargins'},
        {
            b"schemas.openxmlformats.org/spreadsheetml/2006/": b"purl.oclc.org/ooxml/spreadsheetml/",
            b"schemas.openxmlformats.org/officeDocument/2006/": b"purl.oclc.org/ooxml/officeDocument/",
            b"<workbook ": b'<workbook conformance="strict" ',
        },
    ],
)
def test_a_workbook_that_excel_opens_is_read(read, changes):
    unused = set(changes)

    def change(name, content):
        for old, new in changes.items():
            unused.discard(old if old in content else None)
            content = content.replace(old, new)
        return content

    assert read("a.xlsx", Book(RATES).saved(change)).blocks == [RATES_TABLE]
    assert not unused


def test_a_date_in_a_chinese_built_in_format_is_a_date(read):
    book = Book([["节日", "日期"], ["国庆节"]])
    book.put([[46296]], (1, 1), num_format=31)
    assert read("a.xlsx", book.saved()).blocks[0].rows == (("国庆节", "2026-10-01"),)


def test_tables_beside_and_below_each_other_keep_their_own_headings(read):
    book = Book(RATES, (1, 1))
    book.put([["Hotels"], ["City", "Night"], ["Rome", 90], ["Oslo", 120]], (0, 4))
    book.put([["Plan", "Who"]], (6, 1), bg_color="#DDDDDD"), book.put([["Gym", "All"], ["Car", "Sales"]], (7, 1))
    (
        book.put([["Form", "Where"]], (9, 1), bg_color="#DDDDDD"),
        book.put([["Claim", "Portal"], [], ["Ask HR first."]], (10, 1)),
    )
    assert read("a.xlsx", book.saved()).blocks == [
        RATES_TABLE,
        Heading(3, "Hotels"),
        Table(("City", "Night"), (("Rome", "90"), ("Oslo", "120"))),
        Table(("Plan", "Who"), (("Gym", "All"), ("Car", "Sales"))),
        Table(("Form", "Where"), (("Claim", "Portal"),)),
        Text("Ask HR first."),
    ]


def test_a_shaded_header_of_two_rows_and_a_bold_group_label(read):
    book = Book([["Grade"], [], [], ["Manager", 600, 150], [], ["Manager", 400, 100]])
    book.put([["Grade", "Hotel", "Meals"], ["", "per night", "per day"]], bg_color="#DDDDDD")
    book.put([["Asia"], [], ["Europe"]], (2, 0), bold=True)
    header = ("Grade", "Hotel / per night", "Meals / per day")
    assert read("a.xlsx", book.saved()).blocks == [
        *[Text("Asia"), Table(header, (("Manager", "600", "150"),))],
        *[Text("Europe"), Table(header, (("Manager", "400", "100"),))],
    ]


@pytest.mark.parametrize(
    ("text", "tables", "is_doubtful"),
    [
        ("Years,Days\n1 to 9,5\n\nCity,Cap\nRome,90", ["Years|Days 1 to 9|5", "City|Cap Rome|90"], False),
        ("Grade,Days\nA,5\n\nCity,Cap\nRome,90", ["Grade|Days A|5", "City|Cap Rome|90"], True),
        ("City,Cap\n\nOslo,5\n\nRome,At cost\n\nBern,9", ["City|Cap Oslo|5 Rome|At cost Bern|9"], False),
        ("City,Cap\nOslo,5\n\nRome,n/a\nBern,9", ["City|Cap Oslo|5 Rome|n/a Bern|9"], False),
        ("Plan,Who\nGym,All\n\nForm,Where\nClaim,Portal", ["Plan|Who Gym|All Form|Where Claim|Portal"], True),
        ("City,,Hotel,Meals\nOslo,,5,6\nRome,,7,8", ["City|Hotel|Meals Oslo|5|6 Rome|7|8"], False),
        ("City,Cap,,Grade,Days\nOslo,5,,A,6\nRome,7,,B,8", ["City|Cap Oslo|5 Rome|7", "Grade|Days A|6 B|8"], True),
        ("Day,Hours\nMon,8\n\nRegion,Contact\nUS,Morgan", ["Day|Hours Mon|8", "Region|Contact US|Morgan"], True),
        (
            "Grade,Cap,\nChief,Any,on request\nStaff,4,a month",
            ["Grade|Cap| Chief|Any|on request Staff|4|a month"],
            False,
        ),
        (",Staff\nGym,Yes\nCar,No", ["|Staff Gym|Yes Car|No"], False),
        (",,Where,Who\nA,Gym,Oslo,All\nB,Car,Rome,Sales", ["||Where|Who A|Gym|Oslo|All B|Car|Rome|Sales"], False),
        (",Cap\nOslo,5\nRome,7", ["|Cap Oslo|5 Rome|7"], False),
        ("City,,,Cap\nOslo,NO,A,5\nRome,IT,B,7", ["City|||Cap Oslo|NO|A|5 Rome|IT|B|7"], False),
        (",Daily,\nCity,Hotel,Meals\nOslo,5,6", ["City|Daily / Hotel|Daily / Meals Oslo|5|6"], False),
        (
            "City,Grade,Cap\nOslo,A,5\n,B,4\nRome,A,3\n,B,2",
            ["City|Grade|Cap Oslo|A|5 Oslo|B|4 Rome|A|3 Rome|B|2"],
            True,
        ),
        ("City,Item,Cap\nOslo,Hotel,5\n,Taxi,4", ["City|Item|Cap Oslo|Hotel|5 |Taxi|4"], True),
        ("Plan,A,B,C\nGym,✓,,\nCar,,,✓\nBus,,,", ["Plan|A|B|C Gym|✓|| Car|||✓ Bus|||"], False),
    ],
)
def test_a_plain_sheet_is_divided_by_its_values_and_doubt_is_told(read, text, tables, is_doubtful):
    document = read("a.csv", text)
    assert [" ".join(map("|".join, [table.header, *table.rows])) for table in document.blocks] == tables
    assert bool(document.warnings) == is_doubtful


def test_questions_keep_an_unnamed_column_and_a_banner(read):
    book = Book(
        [
            ["", "", "Question", "Answer"],
            [],
            [1, "Shanghai", "How long?", "10 days."],
            [2, "Beijing", "How long?", "13 days."],
        ]
    )
    book.sheet.merge_range("A2:D2", "Marriage leave")
    assert read("a.xlsx", book.saved()).blocks == [
        *[Heading(3, "Marriage leave"), Heading(4, "How long?"), Text("Shanghai: 10 days."), Text("Beijing: 13 days.")]
    ]
