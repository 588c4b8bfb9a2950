"""The record of one step, which rewards and observations are functions of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from smartgrid_pz.core import checks, sorting
from smartgrid_pz.core.arrays import (
    Bools,
    Floats,
    Ints,
    namespace,
    positive,
    read_only,
    total,
    zeros_like,
)
from smartgrid_pz.core.trees import choose_worlds, lock
from smartgrid_pz.model.cost import surcharge
from smartgrid_pz.model.devices.car import Plug, car_need
from smartgrid_pz.model.devices.fleet import flow_ranges
from smartgrid_pz.model.devices.heat_pump import SETPOINT
from smartgrid_pz.model.inequality import hoover
from smartgrid_pz.model.limits import shortfall, unserved
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.records import ByDevice, Flows, Ledger, Outcome, Settlement, State
from smartgrid_pz.model.rules.base import Rules
from smartgrid_pz.model.wiring import NetworkState
from smartgrid_pz.network.flow import PowerFlow
from smartgrid_pz.specs.inverter import INVERTER


class _Derived:
    """A read-only array that is computed at its first use, so that all who need it share it."""

    def __init__(self, compute: Callable[["Transition"], Floats]) -> None:
        self._compute, self._name = compute, compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, record: "Transition | None", owner: type | None = None) -> Floats:
        if record is None:
            return self  # type: ignore[return-value]
        value = record.__dict__[self._name] = read_only(self._compute(record))
        return value


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Transition:
    """A read-only record of the step just played, and of the state after it.

    Agent arrays are (B, N), world arrays (B,), and energy is kWh. `need`, `production` and
    `pool` are those that the step was played against; `after` has the coming ones. Right after
    a reset, the record is that of a step in which nothing flowed.

    Attributes:
        before: What the agents faced: `need`, `production`, `storage` and `payoff` as (B, N), and
            `step`, `row`, `hour`, `weekday`, `pool`, `buy_price` and `sell_price` as (B,).
        cost: Money spent minus money earned: the `bill`, the `congestion`, the devices' wear,
            the price of what is `unserved`, and an operator's `surcharge`.
        comfort: From 0 to 1.
        after: The same for the coming step.

    Example:
        >>> env = sg.batched_env("feeder", num_worlds=4)
        >>> _ = env.reset(seed=0)
        >>> env.transition.indoor.shape
        (4, 41)
    """

    params: Params
    before: State
    outcome: Outcome
    settlement: Settlement
    network_state: NetworkState | None
    cost: Floats
    comfort: Floats
    after: State

    def __init__(
        self,
        params: Params,
        before: State,
        outcome: Outcome,
        settlement: Settlement,
        network_state: NetworkState | None,
        cost: Floats,
        comfort: Floats,
        after: State,
    ) -> None:
        # A frozen dataclass would set them one by one, which takes three times as long.
        vars(self).update(params=params, before=before, outcome=outcome, settlement=settlement)
        vars(self).update(network_state=network_state, cost=cost, comfort=comfort, after=after)

    # The scenario.

    @property
    def rules(self) -> Rules:
        """The scenario's rules."""
        return self.params.rules

    @property
    def capacity(self) -> Floats:
        """Of each agent's home battery, in kWh; (N,), or (B, N) where worlds play other cases."""
        return self.params.capacity

    @property
    def step_hours(self) -> float:
        """The length of a step."""
        return self.params.step_hours

    @_Derived
    def case(self) -> Any:
        """The number of the suite's case that each world plays; (B,). Without a suite it is 0."""
        return self.params.case + namespace(self.step).zeros_like(self.step)

    @property
    def agent_types(self) -> tuple[str, ...]:
        """The name of each agent's profile, such as "household"."""
        return self.params.agent_types

    # The step.

    @property
    def step(self) -> Ints:
        """The number of the step just played, from 0; (B,)."""
        return self.before.inputs.step

    @property
    def need(self) -> Floats:
        """What each agent needed, without its car and heat pump."""
        return self.before.inputs.need

    @property
    def production(self) -> Floats:
        """What each agent produced, as with solar panels."""
        return self.before.inputs.production

    @property
    def pool(self) -> Floats:
        """The plant's output, without gifts; (B,)."""
        return self.before.inputs.pool

    @cached_property
    def enacted(self) -> Flows:
        """The six flows of an `Action` that really ran, each (B, N)."""
        flows = self.rules.six_flows(self.before.inputs, self.outcome, self.settlement)
        lock(flows)
        return flows

    @property
    def claimed(self) -> Floats:
        """What each agent laid claim to from the pool."""
        return self.settlement.claimed

    @property
    def battery_flow(self) -> Floats:
        """At the terminals, positive when charging."""
        return self.outcome.flows["battery"]

    @property
    def consumption(self) -> Floats:
        """The kWh that served the need."""
        return self.outcome.consumption

    @property
    def storage(self) -> Floats:
        """The charge once the step is over."""
        return self.after.storage

    @property
    def payoff(self) -> Floats:
        """Money earned minus money spent since the episode's start."""
        return self.after.payoff

    @_Derived
    def fill(self) -> Floats:
        """`storage` as a share of capacity."""
        return self.after.storage * self.params.batteries.per_capacity

    @_Derived
    def carbon(self) -> Floats:
        """kg of CO2 in each agent's imports."""
        return self.settlement.bought * self.carbon_intensity[:, None]

    @_Derived
    def carbon_intensity(self) -> Floats:
        """kg of CO2 per imported kWh; (B,)."""
        return self.params.prices.carbon.at(self.before.inputs.row)  # type: ignore[no-any-return]

    # The meter and the network. What a scenario lacks is 0.

    @_Derived
    def metered(self) -> Floats:
        """Each agent's net load: what enters its building, less what leaves it."""
        return self.rules.metered(self.outcome.exchange)

    @property
    def bill(self) -> Floats:
        """The part of `cost` that pays for energy."""
        return self.settlement.bill if self.params.prices.payoff_limit is None else self.cost

    @property
    def overload(self) -> Floats:
        """The agent's part of what the network carries past its limits, whatever its price."""
        return self.network_state.overload if self.network_state else zeros_like(self.cost)

    @property
    def congestion(self) -> Floats:
        """The part of `cost` that pays for the `overload`."""
        return self.overload * (self.params.wiring.price[..., None] if self.params.wiring else 0.0)

    @cached_property
    def network(self) -> PowerFlow | None:
        """The step's power flow; None without a network.

        Where a batch plays several networks, the smaller ones are filled up with buses whose
        voltage is NaN, and with lines that carry nothing.
        """
        if self.params.wiring is None or self.network_state is None:
            return None
        flow = self.params.wiring.power_flow(self.network_state)
        lock(flow)
        return flow

    @property
    def reactive(self) -> Floats:
        """The kvarh that each agent drew from the network."""
        reactive = self.before.inputs.reactive
        return zeros_like(self.cost) if reactive is None else reactive

    # The operator. Without one, these are 0.

    @property
    def dimmed(self) -> Floats:
        """The kWh of charging, heating or discharging that the operator put off."""
        return zeros_like(self.cost) if self.outcome.dimmed is None else self.outcome.dimmed

    @_Derived
    def surcharge(self) -> Floats:
        """The part of `cost` that is the operator's surcharge on imports."""
        notice = self.before.notice
        return zeros_like(self.cost) if notice is None else surcharge(notice, self.metered)

    # Devices.

    @property
    def flows(self) -> ByDevice:
        """The kWh that each device drew, by its name: "battery", "car", "heat_pump" or your own."""
        return checks.Named("device", self.outcome.flows)

    @property
    def levels(self) -> ByDevice:
        """Each device's level once the step is over, likewise."""
        return checks.Named("device", self.after.levels)

    @cached_property
    def coming_flows(self) -> dict[str, tuple[Floats, Floats]]:
        """The lowest and the highest flow that each device may have in the coming step."""
        after = self.after
        ranges = after.ranges or flow_ranges(self.params.devices, after.readings, after.levels)
        ends = {name: (each.lowest, each.highest) for name, each in ranges.items()}
        return checks.Named("device", ends)

    @_Derived
    def unserved(self) -> Floats:
        """The kWh that a car lacked as it left, and the electricity that a cold house lacked."""
        if not self.before.ranges:  # a pool, where nothing is due
            return zeros_like(self.cost)
        return unserved(self.params.devices, self.before, self.outcome.flows) * self._was_played

    @property
    def _was_played(self) -> Bools:
        return (self.after.step != self.before.step)[:, None]  # type: ignore[no-any-return]

    @_Derived
    def used_by_devices(self) -> Floats:
        """All that one-way loads drew, and what two-way ones used up of their level."""
        used, devices, flows = zeros_like(self.cost), self.params.devices, self.outcome.flows
        for name in devices:
            if name in ("battery", INVERTER):
                continue
            inflow = devices[name].coefficients(self.before.inputs.readings[name]).inflow
            spent = -(inflow + shortfall(devices, self.before, flows, name)) * self._was_played
            used = used + namespace(used).where(devices[name].two_way, spent, flows[name])
        return used

    @property
    def car_flow(self) -> Floats:
        """The kWh that each car drew."""
        return self.outcome.flows.get("car", zeros_like(self.cost))

    @_Derived
    def car_need(self) -> Floats:
        """The kWh that each car lacks after the step, with those that arrive for the next."""
        plug = self.after.inputs.readings.get("car")
        return car_need(self.after.levels["car"], plug) if plug else zeros_like(self.cost)

    @property
    def car_steps_left(self) -> Floats:
        """For how many more steps each car stays plugged in; 0 while it is away."""
        plug: Plug | None = self.after.inputs.readings.get("car")
        return plug.steps_left if plug else zeros_like(self.cost)

    @property
    def heat_flow(self) -> Floats:
        """The electric kWh that each heat pump drew."""
        return self.outcome.flows.get("heat_pump", zeros_like(self.cost))

    @_Derived
    def indoor(self) -> Floats:
        """°C after the step; 20 without a heat pump."""
        return SETPOINT + self.after.levels.get("heat_pump", zeros_like(self.cost))

    # The pool's account; each is (B,).

    @_Derived
    def claims(self) -> Floats:
        """All claims on the pool. Under `LimitedPool` these are the asks."""
        return total(self.claimed)

    @_Derived
    def gifts(self) -> Floats:
        """All that was given to the pool."""
        return total(self.settlement.given)

    @_Derived
    def excess(self) -> Floats:
        """By how much the claims exceed the pool and the gifts."""
        return positive(self.claims - self.gifts - self.pool)

    # The ledger; each is (B,). The pool, `produced` and `imported` come in. Consumption, what
    # devices use up, `exported`, `lost` and `curtailed` go out. The difference is the change in the
    # levels of the devices that can feed back.

    @cached_property
    def wire_losses(self) -> Floats | float:
        if self.params.wiring is None or self.network_state is None:
            return 0.0
        return self.params.wiring.losses(self.network_state) * self.step_hours

    @cached_property
    def _ledger(self) -> Ledger:
        return self.params.rules.ledger(self.before, self.outcome, self.after, self.wire_losses)

    @_Derived
    def produced(self) -> Floats:
        """The production that entered in this step: under `OpenPool`, the newly read one."""
        return self._ledger.produced

    @_Derived
    def imported(self) -> Floats:
        """From the national grid, with any overdraft of the pool."""
        return self._ledger.imported

    @_Derived
    def exported(self) -> Floats:
        """To the national grid."""
        return self._ledger.exported

    @_Derived
    def lost(self) -> Floats:
        """In the network, and in the batteries and all other devices that can feed back."""
        lost = -self.used_by_devices - self.outcome.flows.get(INVERTER, 0.0)
        for name, fleet in self.params.devices.items():
            stored = self.outcome.levels[name] - self.before.levels[name]
            lost = lost + self.outcome.flows[name] - fleet.two_way * stored
        return total(lost) + self.wire_losses

    @_Derived
    def curtailed(self) -> Floats:
        """Production and pool energy that found no use."""
        return self._ledger.curtailed

    # Comfort across the community.

    @_Derived
    def ranked_comfort(self) -> Floats:
        """Each world's comforts in rising order."""
        return sorting.ranked(self.comfort)

    @_Derived
    def median_comfort(self) -> Floats:
        """The median over agents; (B,)."""
        agents = self.comfort.shape[1]
        low, high = (agents - 1) // 2, agents // 2
        if type(self.comfort) is np.ndarray:  # one sort then serves equity too
            return (self.ranked_comfort[:, low] + self.ranked_comfort[:, high]) * 0.5
        return total(sorting.ranked(self.comfort, np.array([low, high]))) * 0.5

    @_Derived
    def inequality(self) -> Floats:
        """The Hoover index of comfort; (B,)."""
        return hoover(self.comfort)


def arrays_of(t: Transition) -> tuple[Any, ...]:
    """The fields that hold arrays over worlds, which are all but `params`."""
    return t.before, t.outcome, t.settlement, t.network_state, t.cost, t.comfort, t.after


def merge(mask: Bools, chosen: Transition, others: Transition) -> Transition:
    """The worlds of `chosen` where the mask is set, and those of `others` elsewhere."""
    pairs = zip(arrays_of(chosen), arrays_of(others), strict=True)
    return Transition(chosen.params, *(choose_worlds(mask, *pair) for pair in pairs))


def with_params(t: Transition, params: Params) -> Transition:
    """The transition with other params, and with its network's state worked out anew for them."""
    network = None
    if params.wiring:
        carried = params.wiring.carry(t.before.inputs, t.metered)
        at_rest = params.wiring.at_rest(zeros_like(t.cost))
        network = choose_worlds(t.after.step == t.before.step, at_rest, carried)
    return replace(t, params=params, network_state=network)


def locked(t: Transition) -> Transition:
    """The same transition, with its arrays locked against writes."""
    lock(arrays_of(t))
    return t
