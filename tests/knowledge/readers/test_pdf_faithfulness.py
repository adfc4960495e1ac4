"""What is read from a PDF is what its pages show."""

import pytest
from PIL import Image

from agent.knowledge.readers import Heading, PictureRef, Table, Text, WarningCode
from agent.slack.rendering.lines import markdown_lines
from tests.samples import PdfPage, lettering, opened, pdf


def texts(document):
    return [block.text for block in document.blocks]


def codes(document):
    return [warning.code for warning in document.warnings]


def rows(document):
    return [row for block in document.blocks if isinstance(block, Table) for row in (block.header, *block.rows)]


def old_and_new_cap():
    """The 300 lies between 114 and 132.4 points, on a baseline at 111."""
    return PdfPage().text("The cap is $", 100, 53.5).text("300", 100, 114).text("500 a night.", 100, 132.4)


@pytest.mark.parametrize(
    "strike",
    [
        lambda page: page.stroke((114, 107.5), (132.4, 107.5)),
        lambda page: page.stroke((113, 109), (133, 106), style="1 0 0 RG"),
        lambda page: page.fill(114, 107, 18.4, 0.6),
        lambda page: page.fill(114, 106.2, 18.4, 0.5).fill(114, 108, 18.4, 0.5),
        lambda page: page.annotate("/Subtype /StrikeOut /QuadPoints [114 700 132 700 114 687 132 687]", 0, 90, 300, 30),
    ],
)
def test_struck_text_is_left_out_with_a_warning(read, strike):
    document = read("a.pdf", pdf(strike(old_and_new_cap())))
    assert texts(document) == ["The cap is $500 a night."]
    assert [(warning.code, warning.page) for warning in document.warnings] == [(WarningCode.LEFT_OUT, 1)]
    assert "$500" in document.warnings[0].near


@pytest.mark.parametrize(("y", "style"), [(112.5, ""), (99, ""), (107.5, "1 G 0.01 w")])
def test_an_underline_a_rule_and_an_unseen_line_strike_nothing(read, y, style):
    page = PdfPage().stroke((60, y), (130, y), style=style).text("Ten days a year", 100)
    document = read("a.pdf", pdf(page))
    assert (texts(document), document.warnings) == (["Ten days a year"], [])


def test_a_long_line_through_words_is_a_doubt(read):
    document = read("a.pdf", pdf(PdfPage().text("Ten days a year", 100).stroke((20, 107.5), (500, 107.5))))
    assert texts(document) == ["Ten days a year"]
    assert [(warning.code, warning.near) for warning in document.warnings] == [("doubtful", "Ten days a year")]


def test_a_struck_clause_takes_its_number_with_it(read):
    page = PdfPage().text("1. Get a quote.", 80).text("2.", 100).text("300", 100, 74).text("3. Pay.", 120)
    document = read("a.pdf", pdf(page.stroke((74, 107.5), (92.4, 107.5))))
    assert " ".join(texts(document)).split() == ["1.", "Get", "a", "quote.", "3.", "Pay."]
    assert codes(document) == [WarningCode.LEFT_OUT]


def test_a_struck_row_leaves_its_table(read):
    page = PdfPage().row(100, "City", "Cap").row(120, "Rome", "300").row(140, "Oslo", "500")
    document = read("a.pdf", pdf(page.fill(64, 130, 30, 0.6).fill(164, 130, 18.4, 0.6)))
    assert rows(document) == [("City", "Cap"), ("Oslo", "500")]
    assert codes(document) == [WarningCode.LEFT_OUT]


@pytest.mark.parametrize(
    ("operators", "shown"),
    [
        ("($50) Tj /R 7 Tf 4 Ts (1) Tj", "$50¹"),
        ("($50) Tj 4 Ts (12) Tj", "$50¹²"),
        ("(1) Tj /R 7 Tf 4 Ts (1) Tj /R 11 Tf 0 Ts (/) Tj /R 7 Tf (2) Tj", "1 1/2"),
        ("($50) Tj /R 7 Tf 4 Ts (1) Tj /R 11 Tf 0 Ts (/2) Tj", "$50¹/2"),
        ("(CO) Tj /R 7 Tf -2 Ts (2) Tj", "CO₂"),
    ],
)
def test_a_raised_digit_never_joins_the_figure_before_it(read, operators, shown):
    page = PdfPage().draw(f"BT /R 11 Tf 60 700 Td (It is ) Tj {operators} /R 11 Tf 0 Ts ( a day.) Tj ET")
    assert texts(read("a.pdf", pdf(page))) == [f"It is {shown} a day."]


