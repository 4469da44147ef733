"""Rooms rendered by Radiance, through the simulated camera and the whole chain, against Radiance's own illuminance.

python -m benchmarks.capture_chain [--rooms N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import luxpano
from benchmarks.reference_room import NORMALS, render_reference_room
from luxpano.core.colour import luminance
from luxpano.core.spreadsheets import write_csv
from luxpano.photometry.cct import cct_k
from luxpano.photometry.illuminance import planar_illuminance
from luxpano.scenes.scene import folder_scenes, of_kind
from luxpano.simulation.campaign import CampaignSettings, photograph, plan_campaign, ring_rotations, shoot_job

SAMPLE = Path(__file__).parents[1] / "data" / "sample"
SENSOR_PX = 512


def make_profile(folder: Path) -> Path:
    """From real training panoramas and a meter with 0.5 % noise; no rendered room takes part."""
    sizes = {"skies": 0, "rooms": 0, "calibration_panoramas": 8, "calibration_scenes": 10, "minor_aperture_scenes": 0}
    settings = CampaignSettings(
        source=SAMPLE, sensor_px=SENSOR_PX, vignetting_apertures=(4, 14), meter_noise=0.005, seed=0, **sizes
    )
    scenes = [scene for scene in folder_scenes(SAMPLE) if scene.split == "train"]
    jobs = plan_campaign(*([scene.path for scene in of_kind(scenes, kind)] for kind in ("outdoor", "indoor")), settings)
    readings = [(job.kind, shoot_job(job, folder / job.kind / job.name)) for job in jobs]
    write_csv(folder / "readings.csv", [reading for kind, reading in readings if kind == "calibration"])
    profile = folder / "profile.json"
    luxpano.calibrate(folder / "calibration", profile, readings=folder / "readings.csv", overlaps=folder / "overlaps")
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=4)
    count = parser.parse_args().rooms
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        profile = make_profile(folder)
        for seed in range(count):
            room, rng = render_reference_room(seed, 512), np.random.default_rng(seed)
            photograph(room.image, ring_rotations(rng), [14.0], SENSOR_PX, folder / str(seed), rng)
            panorama = luxpano.stitch(folder / str(seed), profile=profile)
            found = planar_illuminance(panorama.pixels, panorama.projection, NORMALS, panorama.valid)
            true = room.illuminance_rgb_lx
            lux_percent = 100 * np.abs(luminance(found) / luminance(true) - 1).max()
            kelvin = np.abs(cct_k(found) - cct_k(true)).max()
            print(f"room {seed}, worst of {len(NORMALS)} planes: {lux_percent:.2f} % and {kelvin:.0f} K from rtrace -I")


if __name__ == "__main__":
    main()
