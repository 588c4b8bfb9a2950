"""Array types, and the few array idioms that the equations share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Observations = NDArray[np.float32]

# An equation over `Amount` serves plain floats and arrays alike, given a matching min and max.
Amount = TypeVar("Amount", float, Floats)
Extremum = Callable[[Any, Any], Any]
_Array = TypeVar("_Array", bound=NDArray[Any])

# NumPy takes arrays without axes nearly twice as fast as Python floats.
_ZERO: Floats = np.array(0.0)
_ONE: Floats = np.array(1.0)
_CRUMB: Floats = np.array(1e-100)
_SPECK: Floats = np.array(1e-200)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, or 0 where the denominator is 0."""
    quotient: Floats = np.divide(numerator, np.where(denominator, denominator, np.inf))
    return quotient


def share(part: Floats, whole: Floats) -> Floats:
    """A quicker `ratio`, for a whole that is never negative, and whose part is 0 when it is."""
    return part / np.maximum(whole, _SPECK)


def cover(supply: Floats, demand: Floats) -> Floats:
    """How many times a supply covers a demand. Any supply, even 0, covers no demand vastly."""
    return (supply + _CRUMB) / (demand + _SPECK)


def total(values: Floats) -> Floats:
    """The sum over agents: (B, N) to (B,)."""
    sums: Floats = np.add.reduce(values, -1)
    return sums


def positive(values: Floats) -> Floats:
    """The values, with 0 in place of negative ones."""
    return np.maximum(values, _ZERO)


def rest(shares: Floats) -> Floats:
    """One minus the shares."""
    return _ONE - shares


def wrapped(series: Floats, rows: Ints) -> Floats:
    """The series at these rows, starting over after its last."""
    return series[rows % len(series)]


def read_only(array: _Array) -> _Array:
    """The same array, locked against writes."""
    array.setflags(False)  # type: ignore[call-arg]  # by keyword it is three times as slow
    return array


def smaller(a: float, b: float) -> float:
    """`min` of two floats, at a fraction of the built-in's cost."""
    return a if a < b else b


def larger(a: float, b: float) -> float:
    """`max` of two floats, at a fraction of the built-in's cost."""
    return a if a > b else b
