"""Time the SB3 and TorchRL adapters beside the general-purpose wrappers, at 64 worlds.

pip install ".[sb3,torchrl]" supersuit
python benchmarks/adapters.py
"""

import numpy as np
import supersuit
from timing import print_table, seconds_per_call
from torchrl.envs import PettingZooWrapper, SerialEnv
from torchrl.envs.utils import MarlGroupMapType

import smartgrid_pz as sg
from smartgrid_pz.integrations import sb3, torchrl

WORLDS, AGENTS = 64, 26


def sb3_stepper(env):
    env.reset()
    actions = np.random.default_rng(0).random((env.num_envs, 6), dtype=np.float32)
    return lambda: env.step(actions)


def torchrl_stepper(env):
    state = env.reset()
    actions = env.full_action_spec.rand()

    def step():
        nonlocal state
        _, state = env.step_and_maybe_reset(state.update(actions))

    return step


def wrapped():
    group = MarlGroupMapType.ALL_IN_ONE_GROUP
    return PettingZooWrapper(sg.parallel_env(), return_state=True, group_map=group)


if __name__ == "__main__":
    one = supersuit.pettingzoo_env_to_vec_env_v1(sg.parallel_env())
    many = supersuit.concat_vec_envs_v1(one, WORLDS, base_class="stable_baselines3")
    seconds = seconds_per_call(
        {
            "`sb3.vec_env`": sb3_stepper(sb3.vec_env("commons", WORLDS)),
            "SuperSuit": sb3_stepper(many),
            "`torchrl.vec_env`": torchrl_stepper(torchrl.vec_env("commons", WORLDS)),
            "`PettingZooWrapper`": torchrl_stepper(SerialEnv(WORLDS, wrapped)),
        },
        rounds=7,
        seconds=1,
    )
    rates = [(name, WORLDS * AGENTS / value) for name, value in seconds.items()]
    print_table(
        ["Adapter", "Agent-steps per second", "Wrapper", "Agent-steps per second", "Ratio"],
        [
            [ours, f"{fast:,.0f}", theirs, f"{slow:,.0f}", f"{fast / slow:.0f}"]
            for (ours, fast), (theirs, slow) in zip(rates[::2], rates[1::2], strict=True)
        ],
    )
