from functools import partial
from pathlib import Path

import pytest
import torch
import yaml
from safetensors.torch import load_file

from luxpano import InputError
from luxpano.core.settings import overlay
from luxpano.geometry import sphere
from luxpano.learning.variants import WEIGHTS_NAME, fit_variant, train_variants
from luxpano.sky.study import SkyStudySettings, plan_runs
from tests.sky_fixtures import TINY, first_batch, tiny_task

PARAMS = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_text())
TABLES = PARAMS["sky_study"]["tables"]


def planned(scale="study", study=None, **train):
    values = PARAMS["scales"][scale]
    study = SkyStudySettings(**overlay(PARAMS["sky_study"], values["sky_study"], study or {}))
    return plan_runs(study, overlay(values["train"], PARAMS["train"], train))


@pytest.mark.parametrize("row", [row for rows in TABLES.values() for row in rows])
def test_every_variant_takes_a_step(row, sky_data, sky_resources, tmp_path):
    run = planned(study={"batch_scale": 0.01, "smallest_batch": 2}, **TINY | {"steps": 1, "validation_rows": 8})[row]
    torch.manual_seed(0)
    before = run.task(sky_resources).network
    torch.manual_seed(0)
    trained = fit_variant(sky_data, sky_data, run, tmp_path, row, sky_resources)
    assert 0 < trained.history[-1]["val_loss"] < float("inf")
    assert not all(map(torch.equal, before.parameters(), trained.network.parameters(), strict=True))


@pytest.mark.parametrize("row", TABLES["ablation_losses"])
def test_a_loss_ablation_has_exactly_the_terms_in_its_name(row, sky_data, sky_resources):
    weights = {"rec": 10, "perc": 0.01, "adv": 1, "dog": 1000}
    named = set(weights) if row == "all_losses" else set(row.split("_"))
    task = tiny_task(sky_resources, **TABLES["ablation_losses"][row])
    terms = {name: value.item() for name, value in task(first_batch(task, sky_data)).items()}
    assert weights.keys() & terms.keys() == named
    others = terms["sunpose"] + (terms["discriminator"] if "adv" in named else 0)
    assert terms["loss"] == pytest.approx(others + sum(weights[name] * terms[name] for name in named), rel=1e-5)


@pytest.mark.parametrize(
    ("row", "parts"), [("case_a", set()), ("case_b", {"sunpose", "delta_logits"}), ("case_c", {"sunpose", "sunrad"})]
)
def test_a_sun_ablation_has_exactly_its_parts(row, parts, sky_resources):
    network = tiny_task(sky_resources, **TABLES["ablation_sun"][row]).network
    assert {name.split(".")[0] for name, _ in network.named_parameters()} == {
        "encoder",
        "sky_decoder",
        "sun_decoder",
    } | parts
    assert network(torch.rand(2, 3, 32, 128))["radiance"].any() == bool(parts)


@pytest.mark.parametrize("height", [32, 40, 48])
def test_training_inputs_have_the_rows_size_and_a_centred_sun(height, sky_data, sky_resources):
    batch = first_batch(tiny_task(sky_resources, **TABLES["resolution"][f"height_{height}"]), sky_data, 8)
    assert batch["ldr"].shape == (8, 3, height, 4 * height)
    brightness = sphere.luminance(batch["hdr"]).flatten(1)
    sunny = brightness.amax(1) > 200 * brightness.mean(1)
    assert sunny.any()
    assert (brightness.argmax(1)[sunny] % (4 * height) - 2 * height).abs().max() <= 1


@pytest.mark.parametrize("scale", PARAMS["scales"])
def test_a_loss_weight_reaches_only_the_rows_that_use_it(scale):
    before, after = planned(scale, lambda_dog=1000), planned(scale, lambda_dog=100)
    changed = {name for name in before if before[name] != after[name]}
    assert {"shin", "all_losses"} <= changed
    assert not changed & {"hdrcnn", "singlehdr", "daylight", "rec", "rec_adv_perc", "published"}
    assert after["shin"].part() == before["shin"].part() == before["rec_adv_perc"].part()


