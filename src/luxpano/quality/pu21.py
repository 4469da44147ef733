"""PSNR and SSIM on PU21's perceptually uniform values (Mantiuk and Azimi 2021), for (B, C, H, W) images in cd/m2."""

import torch
from torch import Tensor

from luxpano.quality.constants import CONSTANTS
from luxpano.quality.filters import gaussian_blur

PU21 = CONSTANTS["pu21"]


def pu21_encode(cd_m2: Tensor) -> Tensor:
    """The banding-and-glare curve. It is flat below 0.005 and above 10,000 cd/m2."""
    p1, p2, p3, p4, p5, p6, p7 = PU21["banding_glare"]
    y = cd_m2.clamp(*PU21["range"]) ** p4
    return (p7 * (((p1 + p2 * y) / (1 + p3 * y)) ** p5 - p6)).clamp(min=0)


def pu21_luminance(images: Tensor) -> Tensor:
    """(B, 1, H, W) luminance by PU21's own weights, which differ from Rec.709's in the fifth decimal."""
    if images.shape[1] == 1:
        return images
    return (images * images.new_tensor(PU21["luminance_weights"])[:, None, None]).sum(1, keepdim=True)


def pu21_psnr(test: Tensor, reference: Tensor) -> Tensor:
    """Decibels over all channels; infinite where the encoded images are equal."""
    squared_error = (pu21_encode(test) - pu21_encode(reference)).square().mean((1, 2, 3))
    return 10 * torch.log10(PU21["peak"] ** 2 / squared_error)


def pu21_ssim(test: Tensor, reference: Tensor) -> Tensor:
    """SSIM of encoded luminance, borders included."""
    # Variances are small differences of large squares, which float32 would lose.
    a, b = (pu21_encode(pu21_luminance(images)).double() for images in (test, reference))
    mean_a, mean_b, squares, product = (gaussian_blur(x, 1.5, 5) for x in (a, b, a * a + b * b, a * b))
    mean_product, mean_squares = mean_a * mean_b, mean_a**2 + mean_b**2
    c1, c2 = (0.01 * PU21["peak"]) ** 2, (0.03 * PU21["peak"]) ** 2
    brightness = (2 * mean_product + c1) / (mean_squares + c1)
    structure = (2 * (product - mean_product) + c2) / (squares - mean_squares + c2)
    return (brightness * structure).mean((1, 2, 3)).to(test.dtype)
