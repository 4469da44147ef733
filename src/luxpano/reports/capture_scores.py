"""Headline numbers of a capture campaign."""

from collections.abc import Sequence
from typing import Any

from luxpano.capture.profile import Profile


def with_errors(scenes: Sequence[dict], truth: Sequence[dict]) -> list[dict[str, Any]]:
    """Add the error of illuminance on a level plane to each kept scene whose truth is known."""
    known = {(row["kind"], row["scene"]): row for row in truth}
    rows = []
    for scene in scenes:
        true = known.get((scene["kind"], scene["scene"]))
        if true and scene["status"] == "kept":
            error_percent = 100 * (scene["illuminance_lx"] / true["Ev"] - 1)
            scene = scene | {"true_lx": true["Ev"], "error_percent": error_percent, "left_out": true["left_out"]}
        rows.append(scene)
    return rows


def capture_metrics(profile: Profile, rows: Sequence[dict]) -> dict[str, Any]:
    """Slopes and R2 are those of the reference aperture; the table holds the others."""
    reference = max(profile.apertures, key=lambda aperture: (aperture.scenes, aperture.f_number or 0))
    errors = [abs(row["error_percent"]) for row in rows if row.get("left_out")]
    validated = [aperture.cross_validated_error for aperture in profile.apertures if aperture.cross_validated_error]
    metrics = {
        **{f"slope_{channel}": gain for channel, gain in zip("rgb", reference.gains, strict=True)},
        "lowest_r2": min(reference.r2) if reference.r2 else None,
        "cross_validated_error_percent": 100 * max(validated) if validated else None,
        "worst_left_out_error_percent": max(errors, default=None),
        "scenes_dropped": sum(row["status"] != "kept" for row in rows),
    }
    return {name: round(value, 5) for name, value in metrics.items() if value is not None}
