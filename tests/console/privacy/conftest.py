import pytest

from hrassistant.directory.models import Role


@pytest.fixture
def grace(staff):
    return staff("Grace", Role.PEOPLE_TEAM)


@pytest.fixture
def ivan(staff):
    return staff("Ivan", Role.INVESTIGATOR)


@pytest.fixture
def keywords_only(request):
    """The models go down once the policy, if there is one, has been published."""
    if "leave" in request.fixturenames:
        request.getfixturevalue("leave")
    request.getfixturevalue("models_down")
