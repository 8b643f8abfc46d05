"""Write a network of `training.networks` as an 8-bit LiteRT model.

The graphs need only a few operators, so they are written with LiteRT's schema, without a converter.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fer_core.common.types import Array
from training.networks import ConvUnit, ResidualSum

Operator, TensorType = schema.BuiltinOperator, schema.TensorType


class _Value(NamedTuple):
    """A tensor of the graph, with its values for the calibration samples."""

    tensor_index: int
    samples: Tensor
    scale: float = 0.0
    zero_point: int = 0


def _set_fields(table: Any, **fields: Any) -> Any:
    for name, value in fields.items():
        setattr(table, name, value)
    return table


class _GraphBuilder:
    def __init__(self) -> None:
        self._graph = _set_fields(schema.SubGraphT(), tensors=[], operators=[])
        self._buffers = [schema.BufferT()]
        self._codes: list[int] = []

    def _add_tensor(self, shape: Any, kind: int, scales: Any = None, zero_point: int = 0) -> int:
        tensor = _set_fields(schema.TensorT(), shape=list(shape), type=kind)
        if scales is not None:
            tensor.quantization = _set_fields(
                schema.QuantizationParametersT(),
                scale=list(scales),
                zeroPoint=[zero_point] * len(scales),
                quantizedDimension=0 if shape[0] == len(scales) else 3,  # 3 in depthwise kernels
            )
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def _add_constant(self, data: Array, scales: Array | None = None) -> int:
        kind = getattr(TensorType, data.dtype.name.upper())
        index = self._add_tensor(data.shape, kind, scales)
        self._graph.tensors[index].buffer = len(self._buffers)
        content = np.frombuffer(data.tobytes(), np.uint8)
        self._buffers.append(_set_fields(schema.BufferT(), data=content))
        return index

    def add_float(self, samples: Tensor) -> _Value:
        shape = 1, *samples.shape[2:], samples.shape[1]
        return _Value(self._add_tensor(shape, TensorType.FLOAT32), samples)

    def add_quantized(self, samples: Tensor, template: _Value | None = None) -> _Value:
        if template:
            scale, zero_point = template.scale, template.zero_point
        else:
            low, high = np.percentile(samples.numpy(), [0.001, 99.999])
            scale = (high - min(low, 0)) / 255
            zero_point = round(-128 - min(low, 0) / scale)
        shape = 1, *samples.shape[2:], samples.shape[1]
        index = self._add_tensor(shape, TensorType.INT8, [scale], zero_point)
        return _Value(index, samples, scale, zero_point)

    def add_operator(
        self, code: int, inputs: list[int], output: _Value, options: Any = None
    ) -> _Value:
        if code not in self._codes:
            self._codes.append(code)
        operator = _set_fields(schema.OperatorT(), opcodeIndex=self._codes.index(code))
        _set_fields(operator, inputs=inputs, outputs=[output.tensor_index])
        if options:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__[:-1]
            )
        self._graph.operators.append(operator)
        return output

    def _add_padding(self, x: _Value, width: int) -> _Value:
        """Pad explicitly: at stride 2, LiteRT's own padding is asymmetric and PyTorch's is not."""
        widths = np.array([[0, 0], [width, width], [width, width], [0, 0]], np.int32)
        samples = nn.functional.pad(x.samples, [width] * 4)
        padded = self.add_quantized(samples, template=x) if x.scale else self.add_float(samples)
        return self.add_operator(Operator.PAD, [x.tensor_index, self._add_constant(widths)], padded)

    def _add_conv(self, x: _Value, conv: nn.Conv2d, *, relu: bool) -> _Value:
        assert conv.bias is not None
        result, stride, padding = conv(x.samples), conv.stride[0], int(conv.padding[0])
        if stride > 1 and padding:
            x, padding = self._add_padding(x, padding), 0
        weights = conv.weight.permute(0, 2, 3, 1).numpy()
        scales = np.maximum(np.abs(weights).max(axis=(1, 2, 3)) / 127, 1e-6)
        kernel = np.round(weights / scales[:, None, None, None]).astype(np.int8)
        bias = np.round(conv.bias.numpy() / scales / x.scale).astype(np.int32)
        code, options = Operator.CONV_2D, schema.Conv2DOptionsT()
        if conv.groups > 1:
            code, kernel = Operator.DEPTHWISE_CONV_2D, kernel.transpose(3, 1, 2, 0)
            options = _set_fields(schema.DepthwiseConv2DOptionsT(), depthMultiplier=1)
        _set_fields(options, strideW=stride, strideH=stride, fusedActivationFunction=int(relu))
        options.padding = schema.Padding.SAME if padding else schema.Padding.VALID
        constants = self._add_constant(kernel, scales), self._add_constant(bias, scales * x.scale)
        output = self.add_quantized(result.relu() if relu else result)
        return self.add_operator(code, [x.tensor_index, *constants], output, options)

    def add_stem(self, x: _Value, conv: nn.Conv2d) -> _Value:
        """Add a convolution and a ReLU in float32, which is faster than 8 bits on one channel."""
        assert conv.bias is not None
        width, stride = int(conv.padding[0]), conv.stride[0]
        padded = self._add_padding(x, width)
        constants = (part.numpy() for part in (conv.weight.permute(0, 2, 3, 1), conv.bias))
        options = _set_fields(schema.Conv2DOptionsT(), strideW=stride, strideH=stride)
        _set_fields(options, padding=schema.Padding.VALID, fusedActivationFunction=1)
        inputs = [padded.tensor_index, *map(self._add_constant, constants)]
        output = self.add_float(conv(x.samples).relu())
        return self.add_operator(Operator.CONV_2D, inputs, output, options)

    def _add_max_pool(self, x: _Value) -> _Value:
        options = _set_fields(schema.Pool2DOptionsT(), strideW=2, strideH=2)
        _set_fields(options, filterWidth=3, filterHeight=3, padding=schema.Padding.VALID)
        padded = self._add_padding(x, 1)
        output = self.add_quantized(nn.functional.max_pool2d(padded.samples, 3, 2), template=x)
        return self.add_operator(Operator.MAX_POOL_2D, [padded.tensor_index], output, options)

    def add_layers(self, x: _Value, layers: Iterable[nn.Module]) -> _Value:
        for layer, following in pairwise([*layers, nn.Identity()]):
            match layer:
                case nn.Sequential():
                    x = self.add_layers(x, layer)
                case ResidualSum():
                    parts = [self.add_layers(x, path) for path in (layer.branch, layer.shortcut)]
                    total = parts[0].samples + parts[1].samples
                    output = self.add_quantized(total.relu() if layer.relu else total)
                    options = _set_fields(schema.AddOptionsT(), fusedActivationFunction=layer.relu)
                    inputs = [part.tensor_index for part in parts]
                    x = self.add_operator(Operator.ADD, inputs, output, options)
                case ConvUnit():
                    x = self._add_conv(
                        x, fuse_conv_bn_eval(layer.conv, layer.norm), relu=layer.relu
                    )
                case nn.Conv2d():
                    x = self._add_conv(x, layer, relu=isinstance(following, nn.ReLU))
                case nn.MaxPool2d():
                    x = self._add_max_pool(x)
                case nn.ReLU() | nn.Flatten():
                    pass
                case _:
                    raise TypeError(f"layers must not contain {layer!r}.")
        return x

    def serialize_model(self, source: _Value, output: _Value) -> bytes:
        _set_fields(self._graph, inputs=[source.tensor_index], outputs=[output.tensor_index])
        codes = [
            _set_fields(schema.OperatorCodeT(), builtinCode=c, deprecatedBuiltinCode=c, version=2)
            for c in self._codes
        ]
        model = _set_fields(schema.ModelT(), version=3, subgraphs=[self._graph])
        _set_fields(model, operatorCodes=codes, buffers=self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


@torch.no_grad()
def export_network(network: nn.Sequential, inputs: Tensor) -> bytes:
    """Quantise a network to 8 bits.

    Parameters
    ----------
    network : Sequential
        It is moved to the CPU. Its first layer is either a convolution with a ReLU after it, or
        `PixelUnshuffle`, which the model's caller must then apply.
    inputs : Tensor of shape (sample_count, 1, 80, 80)
        Standardised crops that set the range of each activation.

    Returns
    -------
    bytes
        A model with one float32 input and one float32 output, channels last.
    """
    first, *layers = network.cpu().eval()
    builder = _GraphBuilder()
    if isinstance(first, nn.Conv2d):
        source = builder.add_float(inputs.cpu())
        x = builder.add_stem(source, first)
    else:
        source = x = builder.add_float(first(inputs.cpu()))
    x = builder.add_operator(Operator.QUANTIZE, [x.tensor_index], builder.add_quantized(x.samples))
    x = builder.add_layers(x, layers)
    output = builder.add_float(x.samples)
    return builder.serialize_model(
        source, builder.add_operator(Operator.DEQUANTIZE, [x.tensor_index], output)
    )
