"""`train`, which loads JAX only when it is called."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Unpack

from smartgrid_pz.core.extras import needing
from smartgrid_pz.envs.options import Options, ScenarioLike
from smartgrid_pz.output import terminal
from smartgrid_pz.policies.learnt import LearntPolicy


def train(
    scenario: ScenarioLike = "feeder",
    method: str = "ippo",
    *,
    seed: int = 0,
    steps: int | None = None,
    validation: ScenarioLike | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[Options],
) -> LearntPolicy:
    """Train one policy that all agents share. It needs `[jax]`, and uses a GPU if JAX has one.

    Ctrl-C ends it with a warning, and returns the best policy so far. That policy's `finished` is
    below 1, and every table marks it.

    Args:
        scenario: One with an optimum, in any form that `evaluate` takes.
        method: "ippo", "mappo" or "gradient".
        seed: Decides the first weights, the episodes and the noise.
        steps: Agent-steps, to which the schedules stretch. By default they are 20 million, or on a
            suite 60 million for PPO and 90 million for "gradient".
        validation: What to score on as it goes, which must not be test data. By default it is the
            split "validation", or else some of the episodes that it trains on.
        progress: Is called with the share that is done, in place of a bar on the terminal.
        options: Those of `parallel_env`. The `split` is "fit" where there is one. The action
            mode, the reward and the features suit the method, unless they are given.

    Returns:
        The policy with the best of ten validation scores, which has `save` and `curve`.

    Raises:
        ImportError: JAX is not installed.
        ValueError: An argument is not valid, or the scenario has no optimum.
        FloatingPointError: The updates stay NaN.

    Example:
        >>> policy = sg.train("feeder", "ippo")  # doctest: +SKIP
    """
    with needing("jax", "train"):
        from smartgrid_pz.learning.run import Run, Training

    run = Run(Training(scenario, method, steps, validation, options), seed)
    try:
        if progress:
            run.learn(lambda share, score: progress(share))
        else:
            with showing(f"{method}, seed {seed}") as report:
                run.learn(report)
    except KeyboardInterrupt:
        if run.policy() is None:
            raise
        warnings.warn("training was interrupted; this is its best policy so far", stacklevel=2)
    policy = run.policy()
    assert policy is not None
    return policy


@contextmanager
def showing(title: str) -> Iterator[Callable[[float, float], None]]:
    """Yields a function that moves a bar on, and prints each new validation score."""
    shown = None

    def report(share: float, score: float) -> None:
        nonlocal shown
        advance(share)
        if not math.isnan(score) and score != shown:
            terminal.err.print(f"{title}: validation score {score:.3f} at {share:.0%}")
            shown = score

    with terminal.progress_bar(title) as advance:
        yield report
