"""A scenario, some policies and some seeds, checked once and then spread over workers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.envs.options import Policy
from smartgrid_pz.envs.task import Task
from smartgrid_pz.evaluation.baselines import names_for
from smartgrid_pz.evaluation.optimum import check_provable
from smartgrid_pz.evaluation.play import Match, Run, joined
from smartgrid_pz.scenarios.catalogue import PRESETS, Source
from smartgrid_pz.world.world import World

Entry = str | Policy
Policies = Entry | Sequence[Entry] | Mapping[str, Entry] | None
Progress = Callable[[float], None]  # is told the share of the work that is done


class Study:
    """Plays policies on the same seeds."""

    def __init__(
        self, scenario: Source, policies: Policies, seeds: Iterable[int], options: Mapping[str, Any]
    ) -> None:
        if not isinstance(seeds, Iterable) or isinstance(seeds, str):
            raise ValueError(f"seeds must be a list of seeds, such as range(10), not {seeds!r}")
        if isinstance(seeds, range):
            checks.size("the number of seeds", len(seeds), checks.MAX_SLOTS)
        self.seeds = [checks.count("seed", seed, 0, 2**63 - 1) for seed in seeds]
        if not self.seeds or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds must hold at least one seed, and no duplicate")
        self.task = Task(scenario, len(self.seeds), options)
        self.policies = self._named(names_for(self.task) if policies is None else policies)
        if not isinstance(scenario, World) and scenario not in PRESETS:
            scenario = Path(scenario).absolute()  # a worker may be in another folder
        self._scenario, self._options = scenario, options

    def _named(self, policies: Any) -> dict[str, Entry]:
        if isinstance(policies, Mapping):
            pairs = [(str(name), policy) for name, policy in policies.items()]
        else:
            single = isinstance(policies, str) or not isinstance(policies, Iterable)
            entries = [policies] if single else policies
            pairs = [(p if isinstance(p, str) else checks.name_of(p), p) for p in entries]
            pairs = [(f"policy {k}" if n == "<lambda>" else n, p) for k, (n, p) in enumerate(pairs)]
        if not pairs:
            raise ValueError("policies must hold at least one policy")
        checks.distinct("policy", [name for name, _ in pairs])
        for name, policy in pairs:
            if policy == "optimum":
                check_provable(self.task)
            if isinstance(policy, str):
                checks.choice("policy", policy, names_for(self.task))
            elif not callable(policy) or isinstance(policy, type):
                raise ValueError(
                    f"policy {name!r} must be a baseline's name or f(observations) -> actions, "
                    f"not {policy!r}"
                )
        return dict(pairs)

    def play(
        self,
        entries: Sequence[tuple[str, Entry]],
        n_jobs: int | None,
        progress: Progress | None,
        *,
        keep_learners: bool = True,
    ) -> list[Run]:
        """A run for each named entry.

        Baselines treat each world by itself, so their seeds are spread over the workers. A
        user's policy gets all seeds in one batch, since its actions may depend on the batch.
        With `keep_learners`, one that learns plays in this process, so that it keeps its lessons.
        """
        if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or not n_jobs):
            raise ValueError(
                f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}"
            )
        workers = joblib.effective_n_jobs(n_jobs)
        size = -(-len(self.seeds) // workers)
        parts = [self.seeds[first : first + size] for first in range(0, len(self.seeds), size)]
        groups = [
            [
                Match(self._scenario, self._options, name, policy, seeds)
                for seeds in (parts if isinstance(policy, str) else [self.seeds])
            ]
            for name, policy in entries
        ]
        matches = [match for group in groups for match in group]
        done, steps = 0, self.task.max_cycles

        def advance(by: int = 1) -> None:
            nonlocal done
            done += by
            if progress:
                progress(done / (len(matches) * steps))

        runs: dict[int, Run] = {}
        sent = [m for m in matches if not (keep_learners and hasattr(m.policy, "learn"))]
        if workers > 1:
            pool = joblib.Parallel(n_jobs, return_as="generator" if progress else "list")
            for match, run in zip(sent, pool(joblib.delayed(m.play)() for m in sent), strict=True):
                runs[id(match)] = run
                advance(steps)
        return [joined([runs.get(id(m)) or m.play(advance) for m in group]) for group in groups]
