"""Puts a file of questions through the real pipeline, or loads the replies of an earlier run."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from agent.evaluation.records import WAITING, Question, Reply, UnusableFile, read_records
from agent.evaluation.replay import Replay
from agent.evaluation.scoring import Trial
from agent.inference.local import check_models
from agent.support.dry_run import ask
from hrassistant.directory.lookup import find_region
from hrassistant.directory.models import Region, Tenant


def regions_of(questions: Sequence[Question], tenant: Tenant, default: str) -> list[Region]:
    """Each question's region. Raises NotInDirectory, so that a slip on the last line is seen before the first runs."""
    paths = [default if question.region is None else question.region for question in questions]
    regions = {path: find_region(tenant, path) for path in dict.fromkeys(paths)}
    return [regions[path] for path in paths]


def run_questions(
    questions: Sequence[Question], regions: Sequence[Region], out: TextIO | None, replay: Replay | None = None
) -> Iterator[Trial]:
    """Each reply is written as it comes, so that an interrupted run keeps what it has."""
    for question, region in zip(questions, regions, strict=True):
        reply = {**_ask(question, region, replay), "id": question.id}
        # Without its models a search still answers, and the figures would pass for the real thing.
        check_models()
        if out:
            print(json.dumps(reply, ensure_ascii=False), file=out, flush=True)
        yield Trial(question, Reply.model_validate(reply))


def _ask(question: Question, region: Region, replay: Replay | None) -> dict[str, Any]:
    if replay:
        replay.begin(question.id)
    reply = ask(question.question, region.tenant, region, earlier=question.earlier)
    if replay and replay.is_waiting:
        # The pipeline fell back to a quotation, which must not pass for the model's answer.
        return {"outcome": WAITING, "text": "", "cited": [], "retrieved": [], "assets": [], "seconds": 0.0}
    return reply


def load_run(path: Path, questions: Sequence[Question]) -> list[Trial]:
    replies = {reply.id: reply for reply in read_records(path, Reply)}
    if missing := [question.id for question in questions if question.id not in replies]:
        raise UnusableFile(f"{path} has no reply to {len(missing)} of these questions, such as '{missing[0]}'.")
    return [Trial(question, replies[question.id]) for question in questions]
