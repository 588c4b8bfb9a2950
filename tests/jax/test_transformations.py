import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import smartgrid_pz as sg
from tests.examples import PAGES, run_docstrings, run_page
from tests.helpers import building
from tests.release.recordings import FEATURES, RULES, small_world


def total(env, actions, key=None):
    """All rewards and observations of an episode, added up."""

    def step(state, action):
        state, seen, reward, *_ = env.step(state, action)
        return state, reward.sum() + seen.sum()

    first, _ = env.reset(env.key(3) if key is None else key)
    return jax.lax.scan(step, first, actions)[1].sum()


@pytest.mark.parametrize("autoreset", [False, True])
def test_each_function_is_traced_once(autoreset):
    env, traces = sg.jax_env("community", max_cycles=2, autoreset=autoreset), []

    def counted(name):
        def call(*arguments):
            traces.append(name)
            return getattr(env, name)(*arguments)

        return jax.jit(jax.vmap(call))

    reset, step = counted("reset"), counted("step")
    for seed in range(2):
        state, seen = reset(jax.random.split(jax.random.key(seed), 5))
        for _ in range(3 if autoreset else 2):
            state, seen, reward, truncated, info = step(state, jnp.ones((5, 30, 1)))
    assert traces == ["reset", "step"]
    assert (seen.shape, seen.dtype, truncated.shape) == ((5, 30, 21), np.float32, (5,))
    assert reward.shape == info["cost"].shape == (5, 30)
    assert np.isfinite(info["cost"]).all()
    assert len(np.unique(state.world.key.reshape(5, -1), axis=0)) == 5  # each has its own episode


@pytest.mark.parametrize("name", ["community", "commons", "classic"])
def test_gradients_equal_finite_differences(name, x64):
    env, rng = sg.jax_env(name, num_agents=5), np.random.default_rng(0)
    actions, direction = rng.uniform(0.02, 0.3, (2, 6, *env.action_space.shape))
    f = jax.jit(lambda actions: total(env, actions))
    difference = float(f(actions + 1e-7 * direction) - f(actions - 1e-7 * direction)) / 2e-7
    assert abs(difference) > 0.1
    assert (jax.grad(f)(actions) * direction).sum() == pytest.approx(difference, rel=1e-5)


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_gradients_are_finite_without_action_need_or_pool(rules):
    agents = {"empty": building(0), "spare": building([0, 1], capacity=1)}
    names = [
        n for n in sg.rewards.NAMES if "saving" not in n or isinstance(rules, sg.EnergySharing)
    ]
    env = sg.jax_env(sg.Scenario(agents, rules=rules), rewards=names, observations=FEATURES)
    gradient = jax.jit(jax.grad(lambda actions: total(env, actions)))
    for level in (0.0, 1.0):
        assert np.isfinite(gradient(jnp.full((3, *env.action_space.shape), level))).all()


def test_a_scenarios_numbers_can_be_mapped_and_differentiated(x64):
    def scenario(capacity, levy=0.0, sun=1.0):
        home = building([1, 0, 2], [3 * sun, 0, 0], capacity, efficiency=0.9)
        tariff = sg.Tariff(np.array([0.2, 0.3, 0.5]) + levy, 0.1)
        return sg.Scenario({"a": home}, rules=sg.EnergySharing(), tariff=tariff, max_cycles=3)

    env, actions = sg.jax_env(scenario(1), rewards="bill", observations="hour"), [0.8, 0, -1]

    def cost(capacity):
        varied = env.vary(capacity=capacity, levy=0.1, production_scale=0.5)
        state, paid = varied.reset(env.key(0))[0], 0
        for action in actions:
            state, *_, info = varied.step(state, [[action]])
            paid += info["cost"].sum()
        return paid

    # It stores 0.8 c from 0.5 of surplus and the grid at 0.3, and gets 0.81 of that back at 0.6.
    sizes = np.array([1.0, 2.0])
    expected = 0.3 * (0.8 * sizes - 0.5) + 0.6 * (2 - 0.81 * 0.8 * sizes)
    np.testing.assert_allclose(jax.vmap(cost)(sizes), expected)
    assert jax.grad(cost)(1.0) == pytest.approx(0.3 * 0.8 - 0.6 * 0.81 * 0.8)
    with pytest.raises(ValueError, match="'size'"):
        env.vary(size=3)


