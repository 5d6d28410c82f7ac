"""Sizes that are refused before any work is done."""

import os

MAX_NODES = 3000
# Half of the machine's memory; Windows has no sysconf.
MAX_BYTES = (
    os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    if hasattr(os, "sysconf")
    else 8 * 2**30
)


def check_memory(n_bytes: float, job: str) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{job} needs about {n_bytes / 2**30:.1f} GiB, and the limit is "
            f"{MAX_BYTES / 2**30:.1f} GiB, half of this machine's memory. Use smaller or sparser "
            "graphs, or fewer distinct labels."
        )
