"""Write models/embedding_compact.tflite: the full network with low-rank convolutions.

Each 3x3 convolution becomes a 1x1 projection, a narrow 3x3 convolution and a 1x1 expansion (a
Tucker-2 decomposition). Layers are fitted in order by least squares, from the compact network's
own activations to the full network's, so each also corrects the errors before it. Errors are
weighted by their effect on the embedding, which also chooses the ranks. `training.fine_tune`
then trains the result.
"""

import argparse
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fer_core.features.embedding import COMPACT_NETWORK_FILE, NETWORK_FILE
from training.aligned import load_aligned_set
from training.augment import sample_view
from training.batches import create_batch
from training.composites import find_class_rows, generate_composites
from training.export import export_network
from training.fine_tune import fine_tune_network
from training.networks import ResidualSum
from training.resnet import ResNet, compute_whitening, load_quantized_resnet

ERROR_PER_MMAC = 0.004
"""The relative squared error of the embedding that saving a million multiply-adds may cost."""
_CHUNK_SIZE = 50
_STATISTICS_COUNT = 400
_MIN_EQUATION_COUNT = 60_000
_RANK_STEP = 8  # XNNPACK's 8-bit kernels round channel counts up to this


def _sample_inputs() -> Tensor:
    """Draw views of FER+ training faces, their composites and London's training people."""
    rng = np.random.default_rng(0)
    ferplus, london = load_aligned_set("train"), load_aligned_set("london")
    faces = [face for face, _ in generate_composites(ferplus, find_class_rows(ferplus), 45, rng)]
    faces += [ferplus.get_face(row) for row in rng.choice(len(ferplus.yaws), 900)]
    faces += [london.get_face(row) for row in range(len(london.yaws))]
    return create_batch(sample_view(faces[index], rng) for index in rng.permutation(len(faces)))


