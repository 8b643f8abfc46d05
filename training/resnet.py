"""The full network: the first three stages of ResNet-18, on one grey channel."""

from pathlib import Path

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fer_core.features.embedding import CELL_POOLING
from training.networks import ResidualSum


class BasicBlock(nn.Module):
    """ResNet's block, with torchvision's parameter names."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else []))

    def fuse_shortcut(self) -> nn.Sequential:
        """Return the shortcut with its normalisation fused. It is empty for the identity."""
        return nn.Sequential(*([fuse_conv_bn_eval(*self.downsample)] if self.downsample else []))

    def fuse_layers(self) -> ResidualSum:
        """Return the block with its normalisation fused."""
        first = fuse_conv_bn_eval(self.conv1, self.bn1)
        second = fuse_conv_bn_eval(self.conv2, self.bn2)
        return ResidualSum(nn.Sequential(first, nn.ReLU(), second), self.fuse_shortcut())

    def forward(self, x: Tensor) -> Tensor:
        """Apply the block.

        Parameters
        ----------
        x : Tensor of shape (batch_size, channel_count, height, width)
        """
        return torch.relu(self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x))


class ResNet(nn.Module):
    """Maps standardised crops to embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(BasicBlock(64, 64), BasicBlock(64, 64))
        self.layer2 = nn.Sequential(BasicBlock(64, 128), BasicBlock(128, 128))
        self.layer3 = nn.Sequential(BasicBlock(128, 256), BasicBlock(256, 256))
        self.pooling = nn.Buffer(torch.from_numpy(CELL_POOLING), persistent=False)

    def get_blocks(self) -> list[BasicBlock]:
        """Return the residual blocks in order."""
        return [module for module in self.modules() if isinstance(module, BasicBlock)]

    def fuse_stem(self) -> nn.Sequential:
        """Return the layers before the first block, with their normalisation fused."""
        stem = fuse_conv_bn_eval(self.conv1, self.bn1)
        return nn.Sequential(stem, nn.ReLU(), nn.MaxPool2d(3, 2, 1))

    def fuse_layers(self) -> nn.Sequential:
        """Return the layers up to the pooling, as `export_network` takes them."""
        return self.fuse_stem().extend(block.fuse_layers() for block in self.get_blocks())

    def forward(self, x: Tensor) -> Tensor:
        """Compute embeddings of shape (batch_size, 512).

        Parameters
        ----------
        x : Tensor of shape (batch_size, 1, 80, 80)
        """
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        return self.pool_cells(self.layer3(self.layer2(self.layer1(x))))

    def pool_cells(self, cells: Tensor) -> Tensor:
        """Average the last stage's output into embeddings of shape (batch_size, 512).

        Parameters
        ----------
        cells : Tensor of shape (batch_size, 256, 5, 5)
        """
        return (self.pooling @ cells.flatten(2).transpose(1, 2)).flatten(1)


def compute_whitening(embeddings: Tensor) -> Tensor:
    """Compute a matrix that whitens embeddings halfway, so that minor components count too.

    Parameters
    ----------
    embeddings : Tensor of shape (sample_count, 512)

    Returns
    -------
    Tensor of shape (512, 512)
        Multiplied by it, `embeddings` have a total variance of 1.
    """
    variances, axes = torch.linalg.eigh(torch.cov(embeddings.T))
    gains = (variances + variances.mean() / 10) ** -0.25
    return torch.div(axes * gains, (variances * gains**2).sum().sqrt())


def load_quantized_resnet(path: Path) -> ResNet:
    """Load the weights of an 8-bit LiteRT file, whose batch normalisation is fused.

    Parameters
    ----------
    path : Path

    Returns
    -------
    ResNet
        In evaluation mode.
    """
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    graph, network = model.subgraphs[0], ResNet().eval().requires_grad_(False)

    def dequantize_tensor(index: int, dtype: type) -> Tensor:
        tensor = graph.tensors[index]
        values = model.buffers[tensor.buffer].data.view(dtype).reshape(tensor.shape)
        return torch.from_numpy(np.float32(values.T * tensor.quantization.scale).T)

    convs = [module for module in network.modules() if isinstance(module, nn.Conv2d)]
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    operands = [operator.inputs[1:] for operator in graph.operators if len(operator.inputs) == 3]
    for conv, norm, (kernel, bias) in zip(convs, norms, operands, strict=True):
        conv.weight.copy_(dequantize_tensor(kernel, np.int8).permute(0, 3, 1, 2))
        norm.bias.copy_(dequantize_tensor(bias, np.int32))
    return network
