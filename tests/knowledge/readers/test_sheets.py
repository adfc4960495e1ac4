import csv
import io
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.drawing.image import Image

from agent.knowledge.readers import Heading, PictureRef, Table, Text
from hrassistant.tabular import cell_text, read_workbook
from tests.samples import png, saved


def workbook(*rows, merge=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merge:
        book.active.merge_cells(area)
    return book


def test_each_grade_keeps_its_own_amount_under_a_merged_city(read):
    rows = [["差旅标准"], [], ["城市", "职级", "每日标准"], [None, None, "住宿", "餐费"], ["上海", "经理", 600, 150]]
    book = workbook(*rows, [], [None, "员工", 400, 100], merge=["A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A7"])
    heading, table = read("a.xlsx", saved(book)).blocks
    assert heading == Heading(1, "差旅标准")
    assert table.header == ("城市", "职级", "每日标准 / 住宿", "每日标准 / 餐费")
    assert table.rows == (("上海", "经理", "600", "150"), ("上海", "员工", "400", "100"))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.07, "0%", "7%"),
        (0.105, "0.0%", "10.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (1234.5, '"¥"#,##0.00', "¥1,234.50"),
        (-1234.5, "[$$-409]#,##0_);(#,##0)", "(1,235)"),
        (300, '0"元/天"', "300元/天"),
        (5, 'General"天"', "5天"),
        (42, "00000", "00042"),
        (13800138000, "0.00E+00", "13800138000"),
        (0.5, "# ?/?", "1/2"),
        (1.3333, "# ??/??", "1 1/3"),
        (2.5, '# ?/4" days"', "2 2/4 days"),
        (2, "# ?/?", "2"),
        (1.5, "?/?", "3/2"),
        (-5, "0;[Red]0", "-5"),
        (-5, '"$"0;-"$"0', "-$5"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$-"),
        (1, '"Yes";;"No"', "Yes"),
        (12500, '#,##0.0,"k"', "12.5k"),
        (125000, '[>=10000]0\\.0,"万";0', "12.5万"),
        (900, '[>=10000]0\\.0,"万";0', "900"),
        (5551234, "000-0000", "555-1234"),
        (0.25, "#.00", "0.25"),
        (2.675, "0.00", "2.68"),
        (15, '0" days, up to 20"', "15 days, up to 20"),
        ("300", '@"元"', "300元"),
        (datetime.fromisoformat("2026-10-01 08:00"), "d mmm yyyy", "2026-10-01"),
        (datetime.fromisoformat("2026-10-01 08:00"), "m/d/yy h:mm AM/PM", "2026-10-01 08:00"),
        (date(2026, 10, 1), "[$-804]aaaa", "星期四"),
        (date(2026, 10, 1), "mmmm", "October"),
        (datetime.fromisoformat("2026-10-01"), 'yyyy"年"m"月"d"日"', "2026-10-01"),
        (date(2020, 10, 1), 'm"月"d"日"', "10-01"),
        (time(9, 30), "h:mm", "09:30"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, number_format, text):
    assert cell_text(value, number_format) == text


def test_questions_become_headings_with_their_answers(read):
    document = read(
        "faq.csv", "序号;问题;答案;分类\n1;年假有几天？;十天，按年计算。;休假\n\n2;病假呢？;;休假\n".encode("gb18030")
    )
    assert document.blocks == [Heading(4, "年假有几天？"), Text("十天，按年计算。\n分类: 休假")]
    assert "病假呢？" in document.warnings[0].message


def test_a_gap_is_nothing_but_a_titled_second_table_is_separate(read):
    text = "City,Limit\nParis,100\n\nRome,90\n\nMileage\nVehicle,Rate\nCar,0.5\n"
    assert read("a.csv", text).blocks == [
        Table(("City", "Limit"), (("Paris", "100"), ("Rome", "90"))),
        Heading(3, "Mileage"),
        Table(("Vehicle", "Rate"), (("Car", "0.5"),)),
    ]


def test_a_header_of_two_rows_survives_being_saved_as_csv(read):
    [table] = read("a.csv", "城市,每日标准,\n,住宿,餐费\n上海,600,150\n").blocks
    assert table == Table(("城市", "每日标准 / 住宿", "每日标准 / 餐费"), (("上海", "600", "150"),))


def test_stray_control_characters_go_and_emoji_stay_whole(read):
    [table] = read("a.csv", "Team,Sign\n\x1b[32mLa\0b\x1b[0m,👩\u200d🔬\n").blocks
    assert table.rows == (("Lab", "👩\u200d🔬"),)


def test_hidden_sheets_and_missing_results_are_reported(read):
    book = workbook(["Step", "Do"], [1, "Open"], [2, "=1+1"])
    book.active.add_image(Image(io.BytesIO(png())), "C2")
    book.active["XFD1000000"].number_format = "0%"
    hidden = book.create_sheet("Salaries")
    hidden.append(["Mei", 90_000])
    hidden.sheet_state = "hidden"
    document = read("a.xlsx", saved(book))
    header = ("Step", "Do")
    assert document.blocks == [Table(header, (("1", "Open"),)), PictureRef("picture"), Table(header, (("2", ""),))]
    formulas, sheet = map(str, document.warnings)
    assert "formulas" in formulas and "Salaries" in sheet


cells = st.text('a年1 ,;"\n，', max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.lists(cells, min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t|"))
def test_any_csv_is_read_as_it_was_written(body, separator):
    rows, text = [["one", "two", "three"], *body], io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    assert list(read_workbook(text.getvalue().encode()).sheets[0].rows.values()) == rows
