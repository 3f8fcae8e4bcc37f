"""One trial, as arrays and as a picture."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The picture has far more pixels, for print, and would fill the window.
WIDTH_IN_A_NOTEBOOK = 600


class Trace:
    """A replayed trial. A notebook shows its space-time diagram.

    Each array has a row for each of `steps`. That is every step, or about 100,000 of a longer trial.

    Attributes:
        outcome: The row that `ringlab trace --format csv` prints: the trial's names, and its metrics.
    """

    def __init__(self, trial: _native.Trace, outcome: dict[str, Any], follow: bool, colour: str | None) -> None:
        self._trial = trial
        self._follow = follow
        self._colour = colour
        self.outcome = outcome

    @cached_property
    def _table(self) -> list[tuple[str, NDArray[np.int64]]]:
        import numpy as np

        return [(name, np.array(values, dtype=np.int64)) for name, values in self._trial.counts()]

    @property
    def steps(self) -> NDArray[np.int64]:
        """The step of each row, from 0."""
        return self._table[0][1]

    @property
    def counts(self) -> dict[str, NDArray[np.int64]]:
        """How many there are of each thing that the protocol counts, such as `tokens`, at each step."""
        return dict(self._table[1:])

    @property
    def names(self) -> list[str]:
        """What `trace[name]` takes: the things that are counted, and the variables of a ring file."""
        return self._trial.names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> NDArray[np.int64]:
        """Steps by processors: a variable's value, or 1 where a thing is held. Named values are numbered from 0."""
        import numpy as np

        return np.frombuffer(self._trial.values(name), dtype=np.int64).reshape(-1, self.outcome["n"])

    @cached_property
    def words(self) -> NDArray[np.str_]:
        """Steps by processors: each state, as a start file has it."""
        import numpy as np

        return np.array(self._trial.words()).reshape(-1, self.outcome["n"])

    def png(self) -> bytes:
        """The diagram as PNG."""
        return self._trial.png(self._follow, self._colour)

    def svg(self) -> str:
        """The diagram as SVG."""
        return self._trial.svg(self._follow, self._colour)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png(), {"width": WIDTH_IN_A_NOTEBOOK}

    def __repr__(self) -> str:
        return f"Trace({', '.join(f'{name}={value!r}' for name, value in self.outcome.items())})"
