"""Train one PPO policy that all agents share, and evaluate it on test days.

python benchmarks/train_sb3.py community
python benchmarks/train_sb3.py commons --shared-reward
"""

import numpy as np
import typer
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import smartgrid_pz as sg
from smartgrid_pz.integrations import sb3

TEST_SEEDS = range(1000, 1050)


def shared_utility(t):
    """Every agent gets the community's mean utility."""
    utility = sg.rewards.get("utility")(t)
    return np.broadcast_to(utility.mean(axis=1, keepdims=True), utility.shape)


def ppo(scenario, seed, shared_reward=False):
    rewards = shared_utility if shared_reward else None
    env = sb3.vec_env(scenario, num_worlds=8, split="train", rewards=rewards)
    # A battery's choices pay off hours later; a claim on the pool pays off at once.
    gamma = 0.99 if scenario == "community" else 0.5
    return PPO(
        "MlpPolicy",
        VecNormalize(env, gamma=gamma),
        n_steps=168,
        batch_size=2016 if scenario == "community" else 2184,
        n_epochs=5,
        learning_rate=lambda left: 1e-3 * left,
        gamma=gamma,
        gae_lambda=0.9,
        policy_kwargs={"log_std_init": -1},
        seed=seed,
    )


def main(
    scenario: str = typer.Argument("community"),
    steps: int = typer.Option(6_000_000, help="Agent-steps to train for."),
    seed: int = 0,
    shared_reward: bool = False,
):
    model = ppo(scenario, seed, shared_reward).learn(steps)
    rule = "community-rule" if scenario == "community" else "fair"
    policies = {"ppo": sb3.policy(model), rule: rule}
    result = sg.evaluate(scenario, policies, TEST_SEEDS, split="test")
    print(result.summary().filter(regex="^(return|score)"))


if __name__ == "__main__":
    typer.run(main)
