"""exp and log of float32 lanes to about 1%. Beliefs use them; scores never do."""

import math
from typing import Any

from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import floor, from_bits, to_bits

_MANTISSA, _BIAS = 2.0**23, 127.0
_LOG_2 = math.log(2)
_BOW = 0.345  # how far log2(1 + f) bows above f, over f (1 - f)


@kernel(inner=True)
def rough_exp(x: Any) -> Any:
    """Valid from -87 to 88: the whole part of x / log 2 becomes the float's exponent."""
    power = x / _LOG_2
    fraction = power - floor(power)
    return from_bits((power - _BOW * fraction * (1 - fraction) + _BIAS) * _MANTISSA)


@kernel(inner=True)
def rough_log(x: Any) -> Any:
    """Valid for positive, normal x: a float's bits are nearly its logarithm."""
    power = to_bits(x) / _MANTISSA - _BIAS
    fraction = power - floor(power)
    return _LOG_2 * (power + _BOW * fraction * (1 - fraction))
