"""The body of ResNet-18 (He et al. 2016) at any width. Its tensors are named as in published checkpoints."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Wrap(torch.autograd.Function):
    """Autograd's own gradient of these slices fills three whole maps with zeros, and not in channels-last order."""

    @staticmethod
    def forward(context: Any, features: Tensor, margin: int) -> Tensor:
        context.margin = margin
        return torch.cat([features[..., -margin:], features, features[..., :margin]], -1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        margin = context.margin
        inner = gradient[..., margin:-margin].clone()
        inner[..., -margin:] += gradient[..., :margin]
        inner[..., :margin] += gradient[..., -margin:]
        return inner, None


class WrappingConv(nn.Conv2d):
    """Pads with zeros above and below, and with the other edge at the sides, where a panorama has no edge."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, bias: bool = False) -> None:
        super().__init__(inputs, outputs, kernel, stride, (kernel // 2, 0), bias=bias)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(_Wrap.apply(features, self.kernel_size[1] // 2))


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = WrappingConv(inputs, outputs, stride=stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = WrappingConv(outputs, outputs), nn.BatchNorm2d(outputs)
        nn.init.zeros_(self.bn2.weight)
        self.downsample = nn.Sequential()
        if stride > 1 or inputs != outputs:
            self.downsample.extend([nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, features: Tensor) -> Tensor:
        # With AVX2, the gradient of a strided 1x1 convolution of few channels overruns its memory in PyTorch 2.16.
        kept = features if self.conv1.stride == (1, 1) else functional.avg_pool2d(features, 1, self.conv1.stride)
        return (self.downsample(kept) + self.bn2(self.conv2(self.bn1(self.conv1(features)).relu()))).relu()


class ResNet(nn.Module):
    def __init__(self, inputs: int, width: int, stages: int) -> None:
        super().__init__()
        self.widths = [width, *(width * 2**stage for stage in range(stages))]
        self.conv1, self.bn1 = WrappingConv(inputs, width, 7, 2), nn.BatchNorm2d(width)
        for stage in range(1, stages + 1):
            before, after = self.widths[stage - 1 : stage + 1]
            blocks = nn.Sequential(BasicBlock(before, after, 1 if stage == 1 else 2), BasicBlock(after, after))
            self.add_module(f"layer{stage}", blocks)

    def forward(self, image: Tensor) -> list[Tensor]:
        """Features at 1/2, 1/4, 1/8 ... of the size."""
        levels = [self.bn1(self.conv1(image)).relu()]
        features = functional.max_pool2d(torch.cat([levels[0][..., -1:], levels[0]], -1), 3, 2, (1, 0))
        for stage in range(1, len(self.widths)):
            features = self.get_submodule(f"layer{stage}")(features)
            levels.append(features)
        return levels
