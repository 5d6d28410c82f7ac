"""One row of the speed table, and how its times are taken."""

import time
from collections.abc import Callable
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
