from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from django.core.management.base import BaseCommand, CommandError

from agent.evaluation.records import Question, UnusableFile, read_records, read_written_replies
from agent.evaluation.replay import Replay, replaying
from agent.evaluation.report import Limit, comparison, summary
from agent.evaluation.runs import load_run, regions_of, run_questions
from agent.evaluation.scoring import Trial
from agent.inference.errors import InferenceError
from agent.inference.local import model_server
from hrassistant.directory.lookup import NotInDirectory, find_tenant


class Command(BaseCommand):
    help = "Ask each question in a file and report the quality of the replies. Nothing is sent, and no case is opened."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="one JSON object a line; only `question` is required")
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--region", default="", help="for questions that name none")
        parser.add_argument("--encoding", default="", help="of the question file, such as windows-1252")
        replies = parser.add_mutually_exclusive_group()
        replies.add_argument("--out", metavar="FILE", help="write each reply as a line of JSON")
        replies.add_argument("--replies", metavar="RUN", help="score an earlier --out file instead of asking")
        parser.add_argument("--compare", metavar="RUN", help="show what changed since an earlier --out file")
        parser.add_argument("--record-prompts", metavar="FILE", help="write the chat requests that have no reply yet")
        parser.add_argument("--replay", action="append", metavar="FILE", help="written replies, as the chat model")
        parser.add_argument("--min", action="append", metavar="FIGURE=N", help="exit 1 below it, as in hit@5=0.9")
        parser.add_argument("--max", action="append", metavar="FIGURE=N", help="exit 1 above it, as in wrong=0.2")

    def handle(self, *args: Any, **options: Any) -> None:
        limits = self._limits(options["min"] or [], options["max"] or [])
        if options["replies"] and (options["replay"] or options["record_prompts"]):
            raise CommandError("--replies scores a finished run, so it cannot go with --replay or --record-prompts.")
        try:
            lines = read_records(Path(options["file"]), Question, options["encoding"])
            questions = [question for question in lines if question.is_for(options["tenant"])]
            if not questions:
                raise CommandError(f"Every line of {options['file']} names another tenant than {options['tenant']}.")
            before = load_run(Path(options["compare"]), questions) if options["compare"] else None
            if options["replies"]:
                trials = load_run(Path(options["replies"]), questions)
            else:
                trials = self._run(questions, options)
        except (UnusableFile, NotInDirectory, InferenceError) as error:
            raise CommandError(str(error)) from error
        scored = [trial for trial in trials if not trial.is_waiting]
        waiting = len(trials) - len(scored)
        if scored:
            self.stdout.write(summary(scored))
        if before:
            self.stdout.write("\n" + comparison(before, trials))
        if skipped := len(lines) - len(questions):
            self.stdout.write(f"Skipped, as another tenant's: {skipped} of {len(lines)}")
        if degraded := sum(trial.lacked_a_model for trial in scored):
            self.stdout.write(f"Scored, although a model failed during the turn: {degraded} of {len(scored)}")
        if waiting:
            self.stdout.write(f"Waiting for a written reply, and in no figure: {waiting} of {len(trials)}")
        if waiting and limits:
            # Those that wait for a second round are the hard ones, so the rest would flatter.
            raise CommandError("The limits cannot be checked while questions wait for a written reply.")
        if misses := [miss for limit in limits for miss in limit.misses(scored)]:
            raise CommandError(" ".join(misses))

    def _limits(self, least: Sequence[str], most: Sequence[str]) -> list[Limit]:
        try:
            return [Limit.parse(text, "at least") for text in least] + [Limit.parse(text, "at most") for text in most]
        except ValueError as error:
            raise CommandError(str(error)) from error

    def _run(self, questions: Sequence[Question], options: dict[str, Any]) -> list[Trial]:
        tenant = find_tenant(options["tenant"])
        regions = regions_of(questions, tenant, options["region"])
        written = read_written_replies(map(Path, options["replay"] or []))
        replay = Replay(written) if options["replay"] or options["record_prompts"] else None
        self._protect_files(options)
        trials = []
        with model_server(), ExitStack() as stack:
            out = stack.enter_context(self._output(options["out"])) if options["out"] else None
            if replay:
                stack.enter_context(replaying(replay))
                if options["record_prompts"]:
                    stack.callback(replay.write_prompts, stack.enter_context(self._output(options["record_prompts"])))
            for trial in run_questions(questions, regions, out, replay):
                trials.append(trial)
                if options["verbosity"] > 1 or self.stderr.isatty():
                    self.stderr.write(f"[{len(trials)}/{len(questions)}] {trial.question.id}: {trial.verdict}", str)
        return trials

    def _protect_files(self, options: dict[str, Any]) -> None:
        taken = {Path(options["file"]): "the question file"}
        taken |= {Path(name): "a --replay file" for name in options["replay"] or []}
        for flag, name in [("--out", options["out"]), ("--record-prompts", options["record_prompts"])]:
            if not name:
                continue
            path = Path(name)
            for other, what in taken.items():
                if path.samefile(other) if path.exists() and other.exists() else path.absolute() == other.absolute():
                    raise CommandError(f"{flag} names {what}, which it would overwrite.")
            taken[path] = f"the {flag} file"

    def _output(self, name: str) -> TextIO:
        try:
            return Path(name).open("w", encoding="utf-8")
        except OSError as error:
            raise CommandError(f"Cannot write {name}: {error.strerror}.") from error
