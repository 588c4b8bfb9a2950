"""The gradient learner: backpropagation through whole episodes of the env's own step.

It has no critic and no discount. The loss is minus an episode's rewards.

A number has no gradient where it asks for more than a device can do, as when it charges a full
battery, and a policy that got there would stay there. So two things keep the gradients alive, and
both fade to nothing as the training goes on. A small loss pulls each number back to where it
starts to matter, and noise carries it across that edge.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from smartgrid_pz.envs.jax import Array, EnvState, JaxEnv
from smartgrid_pz.learning.learner import (
    Carry,
    Learner,
    Networks,
    first_weights,
    improved,
    skipping_failures,
)
from smartgrid_pz.learning.soap import soap
from smartgrid_pz.model.transition import Transition
from smartgrid_pz.observations.table import OF_THE_NETWORK
from smartgrid_pz.policies.network import Weights, network, standardised

EPISODES = 4  # in each update
# These were chosen on validation weeks.
UNITS = 64
RATE = 0.012
DECAY = 0.03  # of the weights
SOFTNESS = 0.4  # kW
FIRST_NOISE = 0.03
FIRST_PULL = 0.01


def smooth_saving(t: Transition) -> Array:
    """Minus the cost, with a softplus for the overload, so that a limit is felt before it binds."""
    cost = t.cost - t.surcharge  # which is a transfer, and no part of the score
    if t.params.wiring and t.network_state:
        excess = SOFTNESS * jax.nn.softplus(t.network_state.margin / SOFTNESS).sum(axis=1)
        fee = excess * t.params.wiring.price * t.step_hours / cost.shape[1]
        cost = cost - t.congestion + fee[:, None]
    return -cost * t.params.scales.per_typical_bill[..., None]


def learner(env: JaxEnv, updates: int) -> Learner:
    """Agents learn together from `smooth_saving` or `team_saving`, and from any other reward each
    learns for itself."""
    agents, width = env.action_space.shape
    schedule = optax.warmup_cosine_decay_schedule(0, RATE, updates // 20, updates + 1)
    optimiser = skipping_failures(soap(schedule, every=4, decay=DECAY))
    together = env.reward_names in (["smooth_saving"], ["team_saving"])
    of_the_network = np.array([name in OF_THE_NETWORK for name in env.task.observer.sources])
    fixed = jax.lax.stop_gradient

    def first(scales: Weights, key: Array) -> Carry:
        networks = {"actor": first_weights(key, len(env.observation_names), UNITS, width)}
        return Carry(scales, networks, optimiser.init(networks))

    def policy(weights: Weights, seen: Array) -> Array:
        # Through these features, the gradient would pass a power flow for each earlier step.
        seen = jnp.where(of_the_network, fixed(seen), seen)
        return network(weights, standardised(weights, seen))

    def policy_alone(weights: Weights, seen: Array, signs: Array) -> Array:
        """The same numbers, with each agent's gradient times its sign. Rewards get the same random
        signs, so that on average an agent counts only what it does to its own reward."""
        own = policy(weights, fixed(seen))
        return policy(fixed(weights), seen) + signs[:, None] * (own - fixed(own))

    def episode_loss(weights: Weights, env: JaxEnv, key: Array, fading: Array) -> Array:
        start_key, sign_key, noise_key = jax.random.split(key, 3)
        signs = jnp.ones(agents) if together else jax.random.rademacher(sign_key, (agents,))
        noise = jax.random.normal(noise_key, (env.max_cycles, agents, width))

        def step(now: tuple[EnvState, Array], noise: Array) -> tuple[Array, Array]:
            state, seen = now
            numbers = policy(weights, seen) if together else policy_alone(weights, seen, signs)
            in_vain = numbers - fixed(_effective(env, state, numbers))
            pull = fading * FIRST_PULL * (in_vain**2).sum(axis=1)
            state, seen, rewards, *_ = env.step(state, numbers + fading * FIRST_NOISE * noise)
            return (state, seen), (signs * (pull - rewards)).mean()

        # On a CPU, computing a step again is quicker than storing all that it made.
        _, losses = jax.lax.scan(jax.checkpoint(step), env.reset(start_key), noise)
        return losses.mean()

    def update(env: JaxEnv, carry: Carry, key: Array, done: Array) -> Carry:
        def loss(networks: Networks) -> Array:
            weights = {**carry.scales, **networks["actor"]}
            of_each = jax.vmap(lambda own_key: episode_loss(weights, env, own_key, 1 - done))
            return of_each(jax.random.split(key, EPISODES)).mean()

        return improved(optimiser, carry, jax.grad(loss)(carry.networks))

    return Learner(first, update)


def _effective(env: JaxEnv, state: EnvState, numbers: Array) -> Array:
    """The (N, A) numbers that ask for just the flows that these will bring about."""
    params = env.engine.params(env.data, jnp.asarray(state.case)[None])
    mode, world = env.task.mode, state.world
    asked = mode.decode(params, world, jax.lax.stop_gradient(numbers)[None])
    allowed = {name: world.ranges[name].clip(flow) for name, flow in asked.items()}
    return mode.encode(params, world, allowed)[0]
