"""`smartgrid-pz train`: `train` as a command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from smartgrid_pz.cli import shared
from smartgrid_pz.core import checks
from smartgrid_pz.core.extras import needing
from smartgrid_pz.learning.folder import Folder
from smartgrid_pz.learning.train import showing
from smartgrid_pz.output import terminal
from smartgrid_pz.policies.learnt import LearntPolicy

MOST_SEEDS = 1000
_RUNS = Path("runs")


def train(
    scenario: Annotated[str, Argument(help="A name from `list`, or a TOML file.")] = "feeder",
    method: Annotated[str, Option(help="ippo, mappo or gradient.")] = "ippo",
    seeds: Annotated[str, Option(help="How many, from 0; or which, as in 3,5,8 or 3-4.")] = "1",
    out: Annotated[Path, Option(help="The folder for the policies and their curves.")] = _RUNS,
    steps: Annotated[int | None, Option(help="Agent-steps. Default: 20 to 90 million.")] = None,
    split: Annotated[str | None, Option(help="What to train on. Default: fit.")] = None,
    reward: shared.Rewards = None,
    observations: Annotated[list[str] | None, Option(help="A feature or a set. Repeat it.")] = None,
    operator: shared.OperatorName = None,
) -> None:
    """Train a policy for each seed. Ctrl-C keeps the best so far, marked as unfinished."""
    with terminal.plain_errors():
        chosen = shared.seeds_of(seeds, most=MOST_SEEDS)
        checks.distinct("seed", map(str, chosen))
        with needing("jax", "train"):
            from smartgrid_pz.learning.run import METHODS, MOST_SEED, Run, Training

        checks.count("each of --seeds", max(chosen), 0, MOST_SEED)
        folder = Folder(out, checks.choice("method", method, METHODS))
        folder.check(chosen)
        options = {
            "split": split,
            "rewards": reward or None,
            "observations": observations or None,
            "operator": shared.load_operator(operator),
        }
        training = Training(scenario, method, steps, None, options)
        for seed in chosen:
            run = Run(training, seed)
            try:
                with shared.ending_workers_on_sigterm(), showing(f"{method}, seed {seed}") as show:
                    run.learn(show)
            finally:  # also after Ctrl-C, SIGTERM or an error
                _keep(folder, seed, run.policy())


def _keep(folder: Folder, seed: int, policy: LearntPolicy | None) -> None:
    if policy is None:
        return
    if policy.finished < 1:
        done = int(100 * policy.finished)
        terminal.err.print(f"Seed {seed} stopped at {done}%, so its policy is marked unfinished.")
    shared.show_written(folder.add(seed, policy))
