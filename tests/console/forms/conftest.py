import pytest
from django.urls import reverse

from hrassistant.directory.models import Role
from hrassistant.directory.scope import tenant_scope
from tests.console.roles.world import World
from tests.forms import Page


@pytest.fixture
def make_admin(staff_client, models_down):
    """`make_admin()("auth_user_change", user)` opens that page as a new superuser who is an investigator too."""

    def make():
        client = staff_client(Role.INVESTIGATOR)
        client.user.is_superuser = True
        client.user.save()

        def visit(name, *rows, query=""):
            return Page(client, reverse(f"admin:{name}", args=[getattr(row, "pk", row) for row in rows]) + query)

        visit.client, visit.user = client, client.user
        return visit

    return make


@pytest.fixture
def visit(make_admin):
    return make_admin()


@pytest.fixture
def world(tenant, visit):
    world = World(tenant, visit.user).plant_everything()
    world.row = lambda label: next(each.row for each in world.samples if each.label == label and each.access.view)
    with tenant_scope(tenant.pk):
        yield world
