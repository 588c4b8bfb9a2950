"""What the adapters share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import of a trainer into an error that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"smartgrid_pz.integrations.{extra} needs the extra smartgrid-pz[{extra}] ({error}). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        ) from error


def scalar_reward(trainer: str, options: Mapping[str, Any]) -> None:
    if options.get("vector_reward"):
        raise ValueError(
            f"{trainer} learns from one reward, so vector_reward must be False; "
            "rewards.weighted_sum makes one of several"
        )
