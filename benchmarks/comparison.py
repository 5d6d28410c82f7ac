"""One row of the speed table: how its times are taken, and how it is printed."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


class Comparison(NamedTuple):
    """fastgm and a peer on the same input, with the quality of both answers."""

    workload: str
    peer: str
    seconds: float
    peer_seconds: float
    quality: str = ""
    peer_quality: str = ""


def timed(call: Callable[[], Any], budget: float = 1.0, warm: bool = True) -> tuple[float, Any]:
    """The best time of as many calls as fit in `budget` seconds (at least one), and the result."""
    if warm:
        call()
    times: list[float] = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{three_digits(seconds * scale)} {unit}"


def three_digits(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def print_table(title: str, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
