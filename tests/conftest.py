import os

import pytest

# The tests run in several processes, whose threads would only fight over the cores.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")
# `./run` sets this, and the stages under test would then share the user's finished runs.
os.environ.pop("LUXPANO_SCRATCH", None)


@pytest.fixture(scope="session")
def sky_data(tmp_path_factory):
    from tests.sky_fixtures import generated_data

    return generated_data(tmp_path_factory.mktemp("skies"))


@pytest.fixture(scope="session")
def sky_resources(tmp_path_factory):
    from tests.sky_fixtures import tiny_resources

    return tiny_resources(tmp_path_factory.mktemp("pretrained"))


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that the other process has work until it ends."""
    items.sort(key=lambda item: item.path.name != "test_dvc.py")
