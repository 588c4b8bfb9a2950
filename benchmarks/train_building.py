"""Train PPO or SAC on the building, and print its share of the optimum's saving on test weeks.

python benchmarks/train_building.py --algorithm ppo
"""

import typer
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from building_env import Environment, baselines, optimum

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
    envs = make_vec_env(lambda: building("train"), n_envs=32 if algorithm == "ppo" else 8)
    envs = VecNormalize(envs, norm_obs=False)
    if algorithm == "sac":
        return SAC("MlpPolicy", envs, learning_rate=1e-3, seed=seed)
    return PPO(
        "MlpPolicy",
        envs,
        n_steps=168,
        batch_size=672,
        n_epochs=5,
        learning_rate=lambda left: 1e-3 * left,
        gae_lambda=0.9,
        policy_kwargs={"log_std_init": -1},
        seed=seed,
    )


def saving(make_controller):
    """Money saved over all test weeks by `make_controller(env)`."""
    env, saved = building("test"), 0.0
    for start in TEST_WEEKS:
        observation, _ = env.reset(options={"start": start})
        act, ended = make_controller(env), False
        while not ended:
            observation, reward, _, ended, _ = env.step(act(observation))
            saved += reward
    return saved


def optimal(env):
    actions = iter(optimum(env).actions)
    return lambda observation: next(actions)


def score(model):
    return saving(lambda env: lambda o: model.predict(o, deterministic=True)[0]) / saving(optimal)


def main(algorithm: str = "ppo", steps: int = 3_000_000, seed: int = 0):
    print(f"{algorithm}: {score(learner(algorithm, seed).learn(steps)):.3f}")
    print(f"self-consumption: {saving(baselines.self_consumption) / saving(optimal):.3f}")


if __name__ == "__main__":
    typer.run(main)
