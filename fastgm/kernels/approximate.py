"""exp and log to about 1%, in forms that vectorise. Beliefs use them; scores never do."""

import numpy as np

from fastgm.kernels.compile import kernel

_MANTISSA = np.float32(2**23)
_ONE_AS_BITS = 127 * 2**23
_LOG_2 = np.float32(np.log(2))
_BOW = np.float32(0.345)  # how far log2(1 + f) bows above f, over f (1 - f)


@kernel(inner=True, reorder=True)
def rough_exp(x: np.float32) -> np.float32:
    """Valid from -87 to 88: the whole part of x / log 2 becomes the float's exponent."""
    power = x / _LOG_2
    fraction = power - np.floor(power)
    power -= _BOW * fraction * (np.float32(1) - fraction)
    return np.int32(np.int32(power * _MANTISSA) + _ONE_AS_BITS).view(np.float32)


@kernel(inner=True, reorder=True)
def rough_log(x: np.float32) -> np.float32:
    """Valid for positive, normal x: a float's bits are nearly its logarithm."""
    bits = np.float32(x).view(np.int32)
    fraction = np.float32(np.int32(bits & 0x7FFFFF)) / _MANTISSA
    power = np.float32(np.int32(bits - _ONE_AS_BITS)) / _MANTISSA
    return _LOG_2 * (power + _BOW * fraction * (np.float32(1) - fraction))
