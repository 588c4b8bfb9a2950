"""IPPO: PPO (Schulman and others, 2017) with one actor and one critic that all agents share.

Each episode is played twice, with opposite noise, and an action's advantage is taken less its
twin's. That removes most of what the weather and the prices add to it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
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
from smartgrid_pz.policies.network import Weights, network, standardised

EPISODES = 8  # in each update
# These were chosen on validation weeks.
UNITS = 64
CRITIC_UNITS = 32
MINIBATCHES = 12
RATE = 4e-3
CLIP = 0.2


class Manner(NamedTuple):
    """The settings that depend on the action mode."""

    discount: float  # per hour
    trace: float  # the lambda of generalised advantage estimation, per hour
    first_noise: float
    last_noise: float
    battery_noise: float  # as a share of that


# A battery that strays from its rest buys dear and sells cheap, so its noise costs the most.
CENTRED = Manner(discount=0.97, trace=0.83, first_noise=0.3, last_noise=0.1, battery_noise=0.5)
# Without a sensible action at 0, noise costs more, and rewards come later.
PLAIN = Manner(discount=0.99, trace=0.95, first_noise=0.1, last_noise=0.02, battery_noise=1.0)
Overview = Callable[[Array], Array]  # from all agents' inputs (..., N, F) to each one's critic's


class Batch(NamedTuple):
    """A row for each step of each episode, with an axis over the agents."""

    inputs: Array
    actions: Array
    noise: Array  # in standard deviations
    advantage: Array
    target: Array


def learner(env: JaxEnv, updates: int, overview: Overview = lambda own: own) -> Learner:
    """The critic sees what its agent sees, unless there is another `overview`."""
    features, width = len(env.observation_names), env.action_space.shape[1]
    critic_inputs = overview(jnp.zeros((1, features))).shape[1]
    schedule = optax.linear_schedule(RATE, 0, updates * MINIBATCHES)
    optimiser = skipping_failures(soap(schedule, every=MINIBATCHES))

    def first(scales: Weights, key: Array) -> Carry:
        actor_key, critic_key = jax.random.split(key)
        networks = {
            "actor": first_weights(actor_key, features, UNITS, width),
            "critic": first_weights(critic_key, critic_inputs, CRITIC_UNITS, 1),
        }
        return Carry(scales, networks, optimiser.init(networks))

    def update(env: JaxEnv, carry: Carry, key: Array, done: Array) -> Carry:
        spread = _spread(env, done)
        playing, shuffling = jax.random.split(key)
        batch = _collect(env, carry.scales, overview, carry.networks, spread, playing)

        def learn(carry: Carry, rows: Array) -> tuple[Carry, None]:
            minibatch = Batch(*(field[rows] for field in batch))
            gradient = jax.grad(_loss)(carry.networks, overview, spread, minibatch)
            return improved(optimiser, carry, gradient), None

        rows = jax.random.permutation(shuffling, len(batch.target))
        minibatches = jnp.resize(rows, (MINIBATCHES, math.ceil(len(rows) / MINIBATCHES)))
        carry, _ = jax.lax.scan(learn, carry, minibatches)
        return carry

    return Learner(first, update)


def _manner(env: JaxEnv) -> Manner:
    return CENTRED if env.action_mode == "centred" else PLAIN


def _spread(env: JaxEnv, done: Array) -> Array:
    """The noise's standard deviation for each device, once this share of the training is done."""
    manner = _manner(env)
    shares = [manner.battery_noise if name == "battery" else 1.0 for name in env.task.mode.devices]
    return jnp.array(shares) * (
        manner.first_noise + done * (manner.last_noise - manner.first_noise)
    )


def _collect(
    env: JaxEnv, scales: Weights, overview: Overview, networks: Networks, spread: Array, key: Array
) -> Batch:
    def step(now: tuple[EnvState, Array], noise: Array) -> tuple[tuple[EnvState, Array], Array]:
        state, seen = now
        inputs = standardised(scales, seen)
        actions = network(networks["actor"], inputs) + spread * noise
        state, seen, rewards, *_ = env.step(state, actions)
        return (state, seen), (inputs, actions, rewards)

    def play(key: Array, noise: Array) -> Array:
        _, played = jax.lax.scan(step, env.reset(key), noise)
        return played

    pairs = EPISODES // 2
    keys = jax.random.split(key, 1 + pairs)
    noise_key, episode_keys = keys[0], keys[1:]
    noise = jax.random.normal(noise_key, (pairs, env.max_cycles, *env.action_space.shape))
    noise = jnp.concatenate([noise, -noise])
    inputs, actions, rewards = jax.vmap(play)(jnp.concatenate([episode_keys, episode_keys]), noise)

    values = _value(networks, overview, inputs)
    advantage = jax.vmap(partial(_advantages, env))(rewards, values)
    against_twin = advantage - jnp.roll(advantage, pairs, axis=0)
    against_twin /= against_twin.std() + 1e-8
    by_episode = Batch(inputs, actions, noise, against_twin, target=advantage + values)
    return Batch(*(field.reshape(-1, *field.shape[2:]) for field in by_episode))


def _value(networks: Networks, overview: Overview, inputs: Array) -> Array:
    return network(networks["critic"], overview(inputs))[..., 0]


def _advantages(env: JaxEnv, rewards: Array, values: Array) -> Array:
    """Generalised advantage estimation over an episode, after which nothing is worth anything."""
    hours, manner = env.step_hours, _manner(env)
    discount, trace = manner.discount**hours, manner.trace**hours

    def back(later: tuple[Array, Array], now: tuple[Array, Array]) -> tuple[Array, Array]:
        later_advantage, later_value = later
        reward, value = now
        error = reward * hours + discount * later_value - value
        advantage = error + discount * trace * later_advantage
        return (advantage, value), advantage

    nothing = jnp.zeros_like(values[0])
    _, advantages = jax.lax.scan(back, (nothing, nothing), (rewards, values), reverse=True)
    return advantages


def _loss(networks: Networks, overview: Overview, spread: Array, batch: Batch) -> Array:
    distance = (batch.actions - network(networks["actor"], batch.inputs)) / spread
    log_ratio = 0.5 * (batch.noise**2 - distance**2).sum(axis=-1)
    ratio = jnp.exp(log_ratio.clip(max=10))
    gain = jnp.minimum(ratio * batch.advantage, ratio.clip(1 - CLIP, 1 + CLIP) * batch.advantage)
    error = optax.huber_loss(_value(networks, overview, batch.inputs), batch.target)
    return error.mean() - gain.mean()
