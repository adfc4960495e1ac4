import uuid

from agent.desk.models import Case
from agent.requests.models import Letter, LetterTemplate, Request, RequestType
from artifacts.storing import store_revision
from tests.console.roles.expectations import CURATOR, INVESTIGATOR, PEOPLE, Access

ACCESS = {
    "requests.request": Access((PEOPLE, INVESTIGATOR)),
    "requests.requesttype": Access((PEOPLE, CURATOR)),
    "requests.lettertemplate": Access((PEOPLE, CURATOR)),
}


def plant(world):
    world._add(RequestType.objects.first())
    world._add(LetterTemplate.objects.first())
    plant_requests(world)


def plant_requests(world):
    """Each gets a case of its own, with the readers and the words of one that was planted."""
    for sample in [each for each in world.samples if each.label == "desk.case"]:
        like, words = sample.row, sample.row.subject
        copied = {name: getattr(like, name) for name in ("employee", "slack_user_id", "is_confidential", "application")}
        case = world._make(Case, number=like.number + 1_000_000, topic="request", subject=words, **copied)
        Case.objects.filter(pk=case.pk).update(status="resolved")
        case.excluded.set(like.excluded.all())
        answer = {"name": "purpose", "input": "text", "value": words, "labels": ["", ""], "texts": [words, words]}
        details = {"kind": "certificate", "name_en": words, "state": "approved", "goes_to_hr_system": True}
        request = world._make(Request, case=case, key=uuid.uuid4(), filled=[answer], **details)
        file = store_revision(world.tenant.pk, f"{words}/letter", words.encode(), kind="private", filename="letter.txt")
        world._add(request, sample.access, letter_id=world._make(Letter, request=request, revision=file).pk)