def test_a_stacked_fraction_is_a_fraction(read):
    page = PdfPage().text("Take 2", 100).text("1", 99.5, 94, size=7).text("2", 108, 94, size=7)
    page.fill(93.5, 107.5, 5, 0.4).text("days off.", 100, 102)
    assert texts(read("a.pdf", pdf(page))) == ["Take 2 1/2 days off."]


@pytest.mark.parametrize(
    "hide",
    [
        lambda page: page.text("Ceiling 900", 200, style="1 g"),
        lambda page: page.text("Ceiling 900", 200, style="3 Tr"),
        lambda page: page.text("Ceiling 900", 100, style="3 Tr"),
        lambda page: page.text("Ceiling 900", 200).fill(58, 200, 80, 14),
        lambda page: page.text("Ceiling 900", 200).fill(58, 200, 80, 14, grey=1),
        lambda page: page.text("Ceiling 900", 200, style="0 0 9 9 re W n"),
        lambda page: page.text("Ceiling 900", 200, left=700),
        lambda page: page.text("Ceiling 900", 200, size=0.5),
    ],
)
def test_text_that_the_page_does_not_show_is_left_out(read, hide):
    document = read("a.pdf", pdf(hide(PdfPage().text("The cap is 500 a night.", 100))))
    assert texts(document) == ["The cap is 500 a night."]
    assert codes(document) == [WarningCode.LEFT_OUT]
    assert "900" not in str(document.warnings)


def test_a_figure_that_was_painted_over_gives_way_to_the_new_one(read):
    page = PdfPage().text("The cap is", 100).text("300", 100, 114).fill(113, 99, 21, 15, grey=1).text("500", 100, 114)
    assert texts(read("a.pdf", pdf(page))) == ["The cap is 500"]


@pytest.mark.parametrize("entries", ["/MediaBox [0 0 600 800] /CropBox [30 300 500 750]", "/MediaBox [-40 90 560 760]"])
def test_pale_and_inverse_text_is_kept_wherever_the_page_is_cut(read, entries):
    page = PdfPage().text("Pale words.", 150, style="0.8 g").fill(50, 195, 200, 22)
    page.text("White words.", 200, style="1 g").entries = entries
    document = read("a.pdf", pdf(page))
    assert (" ".join(texts(document)), document.warnings) == ("Pale words. White words.", [])


def test_the_unseen_words_that_ocr_laid_over_a_scan_are_kept(read, models_down):
    words = ["Marriage leave is ten days, taken within a year of the wedding.", "Ask your manager first, in writing."]
    words += ["Bring the certificate to People Operations before payroll closes."]
    page = PdfPage().picture(lettering(*words))
    for at, line in enumerate(words):
        page.text(line, 105 + 40 * at, style="3 Tr")
    document = read("a.pdf", pdf(page))
    assert (" ".join(texts(document)), document.warnings) == (" ".join(words), [])


def benefits():
    return PdfPage().row(100, "Benefit", "Staff", "Intern").row(120, "Dental", "", "")