def test_a_nan_action_gives_nan_rewards_and_a_wrong_shape_an_error():
    env = sg.jax_env(small_world(sg.EnergySharing()))
    state, _ = env.reset(jax.random.PRNGKey(0))
    assert np.isnan(env.step(state, [[np.nan], [0], [0], [0]])[2]).all()
    with pytest.raises(ValueError, match=r"\(4, 1\)"):
        env.step(state, np.zeros(4))


def test_a_world_begins_anew_by_default_and_otherwise_gives_nan_past_its_end(x64):
    """In float32, the last bit of a voltage is 2e-6 in `band_voltage`."""

    def three_steps(**options):
        env, steps = sg.jax_env("feeder", max_cycles=2, **options), []
        state, _ = env.reset(env.key(0))
        for _ in range(3):
            state, *rest = env.step(state, np.zeros(env.action_space.shape))
            steps.append(rest)
        return steps

    usual = three_steps()
    assert [bool(ended) for _, _, ended, _ in usual] == [False, True, False]
    assert all(np.isfinite(rewards).all() for _, rewards, _, _ in usual)
    _, last, (seen, rewards, ended, info) = three_steps(autoreset=False)
    np.testing.assert_allclose(last[0], usual[1][3]["final_obs"], atol=1e-6)
    assert ended and not info["converged"].any()
    assert all(np.isnan(values).all() for values in (seen, rewards, info["cost"]))


@pytest.mark.parametrize("name", ["commons", "community", "feeder"])
def test_it_plays_fit_by_default(name):
    env = sg.jax_env(name, observations="hour")
    states, _ = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), 200))
    weeks = np.asarray(states.world.inputs.row) // 168
    assert set((weeks % 4).ravel()) == {1, 3}


def branching(t):
    return t.comfort if t.pool[0] > 0 else t.cost


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rewards": branching}, "reward 'branching' cannot be traced"),
        ({"observations": sg.Feature("x", lambda t: np.tanh(t.fill), 0, 1)}, "feature 'x' cannot"),
        ({"rewards": lambda t: t.pool}, "must return shape"),
        ({"scripted": {"farm_0": sg.baseline("mpc")}}, "policy 'mpc'"),
        ({"render_mode": "ansi"}, "render_mode"),
    ],
)
def test_what_jax_cannot_run_is_named_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        sg.jax_env("community", **options)


def test_a_jax_policy_goes_into_evaluate_and_an_env_into_a_pickle():
    env = pickle.loads(pickle.dumps(sg.jax_env("community", split="test")))
    column = env.observation_names.index("net_load")
    policies = {
        "jax": env.policy(lambda weight, seen: weight * seen[:, column, None], jnp.array(-0.3)),
        "numpy": lambda seen: -0.3 * seen[..., [column]],
    }
    costs = sg.evaluate("community", policies, [0], score=False).episodes["cost"]
    assert costs[0] == pytest.approx(costs[1], rel=1e-6)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "needs: jax " in p.read_text("utf-8")], ids=lambda page: page.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = sg.train  # the tutorial's would take minutes
    monkeypatch.setattr(sg, "train", lambda *given, steps: train(*given, steps=50_000))
    assert run_page(page, "jax") > 0


def test_gradients_pass_through_the_power_flow(x64):
    env, rng = sg.jax_env("feeder", observations="voltage"), np.random.default_rng(0)
    actions, direction = rng.uniform(0.6, 0.9, (2, 2, *env.action_space.shape))

    @jax.jit
    def congestion(actions):
        def step(state, action):
            state, *_, info = env.step(state, action)
            return state, info["congestion"]

        return jax.lax.scan(step, env.reset(env.key(0))[0], actions)[1].sum()

    change = congestion(actions + 1e-6 * direction) - congestion(actions - 1e-6 * direction)
    gradient = jax.grad(congestion)(actions)
    assert congestion(actions) > 10
    assert (gradient * direction).sum() == pytest.approx(float(change) / 2e-6, rel=1e-5)


def test_gradients_are_finite_on_a_street_without_load_or_beyond_collapse():
    home = sg.AgentProfile("home", [0, 0, 900], car=sg.Car(), heat_pump=sg.HeatPump())
    network = sg.Network([sg.Line("busbar", "a", 0.2, 0.1, 100)], sg.Transformer(50))
    fields = {"network": network, "buses": {"a": "a"}, "outdoor": 18, "rules": sg.OwnMeters()}
    env = sg.jax_env(sg.Scenario({"a": home}, **fields))
    for level in (-1.0, 0.0):
        assert np.isfinite(jax.grad(lambda a: total(env, a))(jnp.full((3, 1, 3), level))).all()


def test_the_docstrings_example_runs():
    assert run_docstrings(sg.jax_env)
