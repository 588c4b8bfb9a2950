"""Train PPO or SAC on the building, and print its share of the optimum's saving on test weeks.

python benchmarks/train_building.py --algorithm ppo
"""

import torch
import typer
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from building_env import Environment, baseline

TEST_WEEKS = range(2 * 168, 51 * 168, 4 * 168)  # their first rows


def building(split):
    return Environment(
        max_timesteps=168,
        num_forecasting_steps=12,
        randomize_start_time_step=True,
        scale_observations=True,
        truncate=True,
        reward="saving",
        split=split,
    )


def learner(algorithm, seed):
    envs = VecNormalize(make_vec_env(lambda: building("train"), 32 if algorithm == "ppo" else 8))
    if algorithm == "sac":
        network = {"net_arch": [128, 128]}
        return SAC(
            "MlpPolicy", envs, learning_rate=1e-3, gamma=0.98, policy_kwargs=network, seed=seed
        )
    return PPO(
        "MlpPolicy",
        envs,
        n_steps=168,
        batch_size=672,
        n_epochs=5,
        learning_rate=lambda left: 2e-3 * left,
        gae_lambda=0.8,
        policy_kwargs={
            "log_std_init": -0.5,
            "activation_fn": torch.nn.ReLU,
            # Without weight decay, the network learns the 39 training weeks by heart.
            "optimizer_class": torch.optim.AdamW,
            "optimizer_kwargs": {"weight_decay": 0.1, "eps": 1e-5},
        },
        seed=seed,
    )


def saving(policy):
    """Money saved over all test weeks."""
    env, saved = building("test"), 0.0
    for start in TEST_WEEKS:
        observation, _ = env.reset(options={"start": start})
        if hasattr(policy, "reset"):
            policy.reset(env)
        for _ in range(env.max_timesteps):
            observation, reward, *_ = env.step(policy(observation))
            saved += reward
    return saved


def rule_score():
    return saving(baseline("self-consumption")) / saving(baseline("optimum"))


def score(model):
    def act(observation):
        return model.predict(model.env.normalize_obs(observation), deterministic=True)[0]

    return saving(act) / saving(baseline("optimum"))


def main(algorithm: str = "ppo", steps: int = 3_000_000, seed: int = 0):
    print(f"{algorithm}: {score(learner(algorithm, seed).learn(steps)):.3f}")
    print(f"self-consumption: {rule_score():.3f}")


if __name__ == "__main__":
    typer.run(main)
