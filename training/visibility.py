"""Train models/visibility.tflite, which detects covered eyes, a covered mouth and a profile."""

import argparse
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from fer_core.common.types import Array
from fer_core.features.visibility import VISIBILITY_NETWORK_FILE
from training.aligned import load_aligned_set
from training.augment import sample_view
from training.batches import create_batch
from training.export import export_network
from training.muon import Muon
from training.networks import create_visibility_network
from training.occlusion import add_occluder

BATCH_SIZE = 128
_STEPS_PER_EXAMPLE = 1 / 27  # each example is used about five times
_PEAK_LEARNING_RATE, _WARM_UP_STEPS, _WEIGHT_DECAY = 6e-3, 100, 0.05
_load_set = cache(load_aligned_set)


def _sample_example(rng: Generator) -> tuple[Array, Array]:
    """Draw a uint8 crop and the three targets of `Visibility`. NaN is left out of the loss."""
    name = str(rng.choice(["train", "london", "profiles"], p=[0.78, 0.14, 0.08]))
    faces = _load_set(name)
    face, targets = faces.get_face(int(rng.integers(len(faces.yaws)))), np.zeros(3, np.float32)
    if name == "profiles":
        targets[2] = 1
    elif rng.random() < 0.6:
        face, targets[:2] = add_occluder(face, rng)
    if name == "train" and abs(face.yaw) > 48:
        targets[2] = np.nan
    crop = sample_view(face, rng, rotate=name != "profiles" and rng.random() < 0.6)
    return crop.clip(0, 255).astype(np.uint8), targets


def _compute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return torch.nn.functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), (~targets.isnan()).float()
    )


def main() -> None:
    """Train dense kernels with Muon, and the rest with AdamW."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=70_000)
    example_count, rng = parser.parse_args().examples, np.random.default_rng(0)
    examples = [_sample_example(rng) for _ in range(example_count)]
    network = create_visibility_network().to(memory_format=torch.channels_last)
    kernels = {p: 0.2 for p in network.parameters() if p.ndim > 1 and p.shape[1] > 1}
    muon = Muon(kernels.items(), 0.95, _WEIGHT_DECAY)
    adam = torch.optim.AdamW(
        [p for p in network.parameters() if p not in kernels], betas=(0.9, 0.98)
    )
    step_count = round(example_count * _STEPS_PER_EXAMPLE)
    for step in range(step_count):
        rate = _PEAK_LEARNING_RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / step_count)
        rows = rng.integers(example_count, size=BATCH_SIZE)
        crops, targets = zip(*(examples[row] for row in rows), strict=True)
        inputs = create_batch(crop[:, :: rng.choice([-1, 1])].copy() for crop in crops)
        network.zero_grad()
        _compute_loss(network(inputs), torch.from_numpy(np.stack(targets))).backward()
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.update_kernels(rate)
    inputs = create_batch(crop for crop, _ in examples[:400])
    VISIBILITY_NETWORK_FILE.write_bytes(export_network(network, inputs))


if __name__ == "__main__":
    main()
