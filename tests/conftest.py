import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings as hypothesis_settings

from fer_core import Analyzer
from fer_core.common.settings import get_settings
from tests.images import ASTRONAUT, create_class_files
from training.sources import ROOT

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MIEN_HOME", str(tmp_path / "home"))
    get_settings.cache_clear()
    yield tmp_path / "home"
    get_settings.cache_clear()


@pytest.fixture
def setting(monkeypatch):
    def set_value(name, value):
        monkeypatch.setenv(f"MIEN_{name}", str(value))
        get_settings.cache_clear()

    return set_value


@pytest.fixture(scope="session")
def face():
    return Analyzer().analyze(ASTRONAUT)[0]


@pytest.fixture(scope="session")
def class_directories(tmp_path_factory):
    directory = tmp_path_factory.mktemp("classes")
    for name, content in create_class_files().items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


@pytest.fixture(scope="session")
def shared_data():
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the research data, which is not part of the project")
    return directory
