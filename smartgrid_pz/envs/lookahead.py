"""What makes small worlds quick under NumPy, where they are bound by their number of calls."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, Observations
from smartgrid_pz.core.trees import lock, unstacked
from smartgrid_pz.model.inputs import read_ahead
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.records import Inputs, State
from smartgrid_pz.model.transition import Transition
from smartgrid_pz.observations.observer import Observer, Preview

_MOST_STEPS = 84
_MOST_VALUES = 2**15  # in any array of inputs that is kept
_FEWEST_PREVIEWED = 4  # steps; with fewer, a preview costs more than it saves
_MOST_PREVIEWED = 2**22  # values


class Lookahead:
    """Reads many steps' inputs at one go, and keeps the params tiled for the step.

    The inputs last while each step follows the last one. So does a preview of their features.
    """

    def __init__(self) -> None:
        self._params: Params | None = None
        self._last: Inputs | None = None
        self._coming: list[Inputs] = []  # the nearest is last
        self._together: Inputs | None = None  # all that were read, with a first axis in that order
        self._preview: tuple[Observer, Preview] | None = None

    def for_step(self, params: Params, state: State) -> tuple[Params, Inputs]:
        """The params to step this state with, and the inputs of the step after it."""
        if params is not self._params:
            is_small = state.payoff.size <= _MOST_VALUES
            self._tiled = params.tiled(len(state.key)) if is_small else params
            self._params, self._coming = params, []
        if state.inputs is not self._last or not self._coming:
            self._together = self._preview = None  # so that the last ones are freed first
            self._together = _read(params, state)
            self._coming = list(unstacked(self._together, len(self._together.step)))
        self._last = self._coming.pop()
        return self._tiled, self._last

    def observe(self, observer: Observer, t: Transition) -> Floats | Observations:
        """`observer(t)`, which is quicker if `t` leads to the inputs that were handed out last."""
        if self._together is None or t.after.inputs is not self._last:
            return observer(t)
        if self._preview is None or self._preview[0] is not observer:
            if not _is_worth_a_preview(t.params, self._together, observer):
                return observer(t)
            self._preview = observer, observer.preview(t.params, self._together, t.after.key)
        return observer.completed(t, self._preview[1], place=len(self._coming))


def _read(params: Params, state: State) -> Inputs:
    steps_left = params.max_cycles - int(state.inputs.step.max())
    steps = max(1, min(_MOST_STEPS, steps_left, _MOST_VALUES // state.payoff.size))
    if not params.plant.built_in:  # so that a user's error comes in the step that it belongs to
        steps = 1
    inputs = read_ahead(params, state, np.arange(steps, 0, -1))
    lock(inputs)
    return inputs


def _is_worth_a_preview(params: Params, inputs: Inputs, observer: Observer) -> bool:
    steps, worlds, agents = inputs.need.shape
    prices_ahead = 36 / params.step_hours
    values: float = steps * worlds * (agents * len(observer.names) + prices_ahead)
    return steps >= _FEWEST_PREVIEWED and values <= _MOST_PREVIEWED
