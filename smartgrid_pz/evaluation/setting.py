"""What an evaluation played, and the caption that says so."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.core.calendar import WEEK_HOURS
from smartgrid_pz.core.checks import choice, listing, name_of
from smartgrid_pz.core.version import __version__
from smartgrid_pz.drawing.film import Film
from smartgrid_pz.envs.options import TASK_FIELDS, ScenarioLike, scenario_or_suite
from smartgrid_pz.network.flow import PowerFlow
from smartgrid_pz.network.network import Network
from smartgrid_pz.observations.feature import Feature
from smartgrid_pz.output.text import counted, printable
from smartgrid_pz.planning.deadline import OUT_OF_TIME, TIME_LIMIT
from smartgrid_pz.scenarios.catalogue import PRESETS, SUITES, VERSIONS, preset
from smartgrid_pz.scenarios.scenario import Scenario
from smartgrid_pz.scenarios.suite import Suite
from smartgrid_pz.specs.operator import operator_name

NO_OPERATOR = operator_name(None)  # in the column that tables have if any row has an operator


def row_name(policy: str, operator: str) -> str:
    """One policy may stand in a result once for each operator, so a row's name has both."""
    return policy if operator == NO_OPERATOR else f"{policy} under {operator}"


def with_row_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the rows' names as its `policy`, and without the column `operator`."""
    if "operator" not in table:
        return table
    names = list(map(row_name, table["policy"], table["operator"]))
    return table.assign(policy=names).drop(columns="operator")


@dataclass(frozen=True, kw_only=True)
class PolicyFacts:
    """What is known of one policy under one operator, beside its figures in the tables."""

    operator: str = NO_OPERATOR
    options: str = ""  # those that were not the scenario's own, as text
    sees: str | None = None  # what its actions depend on, if that was asked
    declared: bool = False  # whether `sees` is the policy's own word
    finished: tuple[float, ...] = ()  # by run: the share of its training that was done
    late: bool = False  # whether it is a planner that ran out of time
    steps_per_second: float | None = None
    # For the pictures, from the first week of its first run and seed:
    worst_step: int | None = None  # the most loaded one
    worst_flow: PowerFlow | None = None  # the network's state in that step
    film: Film | None = None
    by_hour: dict[str, Floats] = field(default_factory=dict)  # as in a `Week`

    @property
    def least_finished(self) -> float:
        return min(self.finished, default=1.0)


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What was played, and by whom."""

    scenario: str  # its name
    split: str | None  # None if the data has no splits
    steps: int  # in an episode
    step_hours: float
    rewards: list[str]
    in_money: bool  # needs are always served, so that policies differ in cost alone
    versions: dict[str, str]  # of the "package" and of the "scenario"
    policies: dict[str, PolicyFacts]  # by `row_name`, in the tables' order
    reference: str = "idle"  # the baseline that scores 0
    open_gap: float = 0.0  # the share of the possible saving that the optimum may have missed
    timed_out: bool = False  # whether the optimum ran out of time, which leaves no score
    # What tells its world from others. A result of release 0.3 or before has neither.
    recipe: dict[str, Any] | None = None  # a bundled task's "name", "version" and "sizes"
    fingerprint: dict[str, str] | None = None  # or else a hash of each of its parts
    first_case: str | None = None  # on a suite, the name of the case that the pictures show
    network: Network | None = None  # that the pictures show
    agents: Sequence[str] = ()  # all on that network, scripted ones too

    @property
    def has_operator(self) -> bool:
        return any(facts.operator != NO_OPERATOR for facts in self.policies.values())

    def policy_of(self, row: str) -> str:
        operator = self.policies[row].operator
        return row if operator == NO_OPERATOR else row.removesuffix(row_name("", operator))

    def row_of(self, name: str, among: Collection[str]) -> str:
        """The row that a user means. A policy's name will do, if it has only one."""
        of_policy = [row for row in among if self.policy_of(row) == name]
        if name not in among and len(of_policy) == 1:
            return of_policy[0]
        return choice("policy", name, among)

    def label(self, row: str) -> str:
        """A row's name as figures show it."""
        return row + self._mark(row)

    def name_columns(self) -> dict[str, list[str]]:
        """The first columns of a table of text, with a cell for each row."""
        columns = {"policy": [self.policy_of(row) + self._mark(row) for row in self.policies]}
        if self.has_operator:
            columns["operator"] = [facts.operator for facts in self.policies.values()]
        return columns

    def _mark(self, row: str) -> str:
        return " (unfinished)" if self.policies[row].least_finished < 1 else ""

    def episodes_in_words(self, episodes: pd.DataFrame) -> str:
        """Such as "13 test weeks", or "10 seeds on validation cases"."""
        count = episodes["seed"].nunique()
        unit = "case" if "case" in episodes else "week"
        has_split = self.split not in (None, "all")
        if not seeds_draw(episodes):
            words = counted(count, f"{self.split} {unit}" if has_split else unit)
            return words if has_split else f"{words} of all data"
        data = f"{self.split} {unit}s" if has_split else "all data"
        return f"{counted(count, 'seed')} on {data}"

    def caption(self, episodes: pd.DataFrame) -> str:
        """What a table of these episodes shows, and all that its reader must know."""
        is_week = self.steps * self.step_hours == WEEK_HOURS
        period = "week" if is_week else f"episode of {counted(self.steps, 'step')}"
        if seeds_draw(episodes):
            covered = "runs and seeds" if episodes["run"].any() else "seeds"
        else:
            covered = "runs and cases" if "case" in episodes else "runs, on these weeks"
        sentences = [
            f"{self.versions['scenario']}, {self.episodes_in_words(episodes)}, reward "
            f"{' + '.join(self.rewards)}; {self.versions['package']}.",
            f"Figures are means per {period}, with 95% Student intervals over {covered}.",
            *self.remarks(episodes),
            *self.caveats(episodes),
        ]
        return printable(" ".join(sentences))

    def remarks(self, episodes: pd.DataFrame) -> list[str]:
        """Sentences on what the caller chose: options, what a policy sees, and the scenario."""
        by_options: dict[str, list[str]] = {}
        for policy, facts in self.policies.items():
            by_options.setdefault(facts.options, []).append(policy)
        sentences = []
        for options, policies in by_options.items():
            if options:
                whose = f" of {listing(policies)}" if len(by_options) > 1 else ""
                sentences.append(f"Changed options{whose}: {options}.")
        declared = [policy for policy, facts in self.policies.items() if facts.declared]
        if declared:
            sentences.append(f"For {listing(declared)}, sees is as declared, and not probed.")
        if "score" in episodes and self.has_operator:
            sentences.append("The score's 0 and 1 are without an operator.")
        if "score" in episodes and episodes["score"].isna().all() and not self.timed_out:
            sentences.append(
                f"There is no score, since the optimum saves nothing against {self.reference}."
            )
        return sentences

    def caveats(self, episodes: pd.DataFrame) -> list[str]:
        """Sentences on why figures are missing, or are less than they seem."""
        sentences = []
        if self.timed_out:
            sentences.append(
                "There is no score, since the optimum ran out of time. Give it a longer time_limit."
            )
        elif self.open_gap and "score" in episodes and episodes["score"].notna().any():
            sentences.append(
                "The optimum has an open gap to its lower bound, so scores may be up to "
                f"{self.open_gap:.1%} too high."
            )
        if "unconverged" in episodes and episodes["unconverged"].any():
            failed = with_row_names(episodes[episodes["unconverged"] > 0])
            sentences.append(
                f"In {counted(int(failed['unconverged'].sum()), 'step')} of "
                f"{' and '.join(failed['policy'].unique())}, the load was so high that there is "
                "no power flow. Those episodes have an extrapolated overload, and no voltage, "
                "loading or losses."
            )
        late = [policy for policy, facts in self.policies.items() if facts.late]
        if late:
            sentences.append(f"{OUT_OF_TIME.format(listing(late))}.")
        for policy, facts in self.policies.items():
            if facts.least_finished < 1:
                sentences.append(_unfinished(policy, facts.finished))
        return sentences


