import pytest

from agent.knowledge.models import Document, PassageAsset
from agent.knowledge.sources.models import Run
from artifacts.receiving import read_verified
from tests.artifacts.samples import png
from tests.knowledge.sources.conftest import add, sync
from tests.samples import PdfPage, pdf
from tests.standins.confluence import EMAIL, TOKEN, Confluence

PICTURE = '<ac:image ac:alt="Portal"><ri:attachment ri:filename="门户 (1).png" /></ac:image>'
FORM = (
    '<ac:structured-macro ac:name="view-file"><ac:parameter ac:name="name"><ri:attachment ri:filename="rates.pdf"/>'
    "</ac:parameter></ac:structured-macro>"
)


@pytest.fixture
def space(settings):
    settings.CONFLUENCE_EMAIL, settings.CONFLUENCE_TOKEN = EMAIL, TOKEN
    with Confluence() as confluence:
        add(f"{confluence.address}/overview", "--publish")
        yield confluence


@pytest.fixture
def pages(space):
    made = [space.add(title, f"<p>About {title}.</p>") for title in ("Leave", "Pay", "Travel")]
    sync()
    return made


def macro(name, body="", **parameters):
    given = "".join(f'<ac:parameter ac:name="{key}">{value}</ac:parameter>' for key, value in parameters.items())
    body = f"<ac:rich-text-body>{body}</ac:rich-text-body>" if body else ""
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


def test_an_edit_a_rename_a_deletion_and_an_outage(space, pages, served):
    leave, pay, travel = pages
    before = Document.objects.get(source="Pay.html")
    leave.body, travel.status = "<p>Twenty days.</p>", "archived"
    pay.title, pay.body = "工资 / Salary", "<p>On the 25th.</p>"
    sync()
    expected = {"Leave.html": "Twenty days.", "工资 Salary.html": "On the 25th."}
    assert served() == expected
    renamed = Document.objects.get(source="工资 Salary.html")
    assert (renamed, renamed.title, renamed.versions.count()) == (before, "工资 / Salary", 2)

    space.fail(".", 503)
    assert "status 503" in sync(fails=True)
    assert served() == expected
    space.mend()
    travel.status = "current"
    assert "1 restored, 2 unchanged" in sync()


def test_pages_that_swap_titles_keep_their_histories(space, pages):
    leave, pay, _ = pages
    before = Document.objects.get(source="Leave.html")
    leave.title, pay.title = pay.title, leave.title
    sync()
    before.refresh_from_db()
    assert (before.title, before.live_version.passages.get().text) == ("Pay", "About Leave.")
    assert (before.origin.name, Document.objects.count()) == ("Confluence: Pay", 3)


@pytest.mark.parametrize(
    ("pattern", "status", "body", "complaint"),
    [
        ("cursor", 500, None, "status 500"),
        ("cursor", 429, None, "limiting our requests"),
        ("cursor", 200, b"<html>Sign in</html>", "is not Confluence's"),
        ("/pages", 200, {"results": []}, "suddenly lists no documents"),
        ("1001/restriction", 403, None, "could not be checked"),
        ("restriction", 200, {"operation": "read"}, "could not be checked"),
        (".", 401, None, "refused the email and API token"),
    ],
)
def test_a_listing_that_is_not_whole_withdraws_nothing(space, pages, served, pattern, status, body, complaint):
    space.add("New", "<p>New.</p>", parent=pages[0])
    pages[1].status = "trashed"
    space.fail(pattern, status, body=body)
    assert complaint in sync(fails=True)
    assert set(served()) == {"Leave.html", "Pay.html", "Travel.html"}


def test_a_passing_rate_limit_is_waited_out(space, pages):
    space.fail("cursor", 429, times=2)
    assert "3 unchanged" in sync()


def test_a_next_page_on_another_host_is_not_followed(space, pages):
    space.next_origin = space.media.url
    assert "cannot be followed" in sync(fails=True)
    assert not space.media_headers


def test_restrictions_are_inherited_through_pages_and_folders(space, served):
    secret = "<p>Secret.</p>"
    closed = space.add("Closed", secret, restricted_to="group")
    space.add("Grandchild", secret, space.add("Child", secret, closed))
    space.add("Through a folder", secret, space.add("Folder", parent=closed, type="folder"))
    space.add("In a closed folder", secret, space.add("Closed folder", type="folder", restricted_to="user"))
    space.add("Under a hidden page", secret, space.add("Hidden", is_hidden=True))
    borrowed = '<ri:attachment ri:filename="pay.png"><ri:page ri:content-title="Closed"/></ri:attachment>'
    closed.attach("pay.png", png("red"))
    space.add("Open", f"<p>Open.</p><ac:image>{borrowed}</ac:image>", space.add("Open folder", type="folder"))
    sync()
    assert (served(), Document.objects.count(), PassageAsset.objects.count()) == ({"Open.html": "Open."}, 1, 0)
    assert [line.outcome for line in Run.objects.get().shown_lines].count("restricted") == 6


