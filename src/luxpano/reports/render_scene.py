"""The Mitsuba 3 scene behind `renders`: a round stage, what stands on it, the camera and the light."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from luxpano.core.errors import InputError, needs_extra
from luxpano.core.files import existing_file, utf8_name
from luxpano.geometry.directions import rotation_matrix
from luxpano.images.formats.decoding import decoding

GROUND_ALBEDO = 0.4
STAGE_RADIUS = 5.0
MESH_SIZE = 3.0
MAX_MESH_BYTES = 2**30
# Mitsuba's environment maps have y up, +z in the middle column and -x to its right.
ENVMAP_TO_WORLD = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
Y_UP_TO_WORLD = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
CLAY, GROUND = ({"type": "diffuse", "reflectance": {"type": "rgb", "value": albedo}} for albedo in (0.7, GROUND_ALBEDO))


@cache
def mitsuba() -> Any:
    with needs_extra("render"):
        import mitsuba
    if mitsuba.variant() != "scalar_rgb":
        mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    return mitsuba


def build_scene(
    environment: np.ndarray, size: tuple[int, int], yaw_deg: float, mesh: Path | None, mesh_up: str | None
) -> Any:
    """The camera looks at azimuth `yaw_deg`. The objects turn with it, so only the light changes."""
    mi = mitsuba()
    turn = _transform(rotation_matrix(yaw_deg))
    camera = mi.ScalarTransform4f().look_at(origin=[0, -7.6, 2.3], target=[0, 0, 1.05], up=[0, 0, 1])
    # Compensation aims light samples only at what is brighter than average: the materials' samples find the rest.
    light = {"type": "envmap", "bitmap": mi.Bitmap(environment), "mis_compensation": True}
    scene = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 4, "block_size": 32},
        "light": light | {"to_world": _transform(ENVMAP_TO_WORLD)},
        "camera": {
            "type": "perspective",
            "fov": 36.0 if size[1] >= 1.4 * size[0] else 49.0,
            "fov_axis": "y" if size[1] >= 1.4 * size[0] else "x",
            "to_world": turn @ camera,
            # A box filter keeps a sun's highlight from spreading, and the result the same on any number of threads.
            "film": {"type": "hdrfilm", "height": size[0], "width": size[1], "rfilter": {"type": "box"}},
            "sampler": {"type": "ldsampler"},
        },
        "stage": {"type": "disk", "to_world": mi.ScalarTransform4f().scale(STAGE_RADIUS), "bsdf": GROUND},
    }
    objects = _spheres(turn) if mesh is None else {"mesh": _mesh(mesh, mesh_up, rotation_matrix(yaw_deg))}
    return mi.load_dict(scene | objects)


def trace(scene: Any, window: tuple[slice, slice], samples: int, seed: int) -> np.ndarray:
    """These rows and columns of the picture."""
    rows, columns = window
    camera = mitsuba().traverse(scene.sensors()[0])
    camera["film.crop_offset"] = [columns.start, rows.start]
    camera["film.crop_size"] = [columns.stop - columns.start, rows.stop - rows.start]
    camera.update()
    return np.array(scene.integrator().render(scene, 0, seed=seed, spp=samples))


def _transform(linear: np.ndarray) -> Any:
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    return mitsuba().ScalarTransform4f(matrix.tolist())


def _spheres(turn: Any) -> dict[str, Any]:
    """The lighting artist's references: a matte, a mirror and a glossy ball."""
    mirror = {"type": "conductor", "material": "none", "specular_reflectance": {"type": "rgb", "value": 0.85}}
    glossy = {"type": "roughplastic", "alpha": 0.1, "diffuse_reflectance": {"type": "rgb", "value": [0.55, 0.08, 0.04]}}
    balls = {
        "matte": (-2.05, -0.3, 0.75, CLAY),
        "mirror": (0.0, 0.5, 1.1, mirror),
        "glossy": (1.95, -0.5, 0.65, glossy),
    }
    return {
        name: {"type": "sphere", "center": [x, y, radius], "radius": radius, "to_world": turn, "bsdf": bsdf}
        for name, (x, y, radius, bsdf) in balls.items()
    }


def _mesh(path: Path, up: str | None, turn: np.ndarray) -> Any:
    """Scaled to fit, and standing in the middle of the stage."""
    kind = existing_file(path).suffix.lower()[1:]
    if kind not in ("obj", "ply"):
        raise InputError(f"{path}: not a mesh that can be read; export it as .obj or .ply")
    if up not in (None, "y", "z"):
        raise InputError(f"--mesh-up {up}: give y or z")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: beyond the limit of 1 GiB; decimate the mesh")
    mi, smooth = mitsuba(), _has_normals(path)
    description = {"type": kind, "face_normals": not smooth, "bsdf": {"type": "twosided", "inner": CLAY}}
    with decoding(path, kind.upper()), utf8_name(path) as name:
        mesh = mi.load_dict(description | {"filename": name})
    parameters = mi.traverse(mesh)
    points = np.array(parameters["positions"], float).reshape(-1, 3)
    if not mesh.face_count() or not 0 < np.ptp(points, axis=0).max() < np.inf:
        raise InputError(f"{path}: holds no surface; export the mesh with its faces")
    if np.array(parameters["faces"]).max() >= max(len(points), len(parameters["position_index"])):
        raise InputError(f"{path}: a face names a vertex that is missing; export the mesh again")
    upright = Y_UP_TO_WORLD if (up or ("y" if kind == "obj" else "z")) == "y" else np.eye(3)
    points = points @ upright.T
    low, high = points.min(axis=0), points.max(axis=0)
    # Moved apart from the rest: in float32, one joint matrix would distort a mesh in map coordinates.
    mesh.transform(mi.ScalarTransform4f().translate((-upright.T @ [*(low + high)[:2] / 2, low[2]]).tolist()))
    lifted = mi.ScalarTransform4f().translate([0, 0, 1e-3])
    mesh.transform(lifted @ _transform(turn @ upright * MESH_SIZE / (high - low).max()))
    return mesh


def _has_normals(path: Path) -> bool:
    """Mitsuba would smooth a mesh without normals, and so round off a cube. A PLY header is checked on the way."""
    with path.open("rb") as stream:
        if path.suffix.lower() == ".obj":
            return any(line.startswith(b"vn ") for line in stream)
        header = stream.read(2**16).partition(b"end_header")[0]
    # Mitsuba takes memory for whatever the header claims.
    if any(not 0 <= int(n) <= path.stat().st_size for n in re.findall(rb"element\s+\w+\s+(-?\d{1,30})", header)):
        raise InputError(f"{path}: its header claims more than the file holds; copy or export it again")
    return b" nx" in header
