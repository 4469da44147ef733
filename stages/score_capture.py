"""Report the calibration. This alone sees the simulator's truth, of which there is none for a user's brackets."""

import json
from collections import Counter

from luxpano.capture.profile import read_profile
from luxpano.core.files import write_json
from luxpano.core.spreadsheets import write_csv
from luxpano.reports.calibration import write_uncertainty_table
from luxpano.reports.capture_scores import capture_metrics, with_errors
from stages.common import BUILD, METRICS, run_stage, scale_name


def main() -> None:
    profile = read_profile(BUILD / "calibration" / "profile.json")
    scenes, truth = (json.loads((BUILD / name).read_bytes()) for name in ("captured/scenes.json", "card-truth.json"))
    rows = with_errors(scenes, truth)
    data = "simulated camera and meter" if profile.simulated else profile.camera or "an unnamed camera"
    caption = f"Calibration by aperture (Bolduc et al., Table 4). Scale: {scale_name()}. Data: {data}."
    counts = Counter(row["f_number"] for row in rows if row["status"] == "kept")
    write_uncertainty_table(profile, METRICS / "tables" / "calibration", caption, counts)
    write_csv(METRICS / "captured_scenes.csv", rows)
    write_json(METRICS / "calibration.json", capture_metrics(profile, rows))


if __name__ == "__main__":
    run_stage(main)
