import zipfile

import pytest

from warcoach.tests.released.scenarios import SAMPLES


@pytest.fixture
def folder(tmp_path):
    """A folder with a fresh copy of every sample."""
    for path in SAMPLES.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path / "samples")
    return tmp_path / "samples"
