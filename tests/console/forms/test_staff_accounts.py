from django.contrib.auth.models import User

from hrassistant.directory.models import AuditEntry, Role, StaffRole

PASSWORD = dict.fromkeys(["password1", "password2"], "a long enough phrase")


def test_an_account_is_saved_and_deactivated_without_gaining_a_role(visit, staff_client):
    ann = staff_client(Role.CURATOR).user
    assert "changed successfully" in visit("auth_user_change", ann).press("Save", is_active=None).text
    assert list(StaffRole.objects.filter(user=ann).values_list("role", "user__is_active")) == [("curator", False)]


def test_a_tenant_alone_grants_nothing(visit, staff_client, tenant, other_tenant):
    ann = staff_client().user
    assert "is required" in visit("auth_user_change", ann).press("Save", {"staff_roles-0-tenant": tenant.pk}).text
    assert not ann.staff_roles.exists()


def test_an_account_is_added_with_its_names_and_a_role(visit, tenant):
    grant = {"staff_roles-0-tenant": tenant.pk, "staff_roles-0-role": "investigator"} | PASSWORD
    named = visit("auth_user_add").press("Save", grant, username="ann", first_name="Ann", last_name="Li")
    assert User.objects.get(username="ann", is_staff=True).get_full_name() == "Ann Li"
    assert AuditEntry.unscoped.get(action="role.granted").details == {"role": "investigator", "user": "ann"}
    assert "has no name" not in named.text
    assert "has no name" in visit("auth_user_add").press("Save", grant, username="bo").text


def test_no_form_makes_a_required_choice_for_its_user(visit):
    assert visit("triage_triageexample_add").filled("Save")[1]["kind"] == [""]
    assert visit("cutover_stagerule_add").filled("Save")[1]["stage"] == [""]
