import numpy as np
import pytest
from stable_baselines3 import PPO

import smartgrid_pz as sg
from smartgrid_pz.integrations import sb3


def test_slots_are_the_batch_and_an_end_is_a_truncation_with_a_reset():
    env, batch = sb3.vec_env("commons", 2, max_cycles=2), sg.batched_env("commons", 2, max_cycles=2)
    env.seed(3)
    assert np.array_equal(env.reset(), batch.reset(seed=3)[0].reshape(52, -1))
    actions = np.random.default_rng(0).random((52, 6))
    for _ in range(2):
        observations, rewards, dones, infos = env.step(actions)
        last, expected, *_ = batch.step(actions.reshape(2, 26, 6))
        assert rewards == pytest.approx(expected.ravel())
    assert dones.all()
    assert all(info["TimeLimit.truncated"] for info in infos)
    assert np.array_equal([info["terminal_observation"] for info in infos], last.reshape(52, -1))
    assert np.array_equal(observations, batch.reset()[0].reshape(52, -1))


def test_a_seed_fixes_the_trained_policy():
    def trained(seed):
        env = sb3.vec_env("community", 2)
        model = PPO("MlpPolicy", env, n_steps=8, batch_size=480, n_epochs=1, seed=seed).learn(900)
        return sb3.policy(model)(np.zeros((1, 1, 21), np.float32)).item()

    assert trained(0) == trained(0) != trained(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"vector_reward": True}, "one reward"), ({"action_mode": "energy"}, "one action space")],
)
def test_what_a_shared_policy_cannot_learn_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sb3.vec_env(**options)


def test_ppo_learns_on_commons(script):
    training = script("train_sb3")
    model = training.ppo("commons", seed=0)
    before = training.test_result("commons", model, range(3))
    assert training.test_result("commons", model.learn(300_000), range(3)) > before + 0.1


@pytest.mark.parametrize(("algorithm", "steps"), [("ppo", 100_000), ("sac", 12_000)])
def test_ppo_and_sac_save_money_in_the_building(script, algorithm, steps):
    training = script("train_building")
    assert 0.1 < training.score(training.learner(algorithm, seed=0).learn(steps)) <= 1


def test_the_supersuit_recipe_has_distinct_seeded_worlds_and_time_limits(script, capsys):
    recipe = script("train_supersuit")
    env, twin = (recipe.vec_env("commons", 2, seed=0, max_cycles=1) for _ in range(2))
    observations = env.reset()
    assert np.array_equal(observations, twin.reset())
    assert not np.array_equal(observations[:26], observations[26:])
    assert all(info["TimeLimit.truncated"] for info in env.step(np.zeros((52, 6)))[3])
    recipe.main("commons", steps=1)
    assert "ppo" in capsys.readouterr().out
