"""All policies on the same seeds, in one call."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
import pandas as pd

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.envs.options import Options
from smartgrid_pz.evaluation import kpis
from smartgrid_pz.evaluation.baselines import names_for
from smartgrid_pz.evaluation.play import Run
from smartgrid_pz.evaluation.result import Result
from smartgrid_pz.evaluation.setting import Setting
from smartgrid_pz.evaluation.study import Policies, Progress, Study
from smartgrid_pz.scenarios.catalogue import Source


def evaluate(
    scenario: Source = "commons",
    policies: Policies = None,
    seeds: Iterable[int] = range(10),
    *,
    score: bool = True,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Result:
    """Play one episode of each seed with each policy.

    Args:
        scenario: A name, the path of a TOML file, or a `World`.
        policies: Baselines' names and functions, as a list or by name. None is all baselines.
        seeds: Each gives the episode of `parallel_env` with that seed.
        score: In battery mode, also solve for the optimum and score each episode against it.
        n_jobs: The number of workers, as joblib takes it.
        progress: Is called with the share of the work that is done.
        options: Those of `parallel_env`, such as `split="test"`.
    """
    study = Study(scenario, policies, seeds, options)
    task, entries = study.task, list(study.policies.items())
    scored = checks.flag("score", score) and "optimum" in names_for(task)
    for reference in ["idle", "optimum"] if scored else ["idle"]:
        if reference not in study.policies.values():
            entries.append((reference, reference))
    runs = study.play(entries, n_jobs, progress)
    baselines = {p: run for (_, p), run in zip(entries, runs, strict=True) if isinstance(p, str)}
    idle, grid = baselines["idle"], task.engine.grid
    types = np.array([profile.name for profile in grid.profiles], dtype=object)
    who = {
        "seed": np.repeat(study.seeds, len(task.agents)),
        "agent": task.agents * len(study.seeds),
        "type": np.tile(types[grid.kind[task.learners]], len(study.seeds)),
    }

    def scores(run: Run) -> Floats:
        return kpis.score(*(r.worlds["cost"] for r in (run, idle, baselines["optimum"])))

    episodes, agents, trajectories, speeds = [], [], [], {}
    for name, run in zip(study.policies, runs, strict=False):
        benefit = kpis.benefit(run.agents, idle.agents, task.engine.rules.battery_mode)
        fairness = {"benefit_gini": kpis.gini(benefit), "worse_off": (benefit < 0).mean(axis=1)}
        table = pd.DataFrame({"policy": name, "seed": study.seeds, **run.worlds, **fairness})
        if scored:
            table.insert(4, "score", scores(run))
        episodes.append(table)
        each = {key: values.ravel() for key, values in (run.agents | {"benefit": benefit}).items()}
        agents.append(pd.DataFrame({"policy": name, **who, **each}))
        first = {"policy": name, "seed": study.seeds[0]}
        trajectories.append(pd.DataFrame([first | step for step in run.trajectory]))
        speeds[name] = len(study.seeds) * task.max_cycles / run.seconds

    setting = Setting(
        scenario=task.name,
        split=options.get("split"),
        steps=task.max_cycles,
        step_hours=grid.calendar.step_hours,
        rewards=[reward.name for reward in task.rewards],
        battery_mode=task.engine.rules.battery_mode,
        steps_per_second=speeds,
        optimal_scores=dict(zip(study.seeds, scores(baselines["optimum"]), strict=True))
        if scored
        else {},
    )
    tables = (pd.concat(parts, ignore_index=True) for parts in (episodes, agents, trajectories))
    return Result(next(tables), next(tables), next(tables), setting)
