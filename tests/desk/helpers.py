from django.contrib.messages import get_messages
from django.core.files.uploadedfile import SimpleUploadedFile

from agent.desk.models import Case, CaseMessage
from tests.artifacts.samples import png
from tests.forms import Page

PERSON = "I want to talk to a person"
REPORT = "My manager keeps sexually harassing me"
CRISIS = "I want to kill myself"


def only_case():
    return Case.unscoped.get()


def words_in(case):
    return list(CaseMessage.unscoped.filter(case=case, author="employee").values_list("text", flat=True))


def labels(message):
    return [button.label for button in message.buttons]


def thread_of(person):
    """The timestamp of the first receipt in the person's DM."""
    return next(message.ts for message in person.received if "Check status" in labels(message))


def certificate(name="certificate.png"):
    return SimpleUploadedFile(name, png())


def told(response):
    return " ".join(str(message) for message in get_messages(response.wsgi_request))


def case_page(staff, case):
    return Page(staff.client, f"/admin/desk/case/{case.pk}/change/")


def owner_of(case):
    return Case.unscoped.values_list("owner__first_name", flat=True).get(pk=case.pk)


def enter_absence(staff, person, cover=None, first_day="2026-03-10", last_day="2026-03-13"):
    typed = {"person": person.user.pk, "cover": cover.user.pk if cover else "", "first_day": first_day}
    tenant_id = staff.user.staff_roles.order_by("pk")[0].tenant_id
    return Page(staff.client, "/admin/desk/absence/add/").press("Save", typed, last_day=last_day, tenant=tenant_id)


def add_rule(staff, owner, *shared_with, **typed):
    typed |= {"owner": owner.user.pk, "shared_with": [each.user.pk for each in shared_with]}
    tenant_id = staff.user.staff_roles.order_by("pk")[0].tenant_id
    return Page(staff.client, "/admin/desk/routingrule/add/").press("Save", typed, tenant=tenant_id)
