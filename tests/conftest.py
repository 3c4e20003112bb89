import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import Verdict

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_caches(tmp_path_factory):
    """Keep Inspect and Datasets out of the user's folders, and off the network."""
    home = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("HF_DATASETS_CACHE", str(home / "datasets"))
        patch.setenv("INSPECT_DISPLAY", "none")
        patch.syspath_prepend(offline := Path(__file__).parent / "offline")
        patch.setenv("PYTHONPATH", str(offline), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path_factory, monkeypatch):
    """Logs and reports that go to their default folders must not land in the checkout."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def public():
    """Other people's logs and data."""
    return _folder("VERDICT_PUBLIC_DATA")


@pytest.fixture(scope="session")
def corpus():
    """Scripted logs with their right counts in gate.json."""
    return _folder("VERDICT_CORPUS")


@pytest.fixture
def verdict(capsys):
    """Call the command line in this process."""
    return Verdict(capsys)
