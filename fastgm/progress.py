"""A progress bar for long fits."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


class Progress:
    """Counts matches and, where their number is known beforehand, finished steps."""

    def __init__(self, bar: tqdm | None = None) -> None:
        self._bar = bar
        self._n_matches = 0

    def matched(self, n_graphs: int) -> None:
        if self._bar is None:
            return
        if self._bar.total is None:
            self._bar.update(n_graphs)
        else:
            self._n_matches += n_graphs
            self._bar.set_postfix_str(f"{self._n_matches} matches", refresh=False)
            self._bar.update(0)

    def step(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def __reduce__(self) -> Any:
        return Progress, ()  # a copy sent to another process is silent


@contextmanager
def progress_bar(verbose: bool | str, n_steps: int | None = None) -> Iterator[Progress]:
    """With "auto", the bar appears after a second, and only on a terminal."""
    automatic = verbose == "auto"
    with tqdm(
        desc="Fitting",
        total=n_steps,
        unit=" matches" if n_steps is None else " steps",
        disable=None if automatic else not verbose,
        delay=1 if automatic else 0,
        miniters=0,
        leave=False,
    ) as bar:
        yield Progress(None if bar.disable else bar)