def ticked_picture():
    picture = Image.new("RGB", (40, 40), "white")
    for x in range(3, 38):
        y = 20 + x if x < 15 else round(35 - (x - 15) * 1.4)
        picture.paste("green", (x - 2, y - 3, x + 2, y + 3))
    return picture


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        (lambda page: page.text("4", 123, 170, font="Z").text("8", 123, 270, font="Z"), ("✔", "✘")),
        (lambda page: page.text(r"\374", 123, 170, font="W").text(r"\373", 123, 270, font="W"), ("✓", "✗")),
        (lambda page: page.text("l", 123, 170, font="Z"), ("●", "")),
        (
            lambda page: (
                page.stroke((170, 130), (174, 135), (181, 124))
                .stroke((270, 125), (280, 135))
                .stroke((280, 125), (270, 135))
            ),
            ("✓", "✗"),
        ),
        (lambda page: page.picture(ticked_picture(), 124, 170, 12, 12), ("✓", "")),
        (
            lambda page: page.draw("170 665 10 10 re 270 665 10 10 re S").stroke((172, 130), (174, 133), (178, 127)),
            ("☑", "☐"),
        ),
        (
            lambda page: page.annotate("/Subtype /Widget /FT /Btn /AS /Yes", 170, 125, 10, 10).annotate(
                "/Subtype /Widget /FT /Btn /AS /Off", 270, 125, 10, 10
            ),
            ("☑", "☐"),
        ),
        (lambda page: page.annotate("/Subtype /Widget /FT /Tx /V (80%)", 165, 122, 60, 16), ("80%", "")),
    ],
)
def test_a_tick_is_read_however_it_is_made(read, mark, shown):
    document = read("a.pdf", pdf(mark(benefits())))
    assert (rows(document)[1], document.warnings) == (("Dental", *shown), [])


def test_a_sign_that_is_not_known_is_marked_and_is_a_doubt(read):
    document = read("a.pdf", pdf(benefits().stroke((170, 135), (176, 124), (182, 135))))
    assert (rows(document)[1], codes(document)) == (("Dental", "[?]", ""), [WarningCode.DOUBTFUL])


def test_symbol_signs_are_read_and_a_dingbat_before_words_is_a_bullet(read):
    page = PdfPage().text("Service", 100).text(r"\263", 100, 101, font="S").text("10 years.", 100, 112)
    page.text("n", 140, font="Z").text("Bring a note.", 140, 78)
    assert texts(read("a.pdf", pdf(page))) == ["Service ≥ 10 years.", "- Bring a note."]


def test_a_flow_chart_brings_a_picture_of_its_page(read):
    page = PdfPage().text("Approval goes this way.", 100).cell("Apply", 60, 150, height=40)
    page.cell("Manager", 220, 150, height=40).cell("Payroll", 220, 240, height=40)
    document = read("a.pdf", pdf(page.stroke((160, 170), (220, 170)).stroke((270, 190), (270, 240))))
    assert document.blocks[-1] == PictureRef("page-1", "", 1)
    assert not rows(document)
    assert opened(document.pictures["page-1"].data).size == (1500, 2000)
    assert [(warning.code, warning.near) for warning in document.warnings] == [("doubtful", "Apply | Manager")]


def test_a_bar_chart_is_a_diagram(read):
    page = PdfPage().stroke((60, 300), (300, 300))
    for at, days in enumerate((5, 10, 15)):
        page.fill(80 + 60 * at, 300 - 8 * days, 30, 8 * days, grey=0.5).text(f"{at + 1} yr", 304, 84 + 60 * at)
    assert list(read("a.pdf", pdf(page)).pictures) == ["page-1"]


def test_a_pie_chart_is_a_diagram(read):
    page = PdfPage().text("Pay has two parts.", 100).draw("0.3 g 200 500 m 200 580 l 244 580 280 544 280 500 c f")
    page.draw(
        "0.7 g 200 500 m 200 580 l 120 580 120 580 120 500 c 120 420 200 420 200 420 c 280 420 280 500 280 500 c f"
    )
    assert list(read("a.pdf", pdf(page)).pictures) == ["page-1"]


def test_rules_tables_call_outs_and_logos_are_no_diagram(read):
    page = benefits().stroke((60, 90), (540, 90)).cell("Ask first.", 60, 150, 300, 30).cell("Then book.", 60, 185, 300)
    page.draw("500 740 m 520 780 540 780 560 740 c f 510 735 m 530 720 550 735 l f").text("Acme", 30, 460)
    document = read("a.pdf", pdf(page))
    assert (document.pictures, document.warnings) == ({}, [])


CAPS = [("Grade", "Hotel", "Meals"), ("Manager", "280", "75"), ("Engineer", "", "60"), ("Intern", "150", "")]


def caps(page, top=100, grid=CAPS):
    for down, row in enumerate(grid):
        for across, words in enumerate(row):
            page.text(words, top + 3 + 20 * down, 64 + 100 * across)
    return page


