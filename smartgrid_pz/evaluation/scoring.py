"""Playing a study's policies beside the reference and the optimum, and making the `Result`."""

import dataclasses
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.envs.options import ScenarioLike
from smartgrid_pz.evaluation import kpis, probe
from smartgrid_pz.evaluation.fingerprints import fingerprint, recipe_of
from smartgrid_pz.evaluation.play import Entry
from smartgrid_pz.evaluation.recording import Run, Week
from smartgrid_pz.evaluation.result import Result
from smartgrid_pz.evaluation.setting import (
    NO_OPERATOR,
    PolicyFacts,
    Setting,
    changed_options,
    row_name,
    versions,
)
from smartgrid_pz.evaluation.study import Policies, Progress, Study, by_name, opened
from smartgrid_pz.evaluation.wrapped import Wrapped
from smartgrid_pz.output.text import printable
from smartgrid_pz.planning.solver import GAP
from smartgrid_pz.policies.learnt import LearntPolicy
from smartgrid_pz.scenarios.suite import Suite
from smartgrid_pz.specs.operator import operator_name

Methods = Policies | Mapping[str, Entry | Sequence[Entry]]  # in a dict, a list is a method's runs
# An optimum's open gap, as a share of the saving. On a network, its tangents always leave one.
_STATED_GAP = 0.01  # above this, a caption states that of a network
_WARNED_GAP = 0.02  # from this on, any gap is worth a warning too


class Caveat(UserWarning):
    """What a caption says of missing or doubtful figures, for those who read the tables alone."""


class _Optimum(NamedTuple):
    """What scores need of the optimum, by episode."""

    cost: Floats  # NaN where it ran out of time
    gap: Floats  # how far that may lie above the least possible


class _Yardstick(NamedTuple):
    """A baseline that plays without an operator, as those do that score 0 and 1."""

    name: str


_Key = _Yardstick | str | int  # of what is played


