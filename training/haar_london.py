"""Measure the London photos with the Haar cascades, for the Haar paper's experiment."""

import cv2
import numpy as np

from fer_core.datasets.collection import Collection
from fer_core.datasets.extraction import extract_dataset
from fer_core.datasets.layout import Item
from fer_core.datasets.path_metadata import SampleMetadata
from fer_core.learning.papers import HAAR_LONDON_FILE
from training import sources


def main() -> None:
    """Store the shape and the rotation of each face that the cascades detect."""
    cv2.setNumThreads(1)
    photos = sources.load_london(sources.create_parser(__doc__).parse_args().data)
    items = [Item(p.path.name, SampleMetadata(p.label), p.path.read_bytes) for p in photos]
    dataset = extract_dataset(Collection("London", items, []), detector="haar")
    np.savez_compressed(
        HAAR_LONDON_FILE,
        source=dataset.source,
        shape=dataset.shape.astype(np.float16),
        rotation=dataset.rotation.astype(np.float16),
    )
    print(f"{len(dataset)} faces, {len(dataset.skipped)} skipped")


if __name__ == "__main__":
    main()
