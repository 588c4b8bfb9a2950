"""The time of the coming step."""

import math

from smartgrid_pz.core.arrays import Floats, namespace
from smartgrid_pz.observations.quantity import Outlook, exogenous

_SATURDAY = 5


@exogenous
def hour(now: Outlook) -> Floats:
    """Of the day, by the wall clock."""
    return now.inputs.hour


def hand_at(hours: Floats) -> list[Floats]:
    """The sine and the cosine of a hand that turns once a day."""
    angle = hours * (math.pi / 12)
    xp = namespace(angle)
    return [xp.sin(angle), xp.cos(angle)]


@exogenous
def hand(now: Outlook) -> list[Floats]:
    return hand_at(now.inputs.hour)


@exogenous
def weekend(now: Outlook) -> Floats:
    return (now.inputs.weekday >= _SATURDAY).astype(float)


@exogenous
def steps_left(now: Outlook) -> Floats:
    """In the episode."""
    return (now.params.max_cycles - now.inputs.step).astype(float)
