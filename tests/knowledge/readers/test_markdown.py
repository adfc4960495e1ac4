import pytest

from agent.knowledge.readers import AttachmentRef, Heading, PictureRef, Table, Text, WarningCode
from tests.samples import PdfPage, pdf, png


def test_front_matter_gives_the_title_and_metadata(read):
    document = read("a.md", "---\ntitle: Leave\nregion: no\ngroups: [managers, hr]\nstarts: 2026-01-01\n---\nTen days.")
    assert document.title == "Leave"
    assert document.metadata == {"title": "Leave", "region": "no", "groups": "managers, hr", "starts": "2026-01-01"}
    assert document.blocks == [Text("Ten days.")]


@pytest.mark.parametrize("opening", ["---\ntitle: R&amp;D <em>travel</em>\n---", "# [R&D](https://rd.test) *travel*"])
def test_a_title_is_plain_text(read, opening):
    assert read("a.md", f"{opening}\nBook early.").title == "R&D travel"


def test_a_slip_in_the_front_matter_does_not_widen_the_audience(read):
    document = read("a.md", "---\n\ntitle: Pay: bands\ngroups:\n  - managers\n  - hr\nregion: us\n---\nSecret.")
    assert document.metadata == {"title": "Pay: bands", "groups": "managers, hr", "region": "us"}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("You get **ten**\ndays.", "You get **ten** days."),
        ("员工每年享有\n十天年假。", "员工每年享有十天年假。"),
        ("材料：\n（一）身份证\n（二）合同", "材料：\n（一）身份证\n（二）合同"),
        ("One  \nTwo<br>Three", "One\nTwo\nThree"),
        (
            "See [leave](../leave.md#top) or [IRS](https://irs.test/a_(b)).",
            "See leave or [IRS](https://irs.test/a_(b)).",
        ),
        ("See [the site][s].\n\n[s]: https://hr.test", "See [the site](https://hr.test)."),
        ('See [leave]({% page "/leave/" %}).', "See leave."),
        ("See [leave]({{ site.baseurl }}/leave).", "See leave."),
        ('Ask in {% slack_channel "people" %}.', "Ask in #people."),
        ('{% alert "Deadline" %}\n    Apply by May.\n{% endalert %}', "Deadline Apply by May."),
        ("{{< note >}}Apply by May.{{< /note >}}", "Apply by May."),
        ("Ten{% comment %} or nine{% endcomment %}<!-- x\n\ny --> days{# z #}", "Ten days"),
        ("You get {{ site.days }} days.", "You get […] days."),
        ("Ten days. {% include 'open", "Ten days."),
        (
            '<b>R&amp;D</b>: <a href="https://hr.test">apply</a> as <your name>',
            "R&D: [apply](https://hr.test) as <your name>",
        ),
        ("Type `<br>` or `[a](b)`.", "Type `<br>` or `[a](b)`."),
        ("Now <del>5</del> 10", "Now 10"),
        ("[^1]: Unpaid", "[^1]: Unpaid"),
        ("3. Open\n   it\n   * Save\n4. Close", "3. Open it\n  - Save\n4. Close"),
    ],
)
def test_the_words_are_kept_and_the_machinery_is_not(read, source, text):
    assert read("a.md", source).blocks == [Text(text)]


def test_each_picture_follows_its_step_and_is_found_up_the_folders(read, write):
    write("img/one.png", png("red"))
    write("guides/步骤 二.png", png("blue"))
    page = '1. Open\n   {% image "img/one.png" "wide" "the menu" %}\n2. Save ![button](步骤%20二.png)\n3. Done'
    document = read("guides/leave.md", page)
    assert document.blocks == [
        Text("1. Open"),
        PictureRef("one", "the menu"),
        Text("2. Save"),
        PictureRef("步骤-二", "button"),
        Text("3. Done"),
    ]
    assert document.pictures["one"].data == png("red")


def test_a_picture_outside_the_imported_folder_is_never_read(read, write, tmp_path):
    (tmp_path / "secret.png").write_bytes(png())
    (write("a.md", "").parent / "link.png").symlink_to(tmp_path / "secret.png")
    document = read("a.md", f"Text ![](../secret.png) ![](secret.png) ![](link.png) ![]({tmp_path}/secret.png)")
    assert document.pictures == {}
    assert [warning.code for warning in document.warnings] == [WarningCode.MISSING_PICTURE] * 4


def test_remote_and_damaged_pictures_are_warnings(read, write):
    write("half.png", png()[:60])
    document = read("a.md", 'Text <img src="https://cdn.test/a.png?signature=abc"> ![](half.png)')
    assert [warning.code for warning in document.warnings] == ["remote_picture", "unreadable_picture"]
    assert "signature" not in document.warnings[0].message


def test_a_linked_form_becomes_an_attachment(read, write):
    write("forms/claim.pdf", pdf(PdfPage()))
    document = read("a.md", "Fill in [the form](forms/claim.pdf) or [this](gone.docx).")
    assert document.blocks == [Text("Fill in the form or this."), AttachmentRef("claim", "the form")]
    assert document.attachments["claim"].media_type == "application/pdf"
    assert [warning.code for warning in document.warnings] == [WarningCode.MISSING_ATTACHMENT]


@pytest.mark.parametrize(
    "source",
    [
        "| Grade | Days |\n|---|--:|\n| A | 10 |",
        "<table>\n<tr><th>Grade<th>Days</tr>\n\n    <tr><td>A</td><td>10</td></tr>\n</table>",
    ],
)
def test_tables_keep_their_header(read, source):
    assert read("a.md", source).blocks == [Table(("Grade", "Days"), (("A", "10"),))]


@pytest.mark.parametrize("name", ["休假.md", "休假.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_encodings_and_windows_line_ends_change_nothing(read, name, encoding):
    document = read(name, "## 年假\r\n\r\n员工每年享有十天年假。\r\n".encode(encoding))
    assert (document.title, document.blocks) == ("休假", [Heading(2, "年假"), Text("员工每年享有十天年假。")])


def test_plain_text_is_unwrapped_and_its_chapters_found(read):
    text = "第一章 总则\n第一条 为了规范员工休假管理，根据国家有关规\n定，制定本办法。\n第二条 本办法适用于全体员工。"
    assert read("a.txt", text).blocks == [
        Heading(2, "第一章 总则"),
        Text("第一条 为了规范员工休假管理，根据国家有关规定，制定本办法。"),
        Text("第二条 本办法适用于全体员工。"),
    ]


def test_a_web_page_gives_its_content_without_its_furniture(read, write):
    write("page_files/menu.png", png())
    document = read(
        "page.html",
        """<!doctype html><title>Site</title><style>p {}</style><nav>Home</nav><h1>Travel</h1>
        <script>track()</script><p hidden>Draft</p><p>Book <b>early</b>,
        please.<ol start=2><li>Open<img src="page_files/menu.png" alt="Menu"><li><p>Save</p></ol>
        <table><tr><th rowspan=2>City<th colspan=2>Limit<tr><th>Hotel<th>Meals
        <tr><td rowspan=2>上海<td>600<td>100<tr><td colspan=2>800</table>""",
    )
    assert document.title == "Travel"
    assert document.blocks[1:] == [
        Text("Book early, please."),
        Text("2. Open"),
        PictureRef("menu", "Menu"),
        Text("3. Save"),
        Table(("City", "Limit / Hotel", "Limit / Meals"), (("上海", "600", "100"), ("上海", "800", "800"))),
    ]
