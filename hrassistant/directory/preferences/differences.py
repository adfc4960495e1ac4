"""What differs between two sets of values, for people to read."""

from dataclasses import dataclass

from hrassistant.directory.preferences.catalogue import Setting, catalogue
from hrassistant.directory.preferences.reading import Values
from hrassistant.runtime.spans import Span, changes, word_changes


@dataclass(frozen=True)
class Difference:
    setting: Setting
    before: object
    after: object

    @property
    def sides(self) -> tuple[list[Span], list[Span]]:
        if isinstance(self.before, list) and isinstance(self.after, list):
            return changes([f"{line}\n" for line in self.before], [f"{line}\n" for line in self.after])
        return word_changes(str(self.before), str(self.after))


def differences(before: Values, after: Values) -> list[Difference]:
    every = (
        Difference(setting, before.get(key, setting.default), after.get(key, setting.default))
        for key, setting in catalogue().items()
    )
    return [each for each in every if each.before != each.after]
