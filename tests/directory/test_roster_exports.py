"""Rosters in the shapes that HR systems export, and the mapping of what is not recognised."""

from datetime import date

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from openpyxl.styles import Font

from hrassistant.directory.models import Employee, LeaveBalance, Region, Role, RosterMapping
from hrassistant.directory.regions import save_region
from hrassistant.directory.scope import tenant_scope
from tests.forms import Page
from tests.samples import saved

WORKDAY = """Worker Roster
Include terminated workers,Yes

Employee ID,Worker,Email - Primary Work,Location,Active Status,Hire Date,Termination Date,Manager
1,Ann Lee,ann@acme.test,us,Yes,03/25/2020,02/01/2019,Bo Wu (2)
2,Bo Wu (Terminated),bo@acme.test,us,,01/02/2015,,
"""
BAMBOO = """Employee #,First Name,Last Name,Status,Employment Status,Location,Work Email,Termination Date,Reporting to
1,Ann,Lee,Active,Part-Time,us,ann@acme.test,0000-00-00,"Wu, Bo"
2,Bo,Wu,Active,Full-Time,us,bo@acme.test,2021-01-31,Someone Unlisted
"""
FEISHU = """人员信息,,,,,
姓名,工号,工作邮箱,工作城市,人员状态,直属上级
Ann Lee,1,ann@acme.test,us,在职,Bo Wu
Bo Wu,2,bo@acme.test,us,已离职,
Cy,3,,,已离职,
"""
PLAIN = "email,name,region,{}\nann@acme.test,Ann,us,{}\nbo@acme.test,Bo,us,{}\n"


def active():
    return dict(Employee.unscoped.values_list("name", "is_active"))


@pytest.mark.parametrize("export", [WORKDAY, BAMBOO, FEISHU])
def test_an_export_gives_its_people_and_its_leavers(run, export):
    run(export, "--tenant", "acme")
    assert active() == {"Ann Lee": True, "Bo Wu": False}
    assert Employee.unscoped.get(employee_number="1").manager.name == "Bo Wu"


def test_a_sheet_of_leavers_deactivates_even_someone_whose_address_is_gone(run, make_employee):
    make_employee("Bo", "us", employee_number="2")
    book = openpyxl.Workbook()
    for title, row in {"在职员工": ["Ann", "1", None, "ann@acme.test", "us"], "离职员工": ["Bo", "2"]}.items():
        sheet = book.create_sheet(title)
        sheet.append(["姓名", "工号", "企业邮箱", "邮箱", "办公地点"]), sheet.append(row)
    run(saved(book), "--tenant", "acme")
    assert active() == {"Ann": True, "Bo": False}


@pytest.mark.parametrize(
    "cells",
    [
        ("Status", "Active", "Garden leave"),
        ("Active Status", "Yes", ""),
        ("HR lifecycle", "A", "T"),
        ("Still with us?", "Y", "N"),
        ("Left on", "", "2021-01-31"),
        ("人事状况", "正常", "主动离职"),
        ("Remarks", "", "Resigned in May"),
        ("", "", "terminated"),
        ("Employment Status,WorkerStage", "Full-Time,A", "Full-Time,T"),
        ("Status,Left on", "Active,", "Active,2021-01-31"),
        ("Status,Employment Status", "Active,Full-Time", "Active,Furloughed"),
    ],
)
def test_a_status_that_is_not_understood_adds_nobody(run, cells):
    with pytest.raises(CommandError, match=r"may say who has left|does not say whether"):
        run(PLAIN.format(*cells), "--tenant", "acme")
    assert active() == {}


@pytest.mark.parametrize(
    "cells", [("Marital status", "Single", "Separated"), ("State", "NY", "CA"), ("Remote", "yes", "no")]
)
def test_other_columns_stop_nothing(run, cells):
    run(PLAIN.format(*cells), "--tenant", "acme")
    assert active() == {"Ann": True, "Bo": True}


