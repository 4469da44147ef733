"""`luxpano compare`."""

from pathlib import Path
from typing import Annotated

import typer

from luxpano.cli.common import AsJson, show

REPORT = """\
HDR-VDP-2.2 Q    {hdr_vdp2:7.2f}  of 100
HDR-VDP-3 JOD    {hdr_vdp3_jod:7.2f}  of 10
HV3              {hv3:7.2f}  of 100
PU21-PSNR        {pu21_psnr:7.2f}  dB
PU21-SSIM        {pu21_ssim:7.4f}  of 1
{width}x{height} at {ppd:g} pixels per degree. Stored values times {scale:g} are taken as cd/m2; \
the reference's median is then {reference_median:.4g}."""


def compare(
    test: Annotated[Path, typer.Argument(help="The HDR image to score.")],
    reference: Annotated[Path, typer.Argument(help="The true image, of the same size.")],
    ppd: Annotated[float, typer.Option(help="Pixels per degree at which a viewer sees the images.")] = 30.0,
    scale: Annotated[float, typer.Option(help="The cd/m2 that a stored value of 1 stands for, in both.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Score an HDR image against a reference: HDR-VDP and PU21."""
    from luxpano.api.compare import compare as run

    result = run(test, reference, ppd=ppd, scale=scale)
    show(result, as_json, REPORT.format(**result))