class Contest:
    """Methods, each with one or more runs, on the same episodes."""

    def __init__(
        self,
        scenario: ScenarioLike,
        methods: Methods,
        seeds: Iterable[int],
        options: Mapping[str, Any],
        *,
        learn: bool,
        time_limit: float,
        resets: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        """`resets` makes it a benchmark: it has each seed's "start" or "case"."""
        scenario = opened(scenario)
        runs = None if methods is None else named_runs(methods)
        entries = None if runs is None else each_run(runs)
        study = Study(
            scenario,
            entries,
            seeds,
            options,
            resets=resets,
            learn=learn,
            time_limit=time_limit,
            keeps_week=True,
            usual_split="test" if resets else "validation",
        )
        self._study, self._resets = study, resets or {}
        self._operator = operator_name(study.params.operator)
        self._methods = runs or named_runs(study.policies)
        self._options = changed_options(scenario, study.source, options, time_limit)
        self._versions = versions(scenario, study.source, options)
        scripted = options.get("scripted") or {}
        self._recipe = None if scripted else recipe_of(study.source)
        self._fingerprint = None
        if self._recipe is None:  # which spares building every case
            self._fingerprint = fingerprint(study.source, study.case_numbers, scripted)

    def play(self, score: bool, n_jobs: int | None, progress: Progress | None) -> Result:
        """If an error or Ctrl-C ends it, the exception's `finished` is the result of the runs that
        had been played, if any had."""
        study = self._study
        is_scored = checks.flag("score", score) and "optimum" in study.baselines
        stored = self._stored_optimum() if is_scored else None

        # The reference goes first, since every row needs it.
        reference = _Yardstick(study.params.family.reference)
        to_play: dict[_Key, tuple[str, Entry]] = {reference: (reference.name, reference.name)}
        keys = {
            name: self._key(number, entry)
            for number, (name, entry) in enumerate(study.policies.items())
        }
        for name, entry in study.policies.items():
            to_play.setdefault(keys[name], (name, entry))
        if is_scored and stored is None:
            to_play.setdefault(_Yardstick("optimum"), ("optimum", "optimum"))
        unoperated = []
        if self._operator != NO_OPERATOR:
            unoperated = [place for place, key in enumerate(to_play) if isinstance(key, _Yardstick)]
        played: dict[_Key, Run] = {}

        def so_far() -> Result:
            runs = {name: played[key] for name, key in keys.items() if key in played}
            optimum = stored
            if is_scored and _Yardstick("optimum") in played:
                optimum = _solved_optimum(played[_Yardstick("optimum")])
            return self._result(runs, played[reference], optimum)

        try:
            runs = study.play(list(to_play.values()), n_jobs, progress, unoperated=unoperated)
            for key, run in zip(to_play, runs, strict=True):
                played[key] = run
        except BaseException as error:
            if any(key in played for key in keys.values()):
                error.finished = so_far()  # type: ignore[attr-defined]
            raise
        result = so_far()
        setting = result.setting
        if setting.open_gap < _WARNED_GAP:
            setting = dataclasses.replace(setting, open_gap=0.0)
        caveats = setting.caveats(result.episodes)
        if caveats:
            warnings.warn(printable(" ".join(caveats)), Caveat, stacklevel=3)
        return result

    def _key(self, number: int, entry: Entry) -> _Key:
        """Entries with one key are played once: a baseline is, however many names it has."""
        if not isinstance(entry, str):
            return number
        return _Yardstick(entry) if self._operator == NO_OPERATOR else entry

    def _stored_optimum(self) -> _Optimum | None:
        """That of a bundled suite, if its costs on these cases come with it."""
        source = self._study.source
        if not isinstance(source, Suite) or source.stored_costs is None:
            return None
        _, cost, bound = source.stored_costs[self._study.case_numbers].T
        return None if np.isnan(cost).any() else _Optimum(cost, cost - bound)

    def _result(self, runs: Mapping[str, Run], reference: Run, optimum: _Optimum | None) -> Result:
        episodes, agents, steps, facts = [], [], [], {}
        each_agent = self._each_agent()
        for method, entries in self._methods.items():
            own = {name: runs[name] for name in entries if name in runs}
            if not own:
                continue
            who = {"policy": method}
            if self._operator != NO_OPERATOR:
                who["operator"] = self._operator
            for number, run in enumerate(own.values()):
                which = who | {"run": number}
                by_episode, by_agent = self._columns(run, reference, optimum)
                episodes.append(pd.DataFrame(which | by_episode))
                agents.append(pd.DataFrame(which | each_agent | by_agent))
            week = next(iter(own.values())).week
            assert week is not None
            steps += [who | {"seed": self._study.seeds[0]} | step for step in week.trajectory]
            facts[row_name(method, self._operator)] = self._facts(own, week)
        return Result(
            pd.concat(episodes, ignore_index=True),
            pd.concat(agents, ignore_index=True),
            pd.DataFrame(steps),
            self._setting(facts, reference, optimum),
        )

    def _each_episode(self) -> dict[str, Any]:
        """The columns that say which episode a row is."""
        study = self._study
        if isinstance(study.source, Suite):
            return {"seed": study.seeds, "case": study.case_numbers}
        return {"seed": study.seeds}

    def _each_agent(self) -> dict[str, Any]:
        """The columns that say which episode and agent a row is."""
        study = self._study
        names, learners = study.task.agents, study.task.learners
        are_alike = study.cases.scenarios.streets is not None  # so that no case need be built
        types = {}
        for case in dict.fromkeys(study.case_numbers):
            params = study.params if are_alike else study.cases.params(case)
            types[case] = np.array(params.agent_types, object)[learners]
        columns = {name: np.repeat(each, len(names)) for name, each in self._each_episode().items()}
        return {
            **columns,
            "agent": np.tile(np.array(names, object), len(study.seeds)),
            "type": np.concatenate([types[case] for case in study.case_numbers]),
        }

    def _columns(
        self, run: Run, reference: Run, optimum: _Optimum | None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """A run's figures by episode, and by episode and agent."""
        cost, reference_cost = run.worlds["cost"], reference.worlds["cost"]
        benefit = kpis.benefit(run.agents, reference.agents, self._study.params.family.has_bills)
        by_episode = self._each_episode() | {"return": run.worlds["return"], "cost": cost}
        if optimum is not None:
            by_episode["score"] = kpis.score(cost, reference_cost, optimum.cost)
        by_episode |= run.worlds
        by_episode["benefit_gini"] = kpis.gini(benefit)
        by_episode["worse_off"] = (benefit < 0).mean(axis=1)
        if "start" in self._resets:
            by_episode["start"] = self._resets["start"]
        by_episode["reference_cost"] = reference_cost
        by_episode["optimal_cost"] = np.nan if optimum is None else optimum.cost
        by_agent = run.agents | {"benefit": benefit}
        return by_episode, {name: values.ravel() for name, values in by_agent.items()}

    def _facts(self, runs: Mapping[str, Run], week: Week) -> PolicyFacts:
        """Those of a method, from its runs by name."""
        study = self._study
        first = next(iter(runs.values()))
        sights = []
        if self._resets:
            matches = [study.matches(name, study.policies[name], 1)[0] for name in runs]
            sights = [probe.sees(match, study.simulator) for match in matches]
        return PolicyFacts(
            operator=self._operator,
            options=self._options,
            sees=probe.widest(sight.level for sight in sights) if sights else None,
            declared=any(sight.declared for sight in sights),
            finished=tuple(_finished(study.policies[name]) for name in runs),
            late=any(timed_out for run in runs.values() for _, timed_out in run.gaps),
            steps_per_second=len(study.seeds) * study.task.max_cycles / first.seconds,
            worst_step=week.worst_step,
            worst_flow=week.worst_flow,
            film=week.film,
            by_hour=week.by_hour,
        )

    def _setting(
        self, facts: dict[str, PolicyFacts], reference: Run, optimum: _Optimum | None
    ) -> Setting:
        study = self._study
        return Setting(
            scenario=study.source.name,
            split=study.split,
            steps=study.task.max_cycles,
            step_hours=study.params.step_hours,
            rewards=[reward.name for reward in study.task.rewards],
            in_money=study.params.family.has_bills,
            versions=self._versions,
            policies=facts,
            reference=study.params.family.reference,
            open_gap=_open_gap(reference, optimum, study.params.wiring is not None),
            timed_out=optimum is not None and bool(np.isnan(optimum.cost).any()),
            recipe=self._recipe,
            fingerprint=self._fingerprint,
            first_case=study.scenario.name if isinstance(study.source, Suite) else None,
            network=study.scenario.network_in_use,
            agents=tuple(study.params.names) if study.params.wiring else (),
        )


def named_runs(methods: Methods) -> dict[str, dict[str, Entry]]:
    """Each method's runs, under names that no other run has."""
    named: dict[str, dict[str, Entry]] = {}
    taken: set[str] = set()
    for method, given in by_name(methods).items():
        runs = given if isinstance(given, list | tuple) else [given]
        if not runs:
            raise ValueError(f"policy {method!r} must have at least one run")
        named[method] = {}
        for number, run in enumerate(runs):
            name = f"{method}, run {number}" if len(runs) > 1 else method
            if name in taken:
                raise ValueError(f"{name!r} is a method's name and a run of another: rename one")
            taken.add(name)
            named[method][name] = run
    return named


def each_run(methods: Mapping[str, Mapping[str, Entry]]) -> dict[str, Entry]:
    """All methods' runs together, by name."""
    return {name: run for runs in methods.values() for name, run in runs.items()}


def _finished(policy: object) -> float:
    """The share of its training that was done. For a team, it is its members' least."""
    if isinstance(policy, Wrapped):
        return _finished(policy.policy)
    if isinstance(policy, LearntPolicy):
        return policy.finished
    return min(map(_finished, getattr(policy, "members", ())), default=1.0)


def _solved_optimum(run: Run) -> _Optimum:
    gaps = np.array([gap for gap, _ in run.gaps])
    timed_out = np.array([timed_out for _, timed_out in run.gaps])
    return _Optimum(np.where(timed_out, np.nan, run.worlds["cost"]), gaps)


def _open_gap(reference: Run, optimum: _Optimum | None, has_network: bool) -> float:
    """The share of the possible saving that the optimum may have missed, if it is worth a word."""
    if optimum is None or np.isnan(optimum.cost).any():
        return 0.0
    gap = float(optimum.gap.sum())
    possible = float((reference.worlds["cost"] - optimum.cost).sum()) + gap
    if gap <= 1e-3 or possible <= 0:
        return 0.0
    share = gap / possible
    return share if share > (_STATED_GAP if has_network else GAP) else 0.0
