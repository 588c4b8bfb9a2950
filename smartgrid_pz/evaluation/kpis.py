"""The KPIs, summed as the steps go by. docs/evaluation.md defines each."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, Ints, divide, positive, total
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.transition import Transition

Columns = dict[str, Floats]
# Every KPI, in the report's order.
LABELS = {
    "score": "Score",
    "return": "Return per agent",
    "cost": "Cost",
    "bill": "Bill",
    "overload": "Overload, kWh",
    "peak_loading": "Peak loading",
    "lowest_voltage": "Lowest voltage",
    "highest_voltage": "Highest voltage",
    "overloaded_hours": "Hours with overload",
    "unserved": "Unserved, kWh",
    "dimmed": "Dimmed, kWh",
    "surcharge": "Surcharge",
    "losses": "Network losses, kWh",
    "unconverged": "Steps without a power flow",
    "carbon": "Carbon, kg",
    "imported": "Imported, kWh",
    "exported": "Exported, kWh",
    "peak_import": "Peak import, kW",
    "ramping": "Ramping, kW",
    "self_sufficiency": "Self-sufficiency",
    "self_consumption": "Self-consumption",
    "curtailment": "Curtailment, kWh",
    "battery_cycles": "Battery cycles",
    "mean_comfort": "Mean comfort",
    "worst_comfort": "Worst comfort",
    "unmet_need": "Unmet need, kWh",
    "equity": "Equity of comfort",
    "benefit_gini": "Gini of benefit",
    "worse_off": "Share worse off",
}
_NOTICEABLE = 0.05  # kW of excess; a plan that runs at a limit leaves less


class Tally:
    """Running sums over one episode of each world, in memory that does not grow."""

    def __init__(self, params: Params, reward_names: list[str]) -> None:
        self._params, self._reward_names = params, reward_names
        self._steps = 0
        self._sums: Columns = {}
        self._peaks: Columns = {}
        self._net_import: Floats | None = None  # in the step before

    def add(self, t: Transition, rewards: Floats) -> None:
        """Count a step, with the learners' (B, N) or (B, N, R) rewards."""
        rewards = rewards.astype(np.float64)
        net_import = t.imported - t.exported
        before = net_import if self._net_import is None else self._net_import
        terms = {
            "return": rewards.sum(axis=2) if rewards.ndim == 3 else rewards,
            "cost": t.cost,
            "comfort": t.comfort,
            "need": t.need + t.used_by_devices,
            "unmet": positive(t.need - t.consumption),
            "discharged": positive(-t.battery_flow) / self._params.batteries.store.payout,
            "imported": t.imported,
            "carbon": t.imported * t.carbon_intensity,
            "generated": t.produced + t.pool,
            "exported": t.exported,
            "curtailed": t.curtailed,
            "unserved": t.unserved,
            "ramps": np.abs(net_import - before),
            "worst_comfort": t.comfort.min(axis=1),
            "equity": 1 - t.inequality,
        }
        if self._params.operator is not None:
            terms["surcharge"] = t.surcharge
            terms["cost"] = t.cost - t.surcharge  # which is a transfer, and no cost to society
        if rewards.ndim == 3:
            terms["objectives"] = rewards
        peaks = {"imported": t.imported}
        flow, wiring = t.network_state, t.params.wiring
        if flow is not None and wiring is not None:
            terms["bill"] = t.bill
            terms["dimmed"] = t.dimmed
            terms["overload"] = total(flow.excess) * t.step_hours
            terms["overloaded"] = (flow.margin.max(axis=1) > _NOTICEABLE).astype(np.float64)
            terms["losses"] = t.wire_losses
            terms["unconverged"] = (~flow.converged).astype(np.float64)
            peaks["loading"] = flow.loading.max(axis=1)
            peaks["voltage"] = flow.voltage.max(axis=1)
            peaks["negated_voltage"] = -flow.voltage.min(axis=1)
        for name, values in terms.items():
            self._sums[name] = self._sums.get(name, 0.0) + values
        for name, values in peaks.items():
            self._peaks[name] = np.maximum(self._peaks.get(name, -np.inf), values)
        self._net_import = net_import
        self._steps += 1

    def worlds(self) -> Columns:
        """Each world's KPIs, (B,)."""
        sums, hours = self._sums, self._params.step_hours
        unmet, generated = total(sums["unmet"]), sums["generated"]
        used = generated - sums["exported"] - sums["curtailed"]
        columns = {
            "return": sums["return"].mean(axis=1),
            "cost": total(sums["cost"]),
            "carbon": sums["carbon"],
            "peak_import": self._peaks["imported"] / hours,
            "ramping": sums["ramps"] / hours,
            "self_sufficiency": positive(1 - divide(sums["imported"] + unmet, total(sums["need"]))),
            "self_consumption": divide(positive(used), generated),
            "curtailment": sums["curtailed"],
            "battery_cycles": divide(total(sums["discharged"]), self._params.capacity.sum(axis=-1)),
            "mean_comfort": sums["comfort"].mean(axis=1) / self._steps,
            "worst_comfort": sums["worst_comfort"] / self._steps,
            "unmet_need": unmet,
            "equity": sums["equity"] / self._steps,
            "imported": sums["imported"],
            "exported": sums["exported"],
        }
        if self._params.family.has_bills:
            columns["unserved"] = total(sums["unserved"])
        if self._params.wiring is not None:
            columns |= self._of_network()
        columns |= {name: total(sums[name]) for name in ("dimmed", "surcharge") if name in sums}
        for name, returns in self._objectives().items():
            columns[name] = returns.mean(axis=1)
        return columns

    def agents(self, learners: Ints) -> Columns:
        """Each learner's KPIs, (B, N)."""
        sums = self._sums
        of_all = {"cost": sums["cost"]}
        of_all |= {name: sums[name] for name in ("bill", "dimmed", "surcharge") if name in sums}
        of_all["battery_cycles"] = divide(sums["discharged"], self._params.capacity)
        of_all["mean_comfort"] = sums["comfort"] / self._steps
        of_all["unmet_need"] = sums["unmet"]
        if self._params.family.has_loads:
            of_all["unserved"] = sums["unserved"]
        of_learners = {name: values[:, learners] for name, values in of_all.items()}
        return {"return": sums["return"], **of_learners, **self._objectives()}

    def _objectives(self) -> Columns:
        """Each learner's return for each entry of a vector reward."""
        if "objectives" not in self._sums:
            return {}
        returns = self._sums["objectives"]
        return {f"return_{name}": returns[..., k] for k, name in enumerate(self._reward_names)}

    def _of_network(self) -> Columns:
        sums, peaks = self._sums, self._peaks

        def if_solved(values: Floats) -> Floats:
            """One step without a power flow leaves the episode without a true figure."""
            return np.where(sums["unconverged"] > 0, np.nan, values)

        return {
            "bill": total(sums["bill"]),
            "overload": sums["overload"],  # what the cost is charged for, with a flow or without
            "peak_loading": if_solved(peaks["loading"]),
            "lowest_voltage": if_solved(-peaks["negated_voltage"]),
            "losses": if_solved(sums["losses"]),
            "unconverged": sums["unconverged"],
            "highest_voltage": if_solved(peaks["voltage"]),
            "overloaded_hours": sums["overloaded"] * self._params.step_hours,
        }


def benefit(agents: Columns, reference: Columns, in_money: bool) -> Floats:
    """What each agent gains over the reference baseline: in money, or else in return."""
    if in_money:
        gain = reference["cost"] - agents["cost"]
    else:
        gain = agents["return"] - reference["return"]
    return np.where(np.abs(gain) > 1e-9, gain, 0.0)


def gini(values: Floats) -> Floats:
    """`sum|a - b| over all pairs / (2 N sum|a|)`, which stays within 0 and 1 with losses too."""
    agents = values.shape[1]
    # Sorted, a value is the larger in its pairs with all before it, and the smaller in the rest.
    weights = 2 * np.arange(agents) - (agents - 1)
    half_of_pairs = total(np.sort(values, axis=1) * weights)
    return positive(divide(half_of_pairs, agents * total(np.abs(values))))


def score(cost: Floats, reference: Floats, optimal: Floats) -> Floats:
    """Each episode's saving over the mean possible saving.

    It is NaN where nothing can be saved, and where any episode's optimum is not known.
    """
    possible = float((reference - optimal).mean())
    rounding = 1e-9 * (1 + np.abs(reference).mean())
    return (reference - cost) / (possible if possible > rounding else np.nan)
