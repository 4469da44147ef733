"""Linear filters on (..., H, W) tensors, with the border rules of the MATLAB code that defines HDR-VDP and SSIM.

Plans are cached by size, precision and device, so a batch after the first copies nothing to its device.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

# Output samples per matrix product. Only the band of each block is multiplied, so the cost stays linear in the size.
BLOCK_SAMPLES = 64
CPU_STRIP_PIXELS = 2**16
Taps = tuple[np.ndarray, np.ndarray]
Padding = Tensor | Literal["mirror", "replicate"]


def resize(images: Tensor, size: tuple[int, ...]) -> Tensor:
    """Antialiased bicubic resizing with mirrored borders."""
    if tuple(images.shape[-2:]) == tuple(size):
        return images
    return _separable(images, _bicubic_taps, size[0], size[1])


def gaussian_blur(images: Tensor, sigma_px: float, radius_px: int) -> Tensor:
    """Correlate with a sampled Gaussian, repeating the edge pixels."""
    return _separable(images, _gaussian_taps, (sigma_px, radius_px), (sigma_px, radius_px))


def box_sum(images: Tensor) -> Tensor:
    """The sum of each 3x3 neighbourhood, with zeros outside."""
    across = images.clone()
    across[..., 1:] += images[..., :-1]
    across[..., :-1] += images[..., 1:]
    total = across.clone()
    total[..., 1:, :] += across[..., :-1, :]
    total[..., :-1, :] += across[..., 1:, :]
    return total


def radial_frequencies(height: int, width: int, like: Tensor) -> Tensor:
    """Cycles per pixel of each coefficient of `rfft2`."""
    rows = torch.fft.fftfreq(height, dtype=like.dtype, device=like.device)
    return torch.hypot(rows[:, None], torch.fft.rfftfreq(width, dtype=like.dtype, device=like.device))


def fourier_filter(images: Tensor, gain: Tensor, padding: Padding) -> Tensor:
    """Extend below and to the right to twice the size, and multiply the `rfft2` by `gain`.

    The convolution is circular, so the top and left edges see the far end of the padding, as in HDR-VDP's own code.
    """
    height, width = images.shape[-2:]
    level = padding if isinstance(padding, Tensor) else None
    # One axis at a time and in strips, so that the padded image, four times the size, never exists.
    strip_pixels = (CPU_STRIP_PIXELS if images.is_cpu else images.numel()) * height * width // images.numel()
    rows, columns = max(16, strip_pixels // width), max(16, strip_pixels // height + 1)
    spectrum = images.new_empty((*images.shape[:-1], width + 1), dtype=images.dtype.to_complex())
    for source, strip in zip(images.split(rows, -2), spectrum.split(rows, -2), strict=True):
        strip.copy_(torch.fft.rfft(_doubled(source if level is None else source - level, padding)))
    for strip, strip_gain in zip(spectrum.mT.split(columns, -2), gain.mT.split(columns, -2), strict=True):
        strip.copy_(torch.fft.ifft(torch.fft.fft(_doubled(strip, padding)).mul_(strip_gain))[..., :height])
    filtered = torch.empty_like(images)
    for source, strip in zip(spectrum.split(rows, -2), filtered.split(rows, -2), strict=True):
        strip.copy_(torch.fft.irfft(source)[..., :width])
    return filtered if level is None else filtered.add_(level * gain[..., :1, :1])


def _doubled(lines: Tensor, padding: Padding) -> Tensor:
    """A constant is padded as zeros: the caller takes it off first."""
    if isinstance(padding, Tensor):
        return torch.cat([lines, torch.zeros_like(lines)], -1)
    return torch.cat([lines, lines.flip(-1) if padding == "mirror" else lines[..., -1:].expand_as(lines)], -1)


def _separable(images: Tensor, taps: Callable[..., Taps], down: object, across: object) -> Tensor:
    height, width = images.shape[-2:]
    blocks = _banded_blocks(taps, height, down, images.dtype, images.device)
    images = torch.cat([matrix @ images[..., span, :] for span, matrix in blocks], -2)
    blocks = _banded_blocks(taps, width, across, images.dtype, images.device)
    return torch.cat([images[..., span] @ matrix.T for span, matrix in blocks], -1)


@lru_cache(maxsize=256)
def _banded_blocks(
    taps: Callable[..., Taps], length: int, setting: object, dtype: torch.dtype, device: torch.device
) -> list[tuple[slice, Tensor]]:
    all_sources, all_weights = taps(length, setting)
    all_weights = all_weights / all_weights.sum(axis=1, keepdims=True)
    blocks = []
    for start in range(0, len(all_sources), BLOCK_SAMPLES):
        sources, weights = (values[start : start + BLOCK_SAMPLES] for values in (all_sources, all_weights))
        first, last = int(sources.min()), int(sources.max())
        matrix = np.zeros((len(sources), last + 1 - first))
        np.add.at(matrix, (np.arange(len(sources))[:, None], sources - first), weights)
        blocks.append((slice(first, last + 1), torch.tensor(matrix, dtype=dtype, device=device)))
    return blocks


def _bicubic_taps(length: int, new_length: int) -> Taps:
    stretch = max(length / new_length, 1)
    centres = (np.arange(new_length)[:, None] + 0.5) * length / new_length - 0.5
    sources = np.floor(centres - 2 * stretch).astype(int) + np.arange(int(4 * stretch) + 3)
    x = np.minimum(np.abs(centres - sources) / stretch, 2)
    weights = np.where(x <= 1, (1.5 * x - 2.5) * x**2 + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    sources %= 2 * length
    return np.minimum(sources, 2 * length - 1 - sources), weights


def _gaussian_taps(length: int, sigma_and_radius_px: tuple[float, int]) -> Taps:
    sigma_px, radius_px = sigma_and_radius_px
    offsets = np.arange(-radius_px, radius_px + 1)
    sources = np.clip(np.arange(length)[:, None] + offsets, 0, length - 1)
    return sources, np.broadcast_to(np.exp(-0.5 * (offsets / sigma_px) ** 2), sources.shape)
