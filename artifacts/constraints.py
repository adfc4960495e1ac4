from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Constraints:
    """What a derivative must measure. It is checked when the picture is made, and again whenever it is received."""

    width: int | None = None
    height: int | None = None
    max_width: int | None = None
    max_height: int | None = None
    max_bytes: int | None = None

    def to_json(self) -> dict[str, int]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def allow(self, dimensions: tuple[int, int] | None, size: int) -> bool:
        if dimensions is None:
            return not self.to_json()  # Only a letter has no constraints, and it is no picture.
        width, height = dimensions
        limits = [(width, self.max_width), (height, self.max_height), (size, self.max_bytes)]
        within = all(limit is None or value <= limit for value, limit in limits)
        return within and self.width in (None, width) and self.height in (None, height)