def test_the_paper_scale_has_table_1s_settings():
    runs = planned("paper")
    settings = {
        name: (run.recipe.lr, run.recipe.batch_size, getattr(run.recipe, "threshold", 0)) for name, run in runs.items()
    }
    assert settings["hdrcnn"] == (5e-5, 8, 0.05)
    assert settings["singlehdr_005"] == (1e-4, 16, 0.05)
    assert settings["singlehdr"] == (1e-4, 16, 0.12)
    assert settings["shin"] == (1e-4, 32, 0.12)


def test_the_paper_scale_has_real_skies_equal_samples_and_none_of_the_short_runs_aids():
    runs, sizes = planned("paper"), PARAMS["scales"]["paper"]["sky_data"]
    assert {run.recipe.steps * run.recipe.batch_size for run in runs.values()} == {24_000_000}
    assert sizes["generated_train"] == sizes["generated_val"] == 0
    shin = runs["shin"].recipe
    assert (shin.decoder_slope, shin.sun_concentration, shin.sunpose_last_relu) == (0.1, 80, True)
    assert not (shin.teacher_forcing or shin.lambda_sun or shin.sunpose_frozen or shin.unclipped_share)
    assert not shin.warm_start_steps


def test_a_warm_start_counts_towards_a_rows_photos_and_has_none_of_the_compared_losses():
    runs = planned("quick")
    start = runs["shin"].part().recipe
    assert start.steps + runs["shin"].recipe.steps == runs["hdrcnn"].recipe.steps
    assert start.lambda_dog == start.lambda_perc == start.lambda_adv == 0
    assert planned("quick", steps=100)["shin"].recipe.steps == 10


def test_a_piece_of_the_study_has_its_table_and_the_main_row():
    assert {run.row for run in planned(study={"only": ["ablation_sun"]}).values()} == {"shin", *TABLES["ablation_sun"]}
    with pytest.raises(InputError, match="only names ablation_moon, which is no table"):
        planned(study={"only": ["ablation_moon"]})


def test_parameters_are_typed_and_unknown_ones_refused():
    assert planned("paper", lr="1e-05")["shin"].recipe.lr == 1e-5
    with pytest.raises(InputError, match=r"train\.lambda_dgo: unknown parameter; did you mean lambda_dog"):
        planned(lambda_dgo=1)
    with pytest.raises(InputError, match=r"train\.lambda_dog: .*greater than or equal to 0"):
        planned(lambda_dog=-1)
    with pytest.raises(InputError, match=r"tables\.methods\.hdrcnn\.lambda_dog: unknown parameter"):
        planned(study={"tables": {"methods": {"hdrcnn": {"lambda_dog": 1}}}})


def test_equal_configurations_train_once_and_new_inputs_train_again(sky_data, sky_resources, tmp_path):
    runs = planned(
        study={"seeds": 2, "batch_scale": 1, "smallest_batch": 2},
        **TINY | {"steps": 2, "sunpose_steps": 1, "warm_start_steps": 1},
    )
    recipes = {name: runs[name] for name in ("shin", "case_c", "shin-seed1")}
    titles = []

    def fit(recipe, unfinished, title):
        titles.append(title)
        return fit_variant(sky_data, sky_data, recipe, unfinished, title, sky_resources)

    fit.func = fit_variant
    run = partial(train_variants, scratch=tmp_path / "scratch", output=tmp_path / "models")
    for _ in range(2):
        run(recipes, fit, "these inputs")
    assert titles == ["Start of Start of shin", "Start of shin", "shin", "shin-seed1"]
    seeds = (load_file(tmp_path / "models" / name / WEIGHTS_NAME) for name in ("shin", "shin-seed1"))
    assert torch.equal(*(weights["sunpose.affine.1.weight"] for weights in seeds))
    first, same, reseeded = ((tmp_path / "models" / name / WEIGHTS_NAME).read_bytes() for name in recipes)
    assert first == same != reseeded
    run({"shin": recipes["shin"]}, fit, "other inputs")
    assert len(titles) == 7
    assert [path.name for path in (tmp_path / "models").iterdir()] == ["shin"]