def ruled(page, xs, ys, between=(100, 180)):
    for x in xs:
        page.stroke((x, between[0]), (x, between[1]))
    for y in ys:
        page.stroke((60, y), (360, y))
    return page


@pytest.mark.parametrize(
    "design",
    [
        lambda page: page,
        lambda page: ruled(page, (), (100, 120, 180)),
        lambda page: ruled(page, (160, 260), (120, 140, 160)),
        lambda page: ruled(page, (160,), (120,)),
        lambda page: ruled(page, (60, 160, 260, 360), (100, 120, 180)),
        lambda page: ruled(page, (60, 160, 260, 360), (100, 180)),
        lambda page: ruled(page, (60, 160, 260, 360), (100, 120), between=(100, 120)),
        lambda page: ruled(page.fill(60, 100, 300, 20, 0.8), (60, 160, 260, 360), (120, 140, 160, 180), (120, 180)),
        lambda page: ruled(page.fill(60, 100, 300, 20, 0.8), (60, 160, 260, 360), (100, 140, 160, 180)),
        lambda page: ruled(ruled(page, (60, 360), (100, 120, 140, 160, 180)), (160, 260), (), (120, 180)),
    ],
)
def test_a_table_is_the_same_whichever_rules_it_has(read, design):
    document = read("a.pdf", pdf(caps(design(PdfPage().text("The caps are these, by grade and day.", 60)))))
    assert (rows(document), document.warnings) == (CAPS, [])


def test_a_caption_over_a_table_is_not_its_header(read):
    page = PdfPage().text("Caps", 86, 64).text("Unit: euro", 86, 170).row(100, "City", "Cap").row(120, "Rome", "90")
    assert rows(read("a.pdf", pdf(page))) == [("City", "Cap"), ("Rome", "90")]


def test_a_table_without_rules_keeps_wrapped_cells_and_its_header_over_the_page(read):
    first = caps(PdfPage(), 640, CAPS[:2]).text("Senior", 683, 64).text("engineer", 696, 64).text("65", 683, 264)
    document = read("a.pdf", pdf(first, caps(PdfPage(), 90, CAPS[3:])))
    assert rows(document) == [*CAPS[:2], ("Senior engineer", "", "65"), CAPS[0], CAPS[3]]


@pytest.mark.parametrize(("before", "after"), [("Oslo", ""), ("", "Oslo")])
def test_a_merged_cell_keeps_its_label_on_both_pages(read, before, after):
    first = PdfPage().row(600, "City", "Grade").cell(before, 60, 620, height=40)
    first.row(620, "A", left=160).row(640, "B", left=160)
    second = PdfPage().cell(after, 60, 90, height=40).row(90, "C", left=160).row(110, "D", left=160)
    found = rows(read("a.pdf", pdf(first, second.row(130, "Rome", "A"))))
    assert [row for row in found if row[0] != "City"] == [*(("Oslo", grade) for grade in "ABCD"), ("Rome", "A")]


def test_a_header_of_two_rows_is_carried_over_the_page_past_a_running_box(read):
    first, second = (PdfPage().row(20, "HR-7", f"Page {number}") for number in (1, 2))
    first.cell("Grade", 60, 600, height=40).cell("Hotel", 160, 600, 200).row(620, "City", "Town", left=160)
    document = read("a.pdf", pdf(first.row(640, "A", "600", "400"), second.row(90, "B", "500", "300")))
    assert document.blocks[-1] == Table(("Grade", "Hotel / City", "Hotel / Town"), (("B", "500", "300"),), 2)


def test_a_numbered_line_in_plain_type_heads_its_clauses(read):
    page = PdfPage().text("4.3 Leave", 90, bold=True).lines(110, "4.3.3 Sick leave", "1. Tell us.", "2. Bring a note.")
    page.lines(152, "4.3.4 Annual leave", "1. You have five days.", "4.3.5 Unpaid leave needs consent.", "1. Ask.")
    assert read("a.pdf", pdf(page)).blocks == [
        Heading(2, "4.3 Leave", 1),
        Heading(3, "4.3.3 Sick leave", 1),
        Text("1. Tell us.\n2. Bring a note.", 1),
        Heading(3, "4.3.4 Annual leave", 1),
        Text("1. You have five days.", 1),
        Text("4.3.5 Unpaid leave needs consent.", 1),
        Text("1. Ask.", 1),
    ]