def seeds_draw(episodes: pd.DataFrame) -> bool:
    """Whether seeds drew the episodes, as in `evaluate`. A benchmark plays each week from its
    `start`, or each case with its own number as the seed."""
    if "case" in episodes:
        return not episodes["case"].eq(episodes["seed"]).all()
    return "start" not in episodes


def _unfinished(policy: str, finished: tuple[float, ...]) -> str:
    stops = []
    for run, share in enumerate(finished):
        if share < 1:
            percent = f"{min(share, 0.99):.0%}"  # so that it is not rounded up to all
            stops.append(f"{percent} in run {run}" if len(finished) > 1 else percent)
    return f"The training of {policy} is unfinished: it stopped at {listing(stops)}."


def changed_options(
    source: ScenarioLike, played: Scenario | Suite, options: Mapping[str, Any], time_limit: float
) -> str:
    """The options that are not the scenario's own, as text."""
    changed = {}
    fields = [name for name in TASK_FIELDS if name != "operator"]  # which has a column
    given = [name for name in fields if options.get(name) is not None]
    if given:
        own, new = _first_case(scenario_or_suite(source)).resolved, _first_case(played).resolved
        changed = {n: options[n] for n in given if getattr(own, n) != getattr(new, n)}
    for name in ("num_agents", "weeks", "vector_reward", "scripted"):
        if options.get(name):
            changed[name] = options[name]
    if time_limit != TIME_LIMIT:
        changed["time_limit"] = time_limit
    return ", ".join(f"{name}={_as_text(value)}" for name, value in changed.items())


def _first_case(source: Scenario | Suite) -> Scenario:
    return source[0] if isinstance(source, Suite) else source


def _as_text(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        return f"[{listing(map(_as_text, value), 8)}]"
    return name_of(value) if callable(value) or isinstance(value, Feature) else str(value)


def versions(
    source: ScenarioLike, played: Scenario | Suite, options: Mapping[str, Any]
) -> dict[str, str]:
    """Those of the package and of the scenario."""
    return {
        "package": f"smartgrid-pz {__version__}",
        "scenario": _scenario_version(source, played, options),
    }


def _scenario_version(
    source: ScenarioLike, played: Scenario | Suite, options: Mapping[str, Any]
) -> str:
    """A preset's version comes with the options that make its episodes other ones."""
    name = played.name
    if name not in (SUITES if isinstance(played, Suite) else PRESETS):
        return f"{name} (no preset)"
    streets = played.streets if isinstance(played, Suite) else None
    is_bundled = streets is not None if isinstance(played, Suite) else source is preset(name)
    if source != name and not is_bundled:
        return f"{name} (changed)"
    parts = [f"{name}-v{VERSIONS[name]}", *(streets.changes if streets else ())]
    parts += [f"{key}={options[key]}" for key in ("num_agents", "max_cycles") if options.get(key)]
    if options.get("scripted"):
        parts.append("with scripts")
    return ", ".join(dict.fromkeys(parts))
