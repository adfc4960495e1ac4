import io

import docx

from agent.requests.models import Request
from tests.forms import Page


def fill_in(person, name, values, **options):
    """From the Home tab. Returns the modal that is then open, if any."""
    person.press(person.open_home().button(name))
    return person.submit(values, **options)


def leave(first="2026-03-20", last=None, kind="Annual leave", **more):
    return {"Type of leave": kind, "First day": first, "Last day": last or first, **more}


def ask_for_leave(person, *days, **more):
    assert fill_in(person, "Leave", leave(*days, **more)) is None
    return latest()


def ask_for_certificate(person, **more):
    assert fill_in(person, "Employment certificate", {"Purpose": "visa", "Language": "en", **more}) is None
    return latest()


def latest():
    return Request.unscoped.select_related("case").first()


def case_page(staff, request):
    return Page(staff.client, f"/admin/desk/case/{request.case_id}/change/")


def last_words(person):
    return person.received[-1].text


def word_file(*paragraphs):
    """A paragraph given as a list is split into runs, as Word splits what was typed in several goes."""
    document = docx.Document()
    for each in paragraphs:
        paragraph = document.add_paragraph()
        for run in [each] if isinstance(each, str) else each:
            paragraph.add_run(run)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def text_of(data):
    return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(data)).paragraphs)
