import re

import pytest
from bs4 import BeautifulSoup
from docx import Document as WordFile

from agent.knowledge import originals
from agent.knowledge.models import Version
from hrassistant.directory.models import Role
from hrassistant.runtime.office import office_program
from tests.knowledge.test_admin import files, url
from tests.samples import PdfPage, lettering, opened, pdf, saved


@pytest.fixture
def curator(staff_client, scoped, models):
    return staff_client(Role.CURATOR)


@pytest.fixture
def upload(curator, worker):
    def uploaded(name, data):
        curator.post(url("upload"), {"uploads": files({name: data})})
        worker.run()
        return Version.objects.latest("pk")

    return uploaded


def soup(response):
    assert response.status_code == 200
    return BeautifulSoup(response.content, "html.parser")


def handbook():
    first = PdfPage().lines(100, "5. Tell us.", "6. Bring a note.", "1. Book early.").fill(0, 700, 600, 100)
    last = PdfPage().text("R&D <b> cap:", 100, 38).text("300", 100, 114).text("500 a night.", 100, 132.4)
    return pdf(first, PdfPage(), last.fill(114, 107, 18.4, 0.6))


def test_each_page_stands_beside_its_passages_and_a_warning_leads_to_its_words(curator, upload):
    version = upload("handbook.pdf", handbook())
    page = soup(curator.get(url("version", version.pk)))
    first, blank, last = page.select(".spread")
    pictures = [opened(curator.get(each.select_one(".original img")["src"]).content) for each in (first, last)]
    assert [picture.convert("L").getpixel((10, picture.height - 10)) for picture in pictures] == [0, 255]
    assert [item["value"] for item in first.select(".text li")] == ["5", "6", "1"]
    assert not blank.select(".card")
    assert last.select_one("mark").text == "R&D <b> cap: 500 a night"
    assert not last.select(".text b")
    for address in (url("version", version.pk), url("publish", version.pk)):
        link = soup(curator.get(address)).find("a", string="Show the place")["href"]
        assert "Struck-through" in soup(curator.get(link)).select_one(f".card #{link.partition('#')[2]}").text


def test_a_page_that_could_not_be_read_is_shown_with_its_warning(curator, upload):
    unreadable = PdfPage().picture(lettering(""))
    version = upload("a.pdf", pdf(PdfPage().text("Ten days a year.", 100), unreadable))
    last = soup(curator.get(url("version", version.pk))).select(".spread")[-1]
    assert last.img["src"].endswith("number=2")
    assert "Page 2 could not be read" in last.select_one("#doubt-1").text


def test_pages_are_for_the_tenants_curators_alone(curator, upload, staff_client, other_tenant):
    version = upload("handbook.pdf", handbook())
    outsider, auditor = staff_client(Role.CURATOR, tenant=other_tenant), staff_client(Role.AUDITOR)
    for address in (url("page", version.pk), url("original", version.pk)):
        assert [each.get(address).status_code for each in (curator, outsider, auditor)] == [200, 404, 403]
    assert {curator.get(url("page", version.pk), {"number": bad}).status_code for bad in ("0", "4", "x")} == {404}


def test_a_text_file_is_shown_as_text_and_stays_beside_a_correction(curator, upload, worker):
    version = upload(
        "a.md", "# Leave\n\nTen days.\n\n## Pay\n\n每月发薪。<script>alert(1)</script>\n".encode("gb18030")
    )
    curator.post(url("correct", version.pk), {"title": "Leave", "markdown": version.markdown.replace("Ten", "Nine")})
    worker.run()
    page = soup(curator.get(url("version", Version.objects.get(number=2).pk)))
    assert "version 1" in page.select_one(".original").text
    response = curator.get(page.iframe["src"])
    frame, anchor = soup(response), page.select("a[target=original]")[-1]["href"].partition("#")[2]
    assert frame.find(id=anchor).next_sibling.startswith("每月发薪。<script>")
    assert (frame.script, response["X-Frame-Options"]) == (None, "SAMEORIGIN")


def word_file():
    document = WordFile()
    document.add_paragraph("Annual leave is ten days.")
    document.add_page_break()
    document.add_heading("Pay")
    document.add_paragraph("Pay comes on the last day of the month.")
    return saved(document)


@pytest.mark.skipif(not office_program(), reason="LibreOffice is not installed")
def test_a_word_file_is_laid_out_once(curator, upload, monkeypatch):
    version = upload("a.docx", word_file())
    frame = soup(curator.get(soup(curator.get(url("version", version.pk))).iframe["src"]))
    second = frame.find(id=f"passage-{version.passages.last().pk}").find_next("img")["src"]
    monkeypatch.setattr(originals, "to_pdf", None)
    assert re.search("number=2$", second)
    assert opened(curator.get(second).content).height > 1000


def test_without_libreoffice_the_page_says_what_is_missing(curator, upload, monkeypatch):
    monkeypatch.setattr(originals, "office_program", lambda: None)
    page = soup(curator.get(url("version", upload("a.docx", word_file()).pk)))
    assert page.iframe is None
    assert "LibreOffice" in page.select_one(".staff").text
