"""Fine-tune the compact network on composites and real faces, keeping it near the full network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from fer_core.common.classes import CLASSES
from fer_core.common.types import Array
from fer_core.features.embedding import EMBEDDING_SIZE
from training.aligned import AlignedFace, load_aligned_set
from training.augment import sample_view
from training.batches import create_batch
from training.composites import RULES, find_weighted_class_rows, generate_composites
from training.muon import Muon
from training.resnet import ResNet, compute_whitening

_COMPOSITE_SHARE, _BALANCED_SHARE, _UNIFORM_SHARE, _LONDON_SHARE = 0.58, 0.2, 0.15, 0.07
_REAL_WEIGHT = 0.3
_BATCH_SIZE, _EPOCH_COUNT, _WARM_UP_STEPS = 64, 2, 20
_FROZEN_LAYER_COUNT = 5  # the stem and the first stage
_KERNEL_LEARNING_RATE, _BIAS_LEARNING_RATE = 3e-3, 3e-4  # the first is relative to a kernel's RMS
_CLASS_LOSS_WEIGHT = 0.3  # beside the embedding's relative squared error
_HEAD_INVERSE_REGULARIZATION = 4


class _Examples(NamedTuple):
    """Crops, the full network's embeddings of them, and class weights that sum to 1 overall."""

    crops: Tensor
    embeddings: Tensor
    weights: Tensor


def _generate_faces(view_count: int, rng: Generator) -> Iterator[tuple[AlignedFace, Array, bool]]:
    """Yield faces, their class shares, and whether they are composites. London's have no shares."""
    faces, london = load_aligned_set("train"), load_aligned_set("london")
    class_rows = find_weighted_class_rows(faces)
    count_per_rule = round(view_count * _COMPOSITE_SHARE / sum(map(len, RULES.values())))
    for face, label in generate_composites(faces, class_rows, count_per_rule, rng):
        yield face, np.eye(len(CLASSES))[label], True
    count_per_class = round(view_count * _BALANCED_SHARE / len(CLASSES))
    samples = [rng.choice(rows, count_per_class) for rows in class_rows.values()]
    samples.append(rng.choice(len(faces.yaws), round(view_count * _UNIFORM_SHARE)))
    for row in np.concatenate(samples):
        yield faces.get_face(row), faces.shares[row], False
    for row in rng.choice(len(london.yaws), round(view_count * _LONDON_SHARE)):
        yield london.get_face(row), np.zeros(len(CLASSES)), False


def _create_examples(full_network: ResNet, view_count: int) -> _Examples:
    rng = np.random.default_rng(1)
    rows = [(sample_view(face, rng), *rest) for face, *rest in _generate_faces(view_count, rng)]
    views, shares, is_composite = map(np.array, zip(*rows, strict=True))
    for mask, weight in ((is_composite, 1 - _REAL_WEIGHT), (~is_composite, _REAL_WEIGHT)):
        shares[mask] *= weight / shares[mask].sum(axis=0) / len(CLASSES)
    crops = create_batch(views)
    embeddings = torch.cat([full_network(batch) for batch in crops.split(_BATCH_SIZE)])
    return _Examples(crops, embeddings, torch.from_numpy(shares).float())


def _compute_class_loss(logits: Tensor, weights: Tensor) -> Tensor:
    return -(logits.log_softmax(dim=1) * weights).sum()


def _fit_head(features: Tensor, weights: Tensor) -> nn.Linear:
    head = nn.Linear(EMBEDDING_SIZE, len(CLASSES))
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=40, line_search_fn="strong_wolfe")

    def compute_loss() -> Tensor:
        optimizer.zero_grad()
        penalty = head.weight.square().sum() / 2 / _HEAD_INVERSE_REGULARIZATION
        loss: Tensor = _compute_class_loss(head(features), weights) + penalty
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return head


def fine_tune_network(network: nn.Sequential, full_network: ResNet, view_count: int) -> None:
    """Minimise the embedding's error and a temporary last layer's cross-entropy.

    Parameters
    ----------
    network : Sequential
        From `compress_network`. It is trained in place.
    full_network : ResNet
        Gives the target embeddings. A view's mirror image has the view's target.
    view_count : int
        The number of random views to train on.
    """
    crops, targets, weights = _create_examples(full_network, view_count)
    whitening, mean, deviation = compute_whitening(targets), targets.mean(0), targets.std(0).mean()
    head = _fit_head((targets - mean) / deviation, weights)
    frozen, trained = network[:_FROZEN_LAYER_COUNT], network[_FROZEN_LAYER_COUNT:]
    frozen.requires_grad_(False)
    trained.requires_grad_()
    kernels = {
        p: p.detach().square().mean().sqrt().item() for p in trained.parameters() if p.ndim > 1
    }
    muon = Muon(kernels.items(), momentum=0.9)
    others = [*head.parameters(), *(p for p in trained.parameters() if p not in kernels)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98))
    order = torch.cat([torch.randperm(len(crops)) for _ in range(_EPOCH_COUNT)])
    batches = order.split(_BATCH_SIZE)
    for step, rows in enumerate(batches):
        inputs = crops[rows]
        inputs[::2] = inputs[::2].flip(3)
        cells = trained(frozen(inputs.contiguous(memory_format=torch.channels_last)))
        embeddings = full_network.pool_cells(cells)
        error = ((embeddings - targets[rows]) @ whitening).square().sum()
        class_loss = _compute_class_loss(head((embeddings - mean) / deviation), weights[rows])
        trained.zero_grad()
        head.zero_grad()
        ((error + _CLASS_LOSS_WEIGHT * len(crops) * class_loss) / len(rows)).backward()
        factor = min((step + 1) / _WARM_UP_STEPS, 1 - step / len(batches))
        adam.param_groups[0]["lr"] = _BIAS_LEARNING_RATE * factor
        adam.step()
        muon.update_kernels(_KERNEL_LEARNING_RATE * factor)
