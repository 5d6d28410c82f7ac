"""Count the touching pixels of a label image, by pair of labels."""

import numpy as np

from fastgm.kernels.compile import kernel

# Odd constants with well-mixed bits, for multiplicative hashing.
_MIX_LOW = np.uint64(0x9E3779B97F4A7C15)
_MIX_HIGH = np.uint64(0xC2B2AE3D27D4EB4F)


@kernel
def count_contacts(image: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> bool:
    """Fill a hash table whose rows are (lower label, higher label, count).

    The image is 3-D and the table's length a power of two. Returns False if it is too small.
    """
    depth, height, width = image.shape
    room = len(table) // 2
    for z in range(depth):
        for y in range(height):
            for offset in range(len(offsets)):
                dz, dy, dx = offsets[offset, 0], offsets[offset, 1], offsets[offset, 2]
                if not (0 <= z + dz < depth and 0 <= y + dy < height):
                    continue
                here = image[z, y, max(-dx, 0) : width - max(dx, 0)]
                there = image[z + dz, y + dy, max(dx, 0) :]
                for x in range(len(here)):
                    if here[x] != there[x]:
                        room -= _count(table, min(here[x], there[x]), max(here[x], there[x]))
                        if room == 0:
                            return False
    return True


@kernel(inner=True)
def _count(table: np.ndarray, low: int, high: int) -> int:
    """Add one to a pair's count; returns 1 if the pair is new."""
    mixed = np.uint64(low) * _MIX_LOW + np.uint64(high) * _MIX_HIGH
    mask = len(table) - 1
    slot = np.int64(mixed >> np.uint64(32)) & mask
    while table[slot, 2] and (table[slot, 0] != low or table[slot, 1] != high):
        slot = (slot + 1) & mask
    table[slot, 0], table[slot, 1] = low, high
    table[slot, 2] += 1
    return int(table[slot, 2] == 1)
