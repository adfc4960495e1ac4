from datetime import date, timedelta

import pytest

from agent.desk.models import CompanyHoliday
from agent.desk.workdays import Calendar
from hrassistant.directory.models import Region, Role
from hrassistant.directory.scope import tenant_scope
from tests.desk.conftest import shanghai
from tests.forms import Page

ADD = "/admin/desk/companyholiday/add/"


def calendar(tenant, path):
    with tenant_scope(tenant.pk):
        return Calendar.of(Region.objects.get(path=path))


def test_a_deadline_skips_a_holiday_that_staff_added_for_that_region(tenant, staff_client):
    region = Region.unscoped.get(tenant=tenant, path="cn/shanghai")
    typed = {"name": "Offsite", "region": region.pk, "first_day": "2026-03-11", "last_day": "2026-03-12"}
    Page(staff_client(Role.PEOPLE_TEAM), ADD).press("Save", typed)
    start, work = shanghai(3, 10, 17), timedelta(hours=2)
    assert calendar(tenant, "cn/shanghai").add(start, work) == shanghai(3, 13, 10)
    assert calendar(tenant, "cn/beijing").add(start, work) == shanghai(3, 11, 10)


def test_a_region_can_work_on_the_company_s_day_off(tenant, other_tenant):
    day, beijing = date(2026, 3, 11), Region.unscoped.get(tenant=tenant, path="cn/beijing")
    with tenant_scope(tenant.pk):
        CompanyHoliday.objects.create(tenant=tenant, name="Founding day", first_day=day)
        CompanyHoliday.objects.create(tenant=tenant, name="Launch", first_day=day, region=beijing, is_worked=True)
    assert not calendar(tenant, "cn/shanghai").is_working_day(day)
    assert calendar(tenant, "cn/beijing").is_working_day(day)
    assert Calendar.of_tenant(other_tenant).is_working_day(day)


@pytest.mark.parametrize(("last", "error"), [("2026-03-10", "before the first"), ("2027-03-12", "Check the year")])
def test_a_mistyped_last_day_is_refused(tenant, staff_client, last, error):
    typed = {"name": "Offsite", "first_day": "2026-03-11", "last_day": last}
    assert error in Page(staff_client(Role.PEOPLE_TEAM), ADD).press("Save", typed).text
    assert not CompanyHoliday.unscoped.exists()
