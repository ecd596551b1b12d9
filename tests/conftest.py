import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from helpers import CliRunner

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def fnn(tmp_path):
    return CliRunner(tmp_path)


@pytest.fixture(scope="module")
def shared_fnn(tmp_path_factory):
    return CliRunner(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def reference_data():
    """Other people's tables, which are not part of this repository."""
    if not (directory := os.environ.get("GALAXY_FNN_REFERENCE_DATA")):
        pytest.skip("set GALAXY_FNN_REFERENCE_DATA to a directory with cars/, digits/, leukemia/ and suite/")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def galaxy(tmp_path_factory):
    from local_galaxy.server import run_galaxy

    with run_galaxy(tmp_path_factory.mktemp("galaxy")) as server:
        yield server
