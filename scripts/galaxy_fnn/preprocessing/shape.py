"""All that a network needs to know about its encoded table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputShape:
    """Scaled numbers come first, then indicators and periodic values, then the indices of embedded categories."""

    width: int
    numeric_count: int
    vocabulary_sizes: tuple[int, ...] = ()  # one for each embedded column

    @property
    def dense_count(self) -> int:
        """The number of inputs that are not embedded."""
        return self.width - len(self.vocabulary_sizes)
