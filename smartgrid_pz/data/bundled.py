"""The series that ship with the package. Each file has a notice beside it."""

from collections.abc import Mapping
from functools import cache
from importlib import resources
from types import MappingProxyType

import numpy as np

from smartgrid_pz.core.arrays import Floats, read_only


@cache
def load(name: str) -> Mapping[str, Floats]:
    """The hourly series in one file: "openei", "building", "simbench" or "smard"."""
    with (resources.files(__package__) / "files" / f"{name}.npz").open("rb") as file:
        arrays = {key: read_only(array.astype(np.float64)) for key, array in np.load(file).items()}
    return MappingProxyType(arrays)
