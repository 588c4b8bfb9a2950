"""Train one PPO policy that all agents share, with Stable-Baselines3.

python benchmarks/train_sb3.py feeder   # trains on "fit", and scores on "validation"
python benchmarks/train_sb3.py streets --seeds 5 --final   # on "test": the published `sb3-ppo`
python benchmarks/train_sb3.py commons --shared-reward
"""

import pickle
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import smartgrid_pz as sg
from smartgrid_pz.integrations import sb3

# All of these were chosen on validation weeks.
WITH_DEVICES = ("feeder", "streets")  # which have the manual's settings
# On a pool, whose claims pay off at once, the discount is 0.5.
DISCOUNTS = {"feeder": 0.97, "streets": 0.97, "community": 0.99}
STEPS = {"streets": 8_000_000}
RULES = {"community": "community-rule", "feeder": "tuned-rule", "streets": "tuned-rule"}


def shared_utility(t):
    """Every agent gets the community's mean utility."""
    utility = sg.rewards.get("utility")(t)
    return np.broadcast_to(utility.mean(axis=1, keepdims=True), utility.shape)


def ppo(scenario, seed, shared_reward=False):
    worlds, epochs, rate, log_std = 32, 3, 3e-3, -1.5
    if scenario in WITH_DEVICES:
        worlds, epochs, rate, log_std = 16, 2, 2e-3, -1.0
    discount = DISCOUNTS.get(scenario, 0.5)
    env = sb3.vec_env(scenario, worlds, rewards=shared_utility if shared_reward else None)
    return PPO(
        "MlpPolicy",
        VecNormalize(env, gamma=discount),
        n_steps=24,  # all worlds share the hour, so a shorter rollout sees only a part of the day
        batch_size=64 * len(env.batch.agents),
        n_epochs=epochs,
        learning_rate=lambda left: rate * left,
        gamma=discount,
        gae_lambda=0.7,
        policy_kwargs={"log_std_init": log_std, "activation_fn": torch.nn.ReLU},
        seed=seed,
    )


def result(scenario, policy, split="validation"):
    """The score where there is one, and otherwise the mean reward."""
    table = sg.benchmark(scenario, {"it": policy}, split=split)
    means = table.summary().iloc[0]
    return means.get("score", means["return"] / 168)


def main(
    scenario: str = typer.Argument("community"),
    steps: int | None = typer.Option(None, help="Agent-steps to train for."),
    seeds: int = 1,
    shared_reward: bool = False,
    final: bool = False,
    out: Annotated[Path | None, typer.Option(help="A file for the result, as a pickle.")] = None,
):
    steps, runs = steps or STEPS.get(scenario, 3_000_000), []
    for seed in range(seeds):
        began = time.process_time()
        runs.append(sb3.policy(ppo(scenario, seed, shared_reward).learn(steps)))
        print(f"seed {seed}: {time.process_time() - began:.0f} CPU seconds", flush=True)

    rule = RULES.get(scenario, "fair")
    policies = {"sb3-ppo": runs, rule: rule}
    table = sg.benchmark(scenario, policies, split="test" if final else "validation")
    print(table)
    if out:
        out.write_bytes(pickle.dumps(table))


if __name__ == "__main__":
    typer.run(main)
