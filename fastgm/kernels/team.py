"""Threads that share one match, phase by phase.

Every thread runs the same code, and draws numbered jobs from one counter. A phase ends when its
jobs are done, not when all threads arrive, so a thread that starts late holds nobody up. Jobs do
not depend on who does them, and so neither does the result.
"""

import os
import threading
import time
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastgm.kernels.compile import kernel, with_code

_DRAWN, _DONE = 0, 16  # of `Team.counters`, on different cache lines
_PHASE_START, _TICKET, _STATE = range(3)  # of `Team.own`
_EMPTY_HANDED, _WAITING, _WORKING = range(3)
_LOCK = threading.Lock()


class Team(NamedTuple):
    """One thread's view of the team."""

    counters: np.ndarray  # shared
    own: np.ndarray
    leads: bool  # this thread does what follows the last phase


def form_team(size: int) -> list[Team]:
    counters = np.zeros(2 * _DONE, np.int64)
    return [Team(counters, np.zeros(_DONE, np.int64), rank == 0) for rank in range(size)]


@kernel(inner=True)
def take_job(team: Team, n_jobs: int) -> bool:
    """Take one of this phase's `n_jobs`. With none left, wait until all are done, and say False."""
    own = team.own
    if own[_STATE] == _WORKING:
        _add(team.counters, _DONE, 1)
    if own[_STATE] != _WAITING:
        own[_TICKET] = _add(team.counters, _DRAWN, 1)
    if job_number(team) < n_jobs:
        own[_STATE] = _WORKING
        return True
    own[_STATE] = _WAITING  # the ticket is for a later phase
    own[_PHASE_START] += n_jobs
    while _add(team.counters, _DONE, 0) < own[_PHASE_START]:
        _give_way()
    return False


@kernel(inner=True)
def job_number(team: Team) -> int:
    return team.own[_TICKET] - team.own[_PHASE_START]


def _emit_add(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.atomic_rmw("add", builder.gep(counters.data, [args[1]]), args[2], "seq_cst")


def _emit_give_way(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    if hasattr(os, "sched_yield"):
        kind = ir.FunctionType(cgutils.int32_t, [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])
    return context.get_dummy_value()


@with_code(lambda *args: types.int64, _emit_add)
def _add(counters: np.ndarray, which: int, amount: int) -> int:
    """Add atomically, and return the old value."""
    with _LOCK:
        counters[which] += amount
        return counters[which] - amount


@with_code(lambda: types.none, _emit_give_way, ())
def _give_way() -> None:
    """Let a team mate that has lost its core have this one."""
    time.sleep(0)
