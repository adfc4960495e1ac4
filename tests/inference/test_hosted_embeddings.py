import pytest

from agent.inference.embeddings import embed
from agent.inference.errors import InferenceError, InferenceFailure


@pytest.fixture(autouse=True)
def service(hosted_embeddings, monkeypatch):
    monkeypatch.setenv("HRASSISTANT_EMBEDDING_MODEL", "letters")
    return hosted_embeddings


def test_texts_go_out_in_small_batches_and_come_back_in_order(service):
    vectors = embed([letter * 9 for letter in "abcdefghijkl"])
    assert vectors.argmax(axis=1).tolist() == list(range(1, 13))
    assert vectors[0] @ vectors[0] == pytest.approx(1)
    assert {(request["model"], request["encoding_format"]) for request in service.requests} == {("letters", "float")}


def test_a_refusal_names_the_model_and_the_status(service):
    service.status = 401
    with pytest.raises(InferenceError, match="letters with status 401"):
        embed(["a"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[1:],
        lambda data: None,
        lambda data: [{**item, "embedding": [0.0, 0.0]} for item in data],
        lambda data: [{**item, "embedding": [1.0] * (1 + item["index"])} for item in data],
    ],
    ids=["one missing", "no data", "zeros", "uneven"],
)
def test_an_unusable_answer_is_an_error(service, spoil):
    service.spoil = spoil
    with pytest.raises(InferenceError) as raised:
        embed(["a", "b"])
    assert raised.value.code is InferenceFailure.BAD_RESPONSE


@pytest.mark.parametrize("now_in_use", ["", "none"])
def test_nothing_goes_to_a_hosted_model_once_it_is_switched_off(service, monkeypatch, now_in_use):
    monkeypatch.setenv("HRASSISTANT_EMBEDDING_MODEL", now_in_use)
    with pytest.raises(InferenceError) as raised:
        embed(["My question"], model="letters")
    assert (raised.value.code, service.requests) == (InferenceFailure.NOT_READY, [])
