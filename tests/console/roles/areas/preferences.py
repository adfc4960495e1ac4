from hrassistant.directory.preferences.models import SettingsVersion, TenantSettings
from tests.console.roles.expectations import AUDITOR, PEOPLE, READERS, Access

ACCESS = {"preferences.tenantsettings": Access((PEOPLE,), only_view=(AUDITOR,))}
READERS["settings"] = (PEOPLE, AUDITOR)


def plant(world):
    world._make(SettingsVersion, number=1, values={"instructions": world._mark("settings")})
    world._add(TenantSettings.objects.get(pk=world.tenant.pk), number=0)
