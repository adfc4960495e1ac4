from datetime import date

import pytest

from hrassistant.directory.models import LeaveBalance
from hrassistant.directory.scope import tenant_scope
from tests.desk.conftest import grace, tuesday_morning  # noqa: F401


@pytest.fixture
def hao(person):
    """Mei's manager."""
    return person("Hao", "cn/shanghai")


@pytest.fixture
def mei(person, hao):
    facts = {"title": "Engineer", "department": "Platform", "employee_number": "E007", "hire_date": date(2021, 4, 6)}
    mei = person("Mei", "cn/shanghai", manager=hao.employee, email="mei@acme.test", **facts)
    with tenant_scope(mei.employee.tenant_id):
        balance = {"kind": "年假", "days": "7.5", "as_of": date(2026, 3, 1)}
        LeaveBalance.objects.create(tenant=mei.employee.tenant, employee=mei.employee, **balance)
    return mei
