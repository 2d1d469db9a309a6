import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from bard_desktop.inference.environment import configure_environment

configure_environment()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Two test processes with one thread each are faster than one with two, and round identically on any core count.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def bard_home(tmp_path, monkeypatch):
    """Set `BARD_HOME` to a temporary directory, so that no test accesses the real user's files."""
    home = tmp_path / "bard-home"
    monkeypatch.setenv("BARD_HOME", str(home))
    return home


SMALL_MODEL_NAME = "HuggingFaceTB/SmolLM2-135M"


# Pytest reads every attribute of a conftest module, which would resolve a `lazy import` and load torch in each run.
def create_engine(spec):
    from bard_desktop.engine import GenerationEngine

    return GenerationEngine(spec)


def ensure_model_downloaded(name):
    from bard_desktop.inference.catalog import find_model
    from bard_desktop.inference.download import download_model

    spec = find_model(name)
    # Both test processes may need the model at once.
    with FileLock(Path(tempfile.gettempdir()) / "bard-test-download.lock"):
        if not spec.find_local_directory():
            download_model(spec, lambda downloaded_bytes, total_bytes: None)
    return spec


@pytest.fixture(scope="session")
def small_model():
    """Return the `ModelSpec` of an untuned 135M-parameter model, downloading it if necessary."""
    return ensure_model_downloaded(SMALL_MODEL_NAME)


@pytest.fixture(scope="session")
def tuned_engine():
    """Return an engine for the smaller default model, which has adapters and a critic."""
    return create_engine(ensure_model_downloaded("SmolLM2-360M"))


@pytest.fixture(scope="session")
def engine(small_model):
    return create_engine(small_model)


@pytest.fixture(autouse=True)
def reset_engine_seeds(request):
    """Reset the shared engines' seed sources to 0, 1, 2, ... per test, so that unseeded requests are deterministic."""
    for name in {"engine", "tuned_engine"}.intersection(request.fixturenames):
        request.getfixturevalue(name).set_seed_source(itertools.count().__next__)


@pytest.fixture
def start_server():
    """Return a function that starts a `ScriptedServer`. Teardown stops it."""
    from .scripted_server import ScriptedServer

    with contextlib.ExitStack() as stack:
        yield lambda *responses: stack.enter_context(ScriptedServer(responses))


@pytest.fixture(scope="session")
def chat_model():
    """Return the `ModelSpec` of an instruction-tuned 135M-parameter model, downloading it if necessary."""
    return ensure_model_downloaded(f"{SMALL_MODEL_NAME}-Instruct")


@pytest.fixture
def sonnet():
    """Return the lines of a model-written sonnet that is in no adapter's training data."""
    return [
        "The ferry leaves the harbor after dark",
        "And takes the last of summer from the town.",
        "A man is stacking benches in the park.",
        "The woman at the kiosk pulls it down.",
        "We walk along the water with the dog",
        "And count the empty houses on the hill.",
        "The island has already turned to fog.",
        "The little flags above the pier are still.",
        "You ask me if I ever think of snow,",
        "And whether we have wood enough to burn.",
        "I say there are some things I do not know,",
        "And some I have been meaning not to learn.",
        "You put your hand inside my coat, and wait",
        "While I undo the wire around the gate.",
    ]


@pytest.fixture
def released_voice(bard_home):
    """Install and return a voice that Bard 0.3 trained on `small_model`. It records no base adapter."""
    from bard_desktop.voices.store import UserVoice, get_user_voices_directory

    shutil.copytree(Path(__file__).parent / "voices" / "samples" / "released", get_user_voices_directory())
    return UserVoice.from_name("Canal")
