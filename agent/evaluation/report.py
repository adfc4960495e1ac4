"""A run's figures as text, its differences from another run, and the limits that it misses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.evaluation.scoring import FIGURES, Measured, Trial


@dataclass(frozen=True)
class Limit:
    figure: str
    side: Literal["at least", "at most"]
    value: float

    @classmethod
    def parse(cls, text: str, side: Literal["at least", "at most"]) -> "Limit":
        figure, _, number = text.partition("=")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if figure not in FIGURES or not math.isfinite(value):
            raise ValueError(f"'{text}' is not FIGURE=NUMBER. The figures are: {', '.join(FIGURES)}.")
        return cls(figure, side, value)

    def misses(self, trials: Sequence[Trial]) -> Iterator[str]:
        measured = FIGURES[self.figure](trials)
        if measured is None:
            yield f"{self.figure} could not be measured: no question counts towards it."
        elif measured.value < self.value if self.side == "at least" else measured.value > self.value:
            yield f"{self.figure} is {measured.value:.3f}, and must be {self.side} {self.value:g}."


def summary(trials: Sequence[Trial]) -> str:
    columns = {"all": trials}
    for language in sorted({trial.question.language for trial in trials}):
        columns[language] = [trial for trial in trials if trial.question.language == language]
    rows = [
        [name, figure.meaning, *(_cell(figure(column)) for column in columns.values())]
        for name, figure in FIGURES.items()
        if figure(trials)
    ]
    return _table([["figure", "meaning", *columns], *rows])


def comparison(before: Sequence[Trial], after: Sequence[Trial]) -> str:
    """Both runs must hold the same questions in the same order. One that waits in either is left out of both."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if not (old.is_waiting or new.is_waiting)]
    before, after = [old for old, _ in pairs], [new for _, new in pairs]
    rows = [["figure", "before", "after", "change"]]
    for name, figure in FIGURES.items():
        old, new = figure(before), figure(after)
        if old or new:
            rows.append([name, _cell(old), _cell(new), f"{new.value - old.value:+.2f}" if old and new else "-"])
    changes = [f"  {new.question.id}: {change}" for old, new in pairs if (change := _change(old, new))]
    return "\n".join([_table(rows), "", f"Questions that changed: {len(changes)} of {len(after)}", *changes])


def _change(old: Trial, new: Trial) -> str | None:
    if old.verdict != new.verdict:
        return f"{old.verdict} -> {new.verdict}"
    if old.reply.cited[:1] != new.reply.cited[:1]:
        return f"still {new.verdict}, from another passage"
    return None


def _cell(measured: Measured | None) -> str:
    return f"{measured.value:.2f} (n={measured.out_of})" if measured else "-"


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