def test_a_page_that_becomes_restricted_is_withdrawn_with_its_files(space, pages, served):
    rates = PdfPage()
    rates.text("The hotel limit is 600 a night.", 100)
    space.add("Hotels", FORM, pages[2]).attach("rates.pdf", pdf(rates))
    sync()
    assert "600" in served()["Hotels/rates.pdf"]
    pages[2].restricted_to = "group"
    space.fail("1001/restriction", 500)
    assert "Hotels.html: withdrawn, The page is restricted now" in sync(fails=True)
    assert set(served()) == {"Leave.html", "Pay.html"}
    pages[2].restricted_to = ""
    space.mend()
    assert "3 restored" in sync()


def test_pictures_are_followed_and_the_media_host_gets_no_credentials(space):
    page = space.add("Guide", f"<p>Open the portal.</p>{PICTURE}")
    page.attach("a.png", png("green")).attach("b.png", png("green"))
    for colour in ("red", "blue"):
        page.attach("门户 (1).png", png(colour))
        sync()
        asset = PassageAsset.objects.get(passage__version=Document.objects.get().live_version)
        assert (asset.caption, read_verified(asset.revision.ref).data) == ("Portal", png(colour))
    assert "1 unchanged" in sync()
    assert len(space.media_headers) == 2
    assert not any(names & {"authorization", "cookie"} for names in space.media_headers)


def test_a_page_reads_as_it_is_shown(space):
    tasks = "".join(
        f"<ac:task><ac:task-id>7</ac:task-id><ac:task-status>{status}</ac:task-status>"
        f"<ac:task-body>{words}</ac:task-body></ac:task>"
        for status, words in [("complete", "Sign"), ("incomplete", "Send")]
    )
    panel = "<ac:adf-content><p>Keep receipts.</p></ac:adf-content>"
    body = [
        macro("toc", maxLevel="3"),
        macro("warning", "<p>Apply&nbsp;early.</p>", title="Deadline", icon="true"),
        macro("excerpt", "<p>Internal ceiling 900.</p>", hidden="true"),
        macro("jira", key="HR-1"),
        f'<p>It is {macro("status", title="FINAL", colour="Green")} from <time datetime="2027-01-31" />, for 1'
        '<ac:inline-comment-marker ac:ref="x">5</ac:inline-comment-marker> days.'
        "<ac:placeholder>Type</ac:placeholder></p>",
        '<p>Ask <ac:link><ri:user ri:account-id="557058:mei" /></ac:link>, '
        'see <ac:link><ri:page ri:content-title="Pay"/>'
        '</ac:link> and <ac:link><ri:page ri:content-title="X"/><ac:plain-text-link-body><![CDATA[R&D > rules]]>'
        "</ac:plain-text-link-body></ac:link>.</p>",
        f"<ac:task-list>{tasks}</ac:task-list>",
        "<table><tr><th>Who</th><th>Gym</th></tr>"
        '<tr><td>Interns</td><td><ac:emoticon ac:name="cross"/></td></tr></table>',
        f'<ac:adf-extension><ac:adf-node type="panel">{panel}</ac:adf-node><ac:adf-fallback><p>Keep receipts.</p>'
        "</ac:adf-fallback></ac:adf-extension>",
    ]
    space.add("Rules", "".join(body))
    space.add("Contents", macro("children"))
    output = sync()
    assert Document.objects.get().live_version.markdown.strip().split("\n\n") == [
        "# Rules",
        "Deadline",
        "Apply early.",
        "It is FINAL from 2027-01-31, for 15 days.",
        "Ask @Mei Lin, see Pay and R&D > rules.",
        "- ☑ Sign\n- ☐ Send",
        "| Who | Gym |\n| --- | --- |\n| Interns | ✗ |",
        "Keep receipts.",
    ]
    assert "was left out: jira." in output
    assert "Contents.html: skipped" in output


def test_a_citation_names_and_links_the_original(space, mei):
    page = space.add("Annual leave", "<p>Employees get 15 days of paid annual leave each year.</p>")
    sync()
    assert "Confluence: Annual leave" in mei.ask("How many days of annual leave do I get?").text
    assert mei.click("Show source")[0].links == [f"{space.address}/pages/{page.id}"]
