import numpy as np
import pytest

from luxpano.geometry.projections import LatLong
from luxpano.simulation.enclosures.generate import PLACES, generate_enclosure, surface_detail
from luxpano.simulation.enclosures.luminaires import DOWN, Luminaire
from luxpano.simulation.enclosures.shell import CEILING, INWARD_NORMALS, Shell, diffuse_irradiance, sunlit_share

SPHERE = LatLong(64, 128)
CUBE = Shell(np.full(3, -2, np.float32), np.full(3, 2, np.float32))
POINTS_M, FACES = CUBE.seen(64)
BLACK, WHITE = np.zeros((64, 128, 3), np.float32), np.ones((64, 128, 3), np.float32)
CLOSED, ROOFLESS = BLACK[..., 0], (FACES == CEILING).astype(np.float32)


def test_a_floor_under_an_open_roof_gets_the_form_factor_of_a_square():
    # From a point under the middle of a parallel square whose side is its distance.
    slant = 0.5 / np.hypot(1, 0.5)
    irradiance = diffuse_irradiance(CUBE, BLACK, BLACK, ROOFLESS, WHITE)
    assert irradiance[-1].mean() == pytest.approx(4 * slant * np.arctan(slant), rel=0.06)


@pytest.mark.parametrize(("beam_power", "spill"), [(1, 1), (1, 0), (8, 0.2)])
def test_the_walls_absorb_the_flux_of_a_lamp(beam_power, spill):
    lamp, albedo = Luminaire(np.array([0.5, 0, 1]), DOWN, beam_power, spill, np.ones(3), (0.05, 0.05)), 0.6
    direct = lamp.irradiance(POINTS_M, INWARD_NORMALS[FACES])[..., None] * WHITE
    irradiance = direct + diffuse_irradiance(CUBE, direct * albedo / np.pi, albedo * WHITE, CLOSED, BLACK)
    areas_m2 = SPHERE.solid_angles_sr() * np.linalg.norm(POINTS_M, axis=-1) ** 3 / 2
    assert ((1 - albedo) * irradiance[..., 0] * areas_m2).sum() == pytest.approx(1, rel=0.06)


@pytest.mark.parametrize("side_m", [0.001, 0.1, 1])
def test_a_lamp_of_any_size_reaches_the_camera_by_the_inverse_square_law(side_m):
    pixels = BLACK.copy()
    Luminaire(np.array([1, 2, 2]), DOWN, 1, 0, np.ones(3), (side_m, side_m)).paint(pixels, SPHERE.directions())
    assert (pixels[..., 1] * SPHERE.solid_angles_sr()).sum() == pytest.approx(2 / 3 / np.pi / 9, rel=1e-4)


def test_a_sun_at_45_degrees_leaves_the_floor_of_a_roofless_cube_in_shade():
    lit = sunlit_share(CUBE, POINTS_M, ROOFLESS, np.float32([0.72, 0, 0.69]))
    facing_wall = (FACES == 0) & (np.abs(POINTS_M[..., 1:]) < 1).all(-1)
    assert lit[-8:].max() == 0 and lit[facing_wall].min() == 1


@pytest.mark.parametrize("kind", PLACES)
def test_every_place_is_lit_everywhere_and_differs_by_seed(kind):
    detail = surface_detail(np.random.default_rng(0).lognormal(0, 0.3, (32, 64, 3)))
    first, *others = (generate_enclosure(kind, detail, np.random.default_rng(seed)) for seed in range(12))
    assert all(pixels.min() > 0 and pixels.mean() == pytest.approx(1, rel=1e-3) for pixels in others)
    assert not np.allclose(first, others[0], rtol=0.1)


def test_a_canopy_without_a_gap_is_drawn_again(monkeypatch):
    canopies = iter([CLOSED, ROOFLESS])
    monkeypatch.setattr("luxpano.simulation.enclosures.openings.leaves", lambda *_: next(canopies))
    assert generate_enclosure("wood", BLACK, np.random.default_rng(0)).min() > 0