def _apply_in_chunks(function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    return torch.cat([function(chunk) for chunk in inputs.split(_CHUNK_SIZE)])


def _flatten_cells(activations: Tensor) -> Tensor:
    return activations.permute(0, 2, 3, 1).flatten(0, 2)


def _compute_roots(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return the square root of a positive semi-definite matrix, and its inverse."""
    values, vectors = torch.linalg.eigh(matrix.double())
    roots = values.clamp(min=values.mean() * 1e-4).sqrt()
    return (vectors * roots @ vectors.T).float(), (vectors / roots @ vectors.T).float()


def _measure_sensitivities(network: ResNet, inputs: Tensor) -> dict[nn.Module, Tensor]:
    """Return the second moment of the embedding's gradient at each normalisation's output."""
    whitening = compute_whitening(_apply_in_chunks(network, inputs))
    outputs: dict[nn.Module, Tensor] = {}
    sensitivities: dict[nn.Module, Any] = {}
    hooks = [
        norm.register_forward_hook(lambda module, _, output: outputs.__setitem__(module, output))
        for block in network.get_blocks()
        for norm in (block.bn1, block.bn2)
    ]
    for chunk in inputs.split(_CHUNK_SIZE):
        with torch.enable_grad():
            whitened = network(chunk.clone().requires_grad_()) @ whitening
        gradients = torch.autograd.grad(whitened, [*outputs.values()], torch.randn_like(whitened))
        for norm, cells in zip(outputs, map(_flatten_cells, gradients), strict=True):
            sensitivities[norm] = sensitivities.get(norm, 0) + cells.T @ cells / len(inputs)
    for hook in hooks:
        hook.remove()
    return sensitivities


def _choose_ranks(
    conv: nn.Conv2d, inputs: Tensor, output_root: Tensor, error_per_mmac: float
) -> tuple[Tensor, int]:
    """Return the input projection, of shape (input_rank, channel_count), and the output rank."""
    cells, outputs = _flatten_cells(inputs), conv(inputs)
    input_root, inverse_input_root = _compute_roots(cells.T @ cells / len(cells))
    kernel = (output_root @ conv.weight.flatten(1)).view(conv.weight.shape)
    taps = kernel.permute(0, 2, 3, 1).flatten(0, 2) @ input_root
    input_errors, axes = torch.linalg.eigh(taps.T @ taps)
    covariance = torch.cov(_flatten_cells(outputs).T)
    output_errors = torch.linalg.eigvalsh(output_root @ covariance @ output_root)
    input_errors *= output_errors.sum() / input_errors[:-1].sum()  # the largest is the mean's

    def compute_cost(ranks: tuple[int, ...]) -> float:
        first, second = ranks
        macs = first * conv.in_channels * conv.stride[0] ** 2
        macs += second * (9 * first + conv.out_channels)
        error = input_errors[:-first].sum() + output_errors[:-second].sum()
        return float(error + error_per_mmac * macs * outputs[0, 0].numel() / 1e6)

    choices = (range(_RANK_STEP, n + 1, _RANK_STEP) for n in (conv.in_channels, conv.out_channels))
    input_rank, output_rank = min(product(*choices), key=compute_cost)
    return (inverse_input_root @ axes[:, -input_rank:]).T, output_rank


def _create_conv(weight: Tensor, bias: Tensor | None = None, stride: int = 1) -> nn.Conv2d:
    output_count, input_count, size, _ = weight.shape
    conv = nn.Conv2d(input_count, output_count, size, stride, size // 2)
    conv.load_state_dict(
        {"weight": weight, "bias": torch.zeros(len(weight)) if bias is None else bias}
    )
    return conv


def _factorize_conv(
    conv: nn.Conv2d, inputs: Tensor, targets: Tensor, sensitivity: Tensor, error_per_mmac: float
) -> nn.Sequential:
    """Fit three convolutions that map `inputs` to `targets`, by reduced-rank regression."""
    root, inverse_root = _compute_roots(sensitivity)
    projection, rank = _choose_ranks(conv, inputs[:_STATISTICS_COUNT], root, error_per_mmac)
    first, stride = _create_conv(projection[..., None, None]), conv.stride[0]
    count = max(_STATISTICS_COUNT, _MIN_EQUATION_COUNT // targets[0, 0].numel())
    gram, cross = torch.zeros(()), torch.zeros(())
    for x, y in zip(*(part[:count].split(_CHUNK_SIZE) for part in (inputs, targets)), strict=True):
        patches = nn.functional.unfold(first(x), 3, 1, 1, stride).transpose(1, 2).flatten(0, 1)
        patches = nn.functional.pad(patches, (0, 1), value=1)  # the last column fits the bias
        gram = gram + (patches.T @ patches).double()
        cross = cross + (patches.T @ _flatten_cells(y)).double()
    gram, cross = gram / gram[-1, -1], cross / gram[-1, -1]
    solution, mean = torch.linalg.solve(gram + 1e-4 * torch.eye(len(gram)), cross), gram[-1]
    covariance = (solution.T @ (gram - mean[:, None] * mean) @ solution).float()
    variances, axes = (part[..., -rank:] for part in torch.linalg.eigh(root @ covariance @ root))
    scales = variances**0.25  # balances the ranges of the channels, which share one 8-bit scale
    core = solution[:-1].float() @ root @ axes / scales
    expansion = (axes * scales).T @ inverse_root
    core_mean = mean[:-1].float() @ core
    return nn.Sequential(
        first,
        _create_conv(core.T.reshape(rank, -1, 3, 3), -core_mean, stride),
        _create_conv(expansion.T[..., None, None], (mean @ solution).float()),
    )


@torch.no_grad()
def compress_network(network: ResNet, inputs: Tensor, error_per_mmac: float) -> nn.Sequential:
    """Build the low-rank approximation of a network.

    Parameters
    ----------
    network : ResNet
        From `load_quantized_resnet`.
    inputs : Tensor of shape (sample_count, 1, 80, 80)
        Standardised crops.
    error_per_mmac : float
        See `ERROR_PER_MMAC`. A larger value gives a smaller network.

    Returns
    -------
    Sequential
        Maps crops to the cells of shape (256, 5, 5) that `CELL_POOLING` averages.
    """
    sensitivities = _measure_sensitivities(network, inputs[:_STATISTICS_COUNT])
    layers = network.fuse_stem()
    full = compact = _apply_in_chunks(layers, inputs)
    for block in network.get_blocks():
        branch, shortcut = nn.Sequential(), block.fuse_shortcut()
        full_branch, compact_branch = full, compact
        for conv, norm in ((block.conv1, block.bn1), (block.conv2, block.bn2)):
            fused = fuse_conv_bn_eval(conv, norm)
            targets = _apply_in_chunks(fused, full_branch)
            if conv is block.conv2:  # the branch also corrects the error of the shortcut
                full = targets + shortcut(full)
                targets = full - shortcut(compact)
            factors = _factorize_conv(
                fused, compact_branch, targets, sensitivities[norm], error_per_mmac
            )
            branch += factors
            if conv is block.conv1:
                branch.append(nn.ReLU())
                full_branch = targets.relu_()
                compact_branch = _apply_in_chunks(factors, compact_branch).relu_()
        layers.append(ResidualSum(branch, shortcut))
        full, compact = full.relu_(), _apply_in_chunks(layers[-1], compact)
    return layers


def main() -> None:
    """Compress the shipped network, then fine-tune and quantise the result."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--error-per-mmac", type=float, default=ERROR_PER_MMAC)
    parser.add_argument("--views", type=int, default=70_000, help="for fine-tuning")
    options = parser.parse_args()
    torch.manual_seed(0)
    inputs = _sample_inputs()
    network = load_quantized_resnet(NETWORK_FILE)
    compact = compress_network(network, inputs, options.error_per_mmac)
    fine_tune_network(compact, network, options.views)
    COMPACT_NETWORK_FILE.write_bytes(export_network(compact, inputs[:200]))


if __name__ == "__main__":
    main()
