"""The network outputs for one face crop."""

from dataclasses import dataclass
from functools import cached_property

from fer_core.common.types import Array
from fer_core.features.embedding import compute_compact_embedding, compute_embedding
from fer_core.features.visibility import Visibility, classify_visibility


@dataclass(eq=False)
class Appearance:
    """Runs each network on first access, so that unused outputs are not computed.

    Successive frames of a face share one instance while its crop barely changes.
    """

    crop: Array

    @cached_property
    def embedding(self) -> Array:
        """The result of `compute_embedding`."""
        return compute_embedding(self.crop)

    @cached_property
    def compact_embedding(self) -> Array:
        """The result of `compute_compact_embedding`."""
        return compute_compact_embedding(self.crop)

    @cached_property
    def visibility(self) -> Visibility:
        """The result of `classify_visibility`."""
        return classify_visibility(self.crop)
