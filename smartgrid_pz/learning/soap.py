"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each layer's gradients."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from smartgrid_pz.envs.jax import Array
from smartgrid_pz.learning.learner import Networks, Optimiser

_MOMENTUM, _MEMORY = 0.9, 0.98
_EARLY_STEPS = 30  # in which the bases turn fast, so that each step finds them anew


class _Layer(NamedTuple):
    """Running means over the gradients G of one matrix."""

    mean: Array
    left: Array  # of G G'
    right: Array  # of G' G
    bases: tuple[Array, Array]  # the eigenvectors of those two, as they were of late
    squares: Array  # of G in these bases

    @classmethod
    def empty(cls, weights: Array) -> "_Layer":
        zeros = jnp.zeros_like(jnp.atleast_2d(weights))
        left, right = zeros @ zeros.T, zeros.T @ zeros
        return cls(mean=zeros, left=left, right=right, bases=(left, right), squares=zeros)


class _State(NamedTuple):
    steps: Array  # so far
    usual_norm: Array  # a running mean over the gradients
    layers: list[_Layer]


def soap(rate: Callable[[Array], Array], every: int, decay: float = 0.0) -> Optimiser:
    """An optax optimiser, which clips a gradient at twice the usual norm.

    Args:
        rate: The schedule of its learning rate.
        every: After so many steps, it finds the eigenbases anew, which is most of its work.
        decay: Of the weights, as in AdamW.
    """

    def init(networks: Networks) -> _State:
        layers = [_Layer.empty(weights) for weights in jax.tree.leaves(networks)]
        return _State(jnp.zeros(()), jnp.zeros(()), layers)

    def update(gradient: Networks, state: _State, networks: Networks) -> tuple[Networks, _State]:
        leaves, tree = jax.tree.flatten(gradient)
        norm = jnp.sqrt(sum((leaf**2).sum() for leaf in leaves))
        usual = jnp.where(state.usual_norm > 0, state.usual_norm, norm)
        clipped = jnp.minimum(norm, 2 * usual)
        count, changes, layers = state.steps + 1, [], []
        for leaf, earlier, weights in zip(
            leaves, state.layers, jax.tree.leaves(networks), strict=True
        ):
            direction, layer = _step(leaf * clipped / (norm + 1e-12), earlier, count, every)
            changes.append(-rate(state.steps) * (direction + decay * weights))
            layers.append(layer)
        return tree.unflatten(changes), _State(count, 0.9 * usual + 0.1 * clipped, layers)

    return optax.GradientTransformation(init, update)


def _step(gradient: Array, layer: _Layer, count: Array, every: int) -> tuple[Array, _Layer]:
    matrix = jnp.atleast_2d(gradient)
    mean = _MOMENTUM * layer.mean + (1 - _MOMENTUM) * matrix
    left = _MEMORY * layer.left + (1 - _MEMORY) * matrix @ matrix.T
    right = _MEMORY * layer.right + (1 - _MEMORY) * matrix.T @ matrix
    u, v = jax.lax.cond(
        (count % every == 0) | (count < _EARLY_STEPS),
        lambda: (jnp.linalg.eigh(left).eigenvectors, jnp.linalg.eigh(right).eigenvectors),
        lambda: layer.bases,
    )
    squares = _MEMORY * layer.squares + (1 - _MEMORY) * (u.T @ matrix @ v) ** 2

    # Adam's step with its corrections of bias, in that basis.
    rotated_mean = u.T @ mean @ v / (1 - _MOMENTUM**count)
    size = jnp.sqrt(squares / (1 - _MEMORY**count)) + 1e-9
    direction = u @ (rotated_mean / size).clip(-3, 3) @ v.T
    return direction.reshape(gradient.shape), _Layer(mean, left, right, (u, v), squares)
