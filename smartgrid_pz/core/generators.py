"""Generators: the local plant that fills the pool in each step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Ints, wrapped


class EnergyGenerator(ABC):
    """A local plant. It is handed its random numbers, so it holds no state."""

    @abstractmethod
    def generate(self, need: Floats, max_need: float, row: Ints, draw: Floats) -> Floats:
        """The step's output in kWh, shape (B,).

        Args:
            need: Each world's total need in this step, (B,).
            max_need: The sum of each agent's peak need.
            row: The row at which each world reads its series, (B,).
            draw: Each world's random number, uniform in [0, 1), (B,).
        """

    @abstractmethod
    def bounds(self, max_need: float) -> tuple[float, float]:
        """The least and the most kWh that `generate` may return."""


@dataclass(frozen=True)
class RandomEnergyGenerator(EnergyGenerator):
    """Uniform between two shares of the maximum need, or with `basis="current"` of the step's."""

    lower: float = 0.8
    upper: float = 1.2
    basis: str = "maximum"

    def __post_init__(self) -> None:
        lower = checks.number("generator lower", self.lower)
        checks.settle(self, lower=lower, upper=checks.number("generator upper", self.upper, lower))
        checks.choice("generator basis", self.basis, ("maximum", "current"))

    def generate(self, need: Floats, max_need: float, row: Ints, draw: Floats) -> Floats:
        share = self.lower + (self.upper - self.lower) * draw
        return share * (need if self.basis == "current" else max_need)

    def bounds(self, max_need: float) -> tuple[float, float]:
        return 0.0, self.upper * max_need


class ScarceEnergyGenerator(RandomEnergyGenerator):
    """Uniform between 60% and 80% of the need."""

    def __init__(self, basis: str = "maximum") -> None:
        super().__init__(0.6, 0.8, basis)


class GenerousEnergyGenerator(RandomEnergyGenerator):
    """Uniform between 100% and 120% of the need."""

    def __init__(self, basis: str = "maximum") -> None:
        super().__init__(1.0, 1.2, basis)


class RealisticEnergyGenerator(EnergyGenerator):
    """`data[row]` times the maximum need. The data starts over after its last row."""

    def __init__(self, data: ArrayLike) -> None:
        self.data = checks.series("generator data", data)

    def generate(self, need: Floats, max_need: float, row: Ints, draw: Floats) -> Floats:
        return wrapped(self.data, row) * max_need

    def bounds(self, max_need: float) -> tuple[float, float]:
        return float(self.data.min()) * max_need, float(self.data.max()) * max_need


_OURS = (RandomEnergyGenerator.generate, RealisticEnergyGenerator.generate)


class Plant:
    """A generator sized to its buildings. The output of a user's generator is checked."""

    def __init__(self, generator: EnergyGenerator | None, max_need: float) -> None:
        if not isinstance(generator, EnergyGenerator | None):
            raise ValueError(
                f"energy_generator must be an EnergyGenerator or None, not {generator!r}"
            )
        self.generator = generator or RealisticEnergyGenerator(0.0)
        self.max_need = max_need
        self._source = f"generator {checks.name_of(self.generator)!r}"
        self.built_in = type(self.generator).generate in _OURS
        low, high = self.generator.bounds(max_need)
        self.low = checks.number(f"the lower bound of {self._source}", low)
        self.high = checks.number(f"the upper bound of {self._source}", high, self.low)

    def level(self, output: Floats) -> Floats:
        """The output between the bounds, from 0 to 1; where those are equal, 1 unless it is 0."""
        if self.low == self.high:
            return np.sign(output)
        return ((output - self.low) / (self.high - self.low)).clip(0, 1)

    def output(self, need: Floats, row: Ints, draw: Floats) -> Floats:
        """kWh in one step of each world, (B,)."""
        output = self.generator.generate(need, self.max_need, row, draw)
        if self.built_in:
            return output
        return checks.result(self._source, output, [need.shape], self.low, self.high)
