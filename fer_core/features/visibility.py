"""Detection of covered eyes, a covered mouth and a head in profile, which the mesh misses."""

from typing import NamedTuple

from fer_core.common.storage import MODEL_DIRECTORY
from fer_core.common.types import Array
from fer_core.detection.network import Network
from fer_core.features.crop import BLOCK_SIZE, CROP_SIZE, standardize_crop

VISIBILITY_NETWORK_FILE = MODEL_DIRECTORY / "visibility.tflite"
_MIN_LOGIT = 0.0
_network = Network(VISIBILITY_NETWORK_FILE.read_bytes)


class Visibility(NamedTuple):
    """The occlusion flags of a face."""

    eyes_covered: bool
    mouth_covered: bool
    in_profile: bool

    @property
    def hidden_parts(self) -> set[str]:
        """The values of `Movement.part` whose landmarks cannot be trusted."""
        parts = {"brows", "eyes"} if self.eyes_covered or self.in_profile else set()
        return parts | ({"mouth"} if self.mouth_covered or self.in_profile else set())


def classify_visibility(crop: Array) -> Visibility:
    """Run the visibility network, which is independent of any expression model.

    Parameters
    ----------
    crop : ndarray of shape (80, 80), dtype uint8

    Returns
    -------
    Visibility
    """
    side = CROP_SIZE // BLOCK_SIZE
    blocks = standardize_crop(crop).reshape(side, BLOCK_SIZE, side, BLOCK_SIZE).swapaxes(1, 2)
    [logits] = _network(blocks.reshape(side, side, -1))
    return Visibility(*(logits > _MIN_LOGIT).tolist())
