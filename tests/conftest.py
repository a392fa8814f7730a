import json
import os
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("RAY_ADDRESS", None)


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests with Ray come last, so that its processes do not slow the others."""
    for item in items:
        if "ray_address" in item.fixturenames:
            item.add_marker(pytest.mark.ray)
    items.sort(key=lambda item: item.get_closest_marker("ray") is not None)


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or lacking(f"install {name}")


@pytest.fixture(scope="session")
def ray_address():
    """One private cluster for all tests. Commands find its token in the environment."""
    from typolearn.runner import cluster

    with cluster.private(num_cpus=4) as address:
        yield address


@pytest.fixture(scope="session")
def test_data():
    """The folder with `data/NAME.tar.xz` and `reference/`. Its licences keep it out of the repo."""
    folder = os.environ.get("TYPOLEARN_TEST_DATA")
    if not folder:
        lacking("set TYPOLEARN_TEST_DATA to the folder of real corpora and reference values")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def data(test_data, tmp_path_factory):
    """`data("gum")` is the folder of that data set, unpacked once."""
    unpacked = tmp_path_factory.mktemp("data")

    @cache
    def unpack(name):
        with tarfile.open(test_data / "data" / f"{name}.tar.xz") as archive:
            archive.extractall(unpacked, filter="data")
        return unpacked / name

    return unpack


@pytest.fixture(scope="session")
def reference(test_data):
    """`reference("word_order.json")` is that file's content; other kinds come as paths."""

    def load(name):
        path = test_data / "reference" / name
        return json.loads(path.read_text()) if path.suffix == ".json" else path

    return load


@pytest.fixture(scope="session")
def typolearn():
    """Run the command as a user does, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "typolearn", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
