"""The intensity of a smile or of sadness. See models/README.md."""

from typing import NamedTuple

import numpy as np

from fer_core.common.types import Array
from fer_core.features.atlas import load_atlas
from fer_core.features.measures import DISTANCES, MEASURES

_LIDS = ("right_eye_opening", "left_eye_opening")
_CORNERS = ("right_mouth_corner_to_eye", "left_mouth_corner_to_eye")
LEVELLED = {
    "happiness": ("mouth_width", "mouth_opening", "nose_to_lip", *_CORNERS, *_LIDS),
    "sadness": (*DISTANCES, "upper_mouth_curve"),
}
"""The measures that each strength is made of."""
LEVEL_NAMES = {1: "slight", 2: "clear", 3: "full"}
_IS_EYE_MEASURE = np.array(["eye_opening" in name or "brow" in name for name in MEASURES])


class Strength(NamedTuple):
    """The intensity of a smile or of sadness."""

    amount: float
    """0 for the neutral face, 1 for a strong expression in FER+."""
    eye_share: float
    """The part of the movement that lids and brows make."""

    @property
    def level(self) -> int:
        """The key of `LEVEL_NAMES` that `amount` falls in."""
        return 1 if self.amount < 0.5 else 2 if self.amount < 1 else 3


def compute_strength(expression: str, change: Array) -> Strength:
    """Compute the strength of an expression.

    Parameters
    ----------
    expression : str
        A key of `LEVELLED`.
    change : ndarray of shape (measure_count,)
        `MEASURES` minus those of the neutral face.

    Returns
    -------
    Strength
    """
    terms = load_atlas().level_weights[list(LEVELLED).index(expression)] * change
    if expression == "sadness":  # pouting and crying move in different directions; count all
        terms = terms**2
    positive_terms = np.maximum(terms, 0)
    return Strength(
        float(terms.sum()), float(positive_terms @ _IS_EYE_MEASURE / (positive_terms.sum() + 1e-9))
    )
