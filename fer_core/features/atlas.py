"""Shape statistics of each class, from FER+'s training split."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fer_core.common.classes import CLASSES
from fer_core.common.storage import MODEL_DIRECTORY
from fer_core.common.types import Array
from fer_core.features.movements import MOVEMENTS
from fer_core.features.points import get_reference_shape

ATLAS_FILE = MODEL_DIRECTORY / "atlas.npz"
SLIDERS = (*MOVEMENTS, "frown")


class Atlas(NamedTuple):
    """Shape statistics of each class."""

    displacements: Array
    """(class, point, axis): the class's mean shape less the neutral one."""
    quartiles: Array
    """(class, 3, measure)."""
    sliders: Array
    """(slider, point, axis): how the face moves with one full movement."""
    level_weights: Array
    """(class with levels, measure): see ``levels``."""


@cache
def load_atlas() -> Atlas:
    """Load the shipped atlas. The result is cached; do not modify it."""
    with np.load(ATLAS_FILE) as file:
        return Atlas(**file)


def create_posed_shape(amounts: dict[str, float]) -> Array:
    """Apply movements or expressions to the reference face.

    Parameters
    ----------
    amounts : dict of str to float
        Elements of `SLIDERS` or `CLASSES`, each with an amount from 0 to 1.

    Returns
    -------
    ndarray of shape (landmark_count, 3)
        In eye distances.
    """
    moves = dict(
        zip((*SLIDERS, *CLASSES), (*load_atlas().sliders, *load_atlas().displacements), strict=True)
    )
    return np.asarray(
        get_reference_shape() + sum(moves[name] * amount for name, amount in amounts.items())
    )
