"""The tables of docs/rewards.md: each reward under trivial policies, and each rationing rule.

python benchmarks/reward_tables.py
"""

import numpy as np
from timing import print_table

import smartgrid_pz as sg

POLICIES, SEEDS = ["idle", "random", "fair", "greedy"], range(5)


def mean_rewards(scenario, names, policy):
    env = sg.batched_env(scenario, len(SEEDS), rewards=names, vector_reward=True)
    observations, _ = env.reset(seed=list(SEEDS))
    act, total = sg.baseline(policy), np.zeros(len(names))
    act.reset(env)
    for _ in range(env.max_cycles):
        observations, rewards, *_ = env.step(act(observations))
        total += rewards.mean(axis=(0, 1))
    return total / env.max_cycles


def rewards(scenario, names):
    means = np.array([mean_rewards(scenario, names, policy) for policy in POLICIES]).T.round(3)
    rows = []
    for name, values in zip(names, means, strict=True):
        reward = sg.rewards.get(name)
        cells = [f"**{v:z.3f}**" if v == values.max() else f"{v:z.3f}" for v in values]
        rows.append([f"`{name}`", f"{reward.low:g} to {reward.high:g}".replace("inf", "∞"), *cells])
    print_table([f"On `{scenario}`", "Range", *POLICIES], rows)


def rationing():
    commons, rows = sg.parallel_env("commons").world, []
    for rule in ("proportional", "max-min", "by-need"):
        world = sg.World(commons.agents, commons.energy_generator, sg.LimitedPool(rule))
        study = world, ["fair", "greedy"], SEEDS
        together = sg.evaluate(*study, max_cycles=8760).summary()["return"]
        alone = sg.deviation_gains(*study, max_cycles=8760).query("others == 'fair'")["gain"]
        rows.append(
            [
                f"`{rule}`",
                *(f"{v / 8760:.3f}" for v in together),
                *(f"{v / 8760:+.3f}" for v in alone),
            ]
        )
    print_table(
        [
            "Rationing",
            "All fair",
            "All greedy",
            "A lone greedy household gains",
            "office",
            "school",
        ],
        rows,
    )


if __name__ == "__main__":
    classic = [name for name in sg.rewards.NAMES if name.startswith("classic/")]
    rewards("commons", [name for name in sg.rewards.NAMES if name not in [*classic, "saving"]])
    rewards("classic", classic)
    rationing()
