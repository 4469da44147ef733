"""Merge every sky and room, apply the profile, unwrap or stitch, and drop what is oversaturated."""

from luxpano.capture.campaign import Campaign
from luxpano.capture.campaign_scenes import CaptureSettings, develop_campaign
from luxpano.capture.profile import read_profile
from luxpano.core.files import atomic_folder, write_json
from stages.common import BUILD, SCRATCH, run_stage, section


def main() -> None:
    settings = section("capture", CaptureSettings)
    campaign = Campaign.open(settings.brackets, SCRATCH / "develop")
    profile = read_profile(BUILD / "calibration" / "profile.json")
    with atomic_folder(BUILD / "captured") as folder:
        write_json(folder / "scenes.json", develop_campaign(campaign, profile, settings, folder))


if __name__ == "__main__":
    run_stage(main)