def test_short_clauses_with_nothing_under_them_are_not_headings(read):
    page = PdfPage().lines(100, "Bring these:", "2.1 Passport", "2.2 Diploma", "2.3 Photograph", "Then sign.")
    assert not [block for block in read("a.pdf", pdf(page)).blocks if isinstance(block, Heading)]


def test_slack_shows_each_clause_under_its_printed_number():
    lines = markdown_lines("5. Tell us.\n6. Bring a note.\n1. You have five days.\n3. They lapse.", [])
    assert [line.number for line in lines] == [5, 6, 1, 3]


@pytest.mark.parametrize("order", [(2, 0, 1, 3, 4), (0, 1, 3, 4, 2)])
def test_a_text_box_is_read_where_it_stands_whenever_it_was_drawn(read, order):
    lines = ["Leave.", "Ten days.", "Not in December.", "Travel.", "By train."]
    page = PdfPage()
    for at in order:
        page.text(lines[at], 100 + 40 * at, left=70 if at == 2 else 60)
    assert " ".join(texts(read("a.pdf", pdf(page)))) == " ".join(lines)


def table_with_two_gaps():
    page = PdfPage().text("City", 100, 60).text("Cap", 100, 180).text("Season", 100, 300)
    page.text("Rome", 130, 60).text("Summer", 130, 300).text("Oslo", 160, 60).text("500", 160, 180)
    return page.text("Bern", 190, 60).text("400", 190, 180).text("Spring", 190, 300).text("Tax is included.", 260)


def test_a_cell_that_was_drawn_last_is_read_in_its_row(read):
    document = read("a.pdf", pdf(table_with_two_gaps().text("300", 130, 180).text("Winter", 160, 300)))
    assert rows(document)[1:] == [("Rome", "300", "Summer"), ("Oslo", "500", "Winter"), ("Bern", "400", "Spring")]
    assert (document.blocks[-1].text, document.warnings) == ("Tax is included.", [])


def test_a_wrapped_cell_that_was_drawn_last_is_kept_whole_and_is_a_doubt(read):
    page = table_with_two_gaps()
    for line in range(10):
        page.text("Keep the receipt.", 280 + 20 * line)
    document = read("a.pdf", pdf(page.text("Shut in", 160, 300).text("winter", 173, 300).text("300", 130, 180)))
    assert "Shut in winter" in " ".join(block.text for block in document.blocks if isinstance(block, Text))
    assert WarningCode.DOUBTFUL in codes(document)


def test_a_late_cell_that_fits_no_gap_is_a_doubt(read):
    page = table_with_two_gaps()
    for line in range(10):
        page.text("Keep the receipt.", 280 + 20 * line)
    document = read("a.pdf", pdf(page.text("300", 130, 278)))
    assert ("Rome", "", "Summer") in rows(document)
    assert codes(document) == [WarningCode.DOUBTFUL]


def test_rows_that_make_no_table_are_a_doubt(read):
    page = PdfPage()
    for top, cells in ((100, {60: "Junior", 200: "1800", 300: "400"}), (114, {60: "Senior", 300: "650"})):
        for left, words in cells.items():
            page.text(words, top, left)
    assert codes(read("a.pdf", pdf(page))) == [WarningCode.DOUBTFUL]


@pytest.mark.parametrize(
    ("figure", "expected"),
    [
        ("$50", ["The limit is $50 (Keep the receipts.) a day.", "Trains are booked by the office."]),
        ("12 m", ["The limit is 12 m² a day.", "Trains are booked by the office.", "2 Keep the receipts."]),
    ],
)
def test_a_footnote_is_quoted_with_what_it_qualifies(read, figure, expected):
    marked = f"(The limit is {figure}) Tj /R 7 Tf 4 Ts (2) Tj /R 11 Tf 0 Ts ( a day.) Tj"
    page = PdfPage().draw(f"BT /R 11 Tf 60 700 Td {marked} ET").text("Trains are booked by the office.", 200)
    assert texts(read("a.pdf", pdf(page.text("2 Keep the receipts.", 690, size=9)))) == expected
