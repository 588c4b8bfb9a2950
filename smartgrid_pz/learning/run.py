"""One method on one task: its updates in rounds, with a validation score after each."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import jax
import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.envs.jax import JaxEnv
from smartgrid_pz.envs.jax_factory import jax_env
from smartgrid_pz.envs.options import (
    ScenarioLike,
    is_named_suite,
    played_split,
    resolve,
    scenario_or_suite,
)
from smartgrid_pz.learning import gradient, ippo, mappo
from smartgrid_pz.learning.judge import Judge, some_cases
from smartgrid_pz.learning.learner import Carry, Learner, standardiser
from smartgrid_pz.learning.setup import task_for
from smartgrid_pz.learning.years import shuffled_years
from smartgrid_pz.policies.learnt import LearntPolicy
from smartgrid_pz.policies.policy_files import Contents
from smartgrid_pz.scenarios.splits import ALL
from smartgrid_pz.scenarios.suite import Suite

METHODS = {"ippo": ippo, "mappo": mappo, "gradient": gradient}
STEPS = 20_000_000
# A suite has far more to learn from. On `streets`, these take under ten CPU minutes.
SUITE_STEPS = {"ippo": 60_000_000, "mappo": 60_000_000, "gradient": 90_000_000}
MOST_STEPS = 10**11
MOST_SEED = 2**31 - 1
_ROUNDS = 10
_MOST_FAILURES = 24  # steps of the optimiser in a row
Report = Callable[[float, float], None]  # is told the share that is done, and the latest score


class Training:
    """All that the seeds of a training share. The arguments are those of `train`."""

    def __init__(
        self,
        scenario: ScenarioLike,
        method: str,
        steps: int | None,
        validation: ScenarioLike | None,
        options: Mapping[str, Any],
    ) -> None:
        self.method = checks.choice("method", method, METHODS)
        if steps is not None:
            steps = checks.count("steps", steps, 1, MOST_STEPS)
        given = {name: value for name, value in options.items() if value is not None}
        if given.pop("vector_reward", False):
            raise ValueError("train learns from one reward, so vector_reward must be False")
        if given.pop("scripted", None):
            raise ValueError("train needs an optimum to score against, so scripted must be None")

        # A bundled suite goes by its name, since the split chooses its cases.
        whole = scenario if is_named_suite(scenario) else scenario_or_suite(scenario)
        _check_held_out(whole, given.get("split"), validation)
        fitted, _ = resolve(whole, {"split": given.get("split")})
        self.steps = steps or (SUITE_STEPS[method] if isinstance(fitted, Suite) else STEPS)
        task = task_for(method, fitted, given)
        self._source, _ = resolve(whole, task)
        if validation is None:
            validation = some_cases(whole) if isinstance(whole, Suite) else whole
        self.judge = Judge(validation, task)

    @cached_property
    def env(self) -> JaxEnv:
        """What every seed trains in."""
        return jax_env(shuffled_years(self._source), autoreset=False, split=ALL)

    @property
    def steps_per_update(self) -> int:
        episodes: int = METHODS[self.method].EPISODES
        return episodes * self.env.max_cycles * len(self.env.agents)

    @property
    def updates(self) -> int:
        return max(1, round(self.steps / self.steps_per_update))

    @cached_property
    def learner(self) -> Learner:
        first, update = METHODS[self.method].learner(self.env, self.updates)
        return Learner(first, jax.jit(update))


def _check_held_out(
    source: ScenarioLike, split: str | None, validation: ScenarioLike | None
) -> None:
    """Refuse to learn from test data that the caller has not named as what to train on."""
    is_named = split is not None or (isinstance(source, Suite) and source.split is not None)
    if not is_named and played_split(source, None, "fit") == "test":
        raise ValueError(
            "all of this scenario's weeks are test weeks, which train leaves alone. Give it other "
            'weeks, or name split="test"'
        )
    if validation is not None and played_split(validation, None, "validation") == "test":
        raise ValueError(
            "validation must not be test data, since train keeps the policy that does best on it"
        )


class Run:
    """The training of one seed. If anything stops it, it still has its best policy so far."""

    def __init__(self, training: Training, seed: int) -> None:
        self._training, self._seed = training, checks.count("seed", seed, 0, MOST_SEED)
        self._curve: list[tuple[int, float]] = []
        self._finished = 0.0
        self._best: Contents | None = None
        self._best_score = math.nan

    def policy(self) -> LearntPolicy | None:
        """The one with the best validation score, or before any score the latest. It is None
        before the first update."""
        if self._best is None:
            return None
        curve = np.reshape(self._curve, (-1, 2))
        return LearntPolicy(dataclasses.replace(self._best, curve=curve, finished=self._finished))

    def learn(self, report: Report) -> None:
        """Do all of the updates."""
        training = self._training
        env, learner = training.env, training.learner
        updates, steps_per_update = training.updates, training.steps_per_update
        scales_key, weights_key, updates_key = jax.random.split(jax.random.key(self._seed), 3)
        carry = learner.first(jax.jit(standardiser)(env, scales_key), weights_key)

        score = math.nan
        for done in range(1, updates + 1):
            key = jax.random.fold_in(updates_key, done)
            carry = learner.update(env, carry, key, done / updates)
            self._check_finite(carry, min(_MOST_FAILURES, updates), done * steps_per_update)
            if not self._curve:
                self._best = self._contents(env, carry)
            if done * _ROUNDS // updates > len(self._curve):
                score = self._score(self._contents(env, carry), done * steps_per_update)
            self._finished = done / updates
            report(self._finished, score)

    def _check_finite(self, carry: Carry, most_failures: int, steps: int) -> None:
        weights = jax.tree.leaves(carry.networks["actor"])
        if carry.failures >= most_failures or not all(np.isfinite(each).all() for each in weights):
            raise FloatingPointError(
                f"{self._training.method} stopped after {steps:,} steps: its updates stay NaN or "
                "infinite. Check your reward, features and devices for a division by 0 or a root "
                "of 0; JAX_DEBUG_NANS=1 shows the place"
            )

    def _score(self, contents: Contents, steps: int) -> float:
        """Keep a policy if it is the best. Where scores are NaN, that is the latest."""
        score = self._training.judge(LearntPolicy(contents))
        if math.isnan(self._best_score) or score >= self._best_score:
            self._best, self._best_score = contents, score
        self._curve.append((steps, score))
        return score

    def _contents(self, env: JaxEnv, carry: Carry) -> Contents:
        weights = {**carry.scales, **carry.networks["actor"]}
        return Contents(
            method=self._training.method,
            mode=env.task.mode.name,
            devices=env.task.mode.devices,
            features=env.task.observer.entries,
            weights={name: np.asarray(values) for name, values in weights.items()},
            curve=np.empty((0, 2)),
            finished=1.0,  # as the judge is to take it; `policy` has the true share
        )