def test_a_struck_row_is_not_taken_for_active(run):
    book = openpyxl.Workbook()
    book.active.append(["email", "name", "region"]), book.active.append(["bo@acme.test", "Bo", "us"])
    book.active["B2"].font = Font(strike=True)
    with pytest.raises(CommandError, match=r"Row 2: .*struck through"):
        run(saved(book), "--tenant", "acme")


ODD = "Who,Contact,Site,Phase,Since,PTO balance\nAnn,ann@acme.test,Shanghai,A,04/03/2020,7.5\n"
ODD += "Bo,bo@acme.test,<b>NYC,T,,\n"
COLUMNS = {
    "who": "name",
    "contact": "email",
    "site": "region",
    "phase": "active",
    "since": "hire_date",
    "ptobalance": "balance",
}


def preview(client, content):
    page = Page(client, "/admin/directory/employee/import/")
    url, data = page.filled("Preview the changes")
    return Page(client, url, client.post(url, data | {"file": SimpleUploadedFile("a.csv", content.encode())}))


def test_columns_and_values_are_mapped_in_the_preview_and_the_command_follows(staff_client, run, tenant, other_tenant):
    page = preview(staff_client(Role.PEOPLE_TEAM), ODD)
    assert "No header row" in page.text
    page = page.press("Update the preview", {f"column-{key}": column for key, column in COLUMNS.items()})
    assert "could be 2020-03-04 or 2020-04-03" in page.text
    page = page.press("Update the preview", {"status-a": "yes", "status-t": "no", "dates-order": "dmy"})
    page = page.press("Update the preview", {"location-acme-shanghai": "cn/beijing", "location-acme-<b/nyc": "us"})
    page = page.press("Apply these changes", {"location-acme-shanghai": "cn/shanghai"})
    assert "nothing was imported yet" in page.text and not RosterMapping.unscoped.exists()
    assert "2 added" in page.press("Apply these changes").text
    ann = Employee.unscoped.get(name="Ann")
    assert (ann.region.path, ann.hire_date, active()) == ("cn/shanghai", date(2020, 3, 4), {"Ann": True, "Bo": False})
    assert LeaveBalance.unscoped.values_list("kind", "days").get() == ("PTO", 7.5)

    with tenant_scope(tenant.pk):
        shanghai = Region.objects.get(path="cn/shanghai")
        shanghai.path = "cn/sh"
        save_region(shanghai)
    assert "Add Cy: cy@acme.test, acme: cn/sh, inactive" in run(
        f"{ODD}Cy,cy@acme.test,SHANGHAI,T,,\n", "--tenant", "acme"
    )
    with pytest.raises(CommandError, match="No header row"):
        run(ODD, "--tenant", other_tenant.slug)


def test_a_doubtful_column_can_be_dismissed_for_good(staff_client, run):
    content = PLAIN.format("Badge status", "Issued", "Lost")
    page = preview(staff_client(Role.PEOPLE_TEAM), content).press(
        "Update the preview", {"column-badgestatus": "unused"}
    )
    page.press("Apply these changes")
    assert "2 unchanged" in run(content, "--tenant", "acme")


def test_a_file_is_mapped_and_applied_on_a_phone(live_server, page, staff_client, tenant):
    session = staff_client(Role.PEOPLE_TEAM).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{live_server.url}/admin/directory/employee/import/")
    content = "Name,Email,Location\nJosé,jose@acme.test,Shanghai\n".encode("cp1252")
    page.set_input_files("[name=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_label("Encoding").select_option("Windows-1252")
    page.get_by_role("button", name="Preview the changes").click()
    page.locator("[name=location-acme-shanghai]").select_option("cn/shanghai")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Update the preview").click()
    page.get_by_role("button", name="Apply these changes").click()
    page.get_by_text("1 added").wait_for()
    assert Employee.unscoped.values_list("name", "region__path").get() == ("José", "cn/shanghai")
