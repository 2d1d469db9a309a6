"""Loads the engine on the worker thread without blocking the UI thread.

Both threads need the GIL. Three causes of contention would block the UI thread for more than a frame or two: the
default thread switch interval, dynamic linking of torch's libraries, and a full garbage collection.
"""

import ctypes
import gc
import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from traceback import clear_frames

from bard_desktop.common.memory import freeze_allocations
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.generation.writer import Writer
from bard_desktop.poem.model import Poem
from bard_desktop.ui.services.server_settings import ServerChoice
lazy from bard_desktop.engine import GenerationEngine
lazy from bard_desktop.generation.request_context import load_request_context
lazy from bard_desktop.inference.catalog import ModelSpec
lazy from bard_desktop.remote.client import ServerClient
lazy from bard_desktop.remote.writer import ServerWriter

# Qt reacquires the GIL for each call into Python, dozens of times per keystroke, and waits up to this long each time.
_SWITCH_INTERVAL_SECONDS = 0.0002
_LOAD_WITH_ALTERED_SEARCH_PATH = 0x8


def reduce_switch_interval() -> None:
    """Lower the interpreter's thread switch interval, so that the UI thread acquires the GIL promptly."""
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)


def load_engine(
    spec: ModelSpec, raise_if_cancelled: Callable[[], None], notify_user: Callable[[str], None], device_name: str
) -> GenerationEngine:
    """Import the inference libraries and return an engine for `spec` on `device_name`. Call it on the worker thread."""
    with freeze_allocations():
        _preload_torch_libraries()
        raise_if_cancelled()
        engine_class = GenerationEngine  # resolves the lazy import, which imports torch
        raise_if_cancelled()
        # Loads the pronunciation and vocabulary data into their caches.
        load_request_context(Poem(), GenerationOptions())
    raise_if_cancelled()
    # A loaded model has no reference cycles, so freezing it does not prevent its release.
    with freeze_allocations():
        try:
            engine = engine_class(spec, raise_if_cancelled, notify_user, device_name)
        except Exception as error:
            clear_frames(error.__traceback__)
            raise
        finally:
            # The checkpoint's original tensors are in a reference cycle, and must be freed before the freeze.
            gc.collect()
    return engine


def load_server_writer(
    choice: ServerChoice,
    raise_if_cancelled: Callable[[], None],
    notify_user: Callable[[str], None],
    repair_writer: Writer | None,
) -> Writer:
    """Import the client library and return a writer for `choice`, without contacting the server."""
    with freeze_allocations():
        client = ServerClient(choice.address, choice.is_host_confirmed, raise_if_cancelled)
        load_request_context(Poem(), GenerationOptions())
        return ServerWriter(client, choice.model_name, notify_user, repair_writer)


def _preload_torch_libraries() -> None:
    """Link torch's shared libraries through ctypes, which releases the GIL, whereas `import` holds it.

    If linking fails here, `import torch` repeats it and reports the error.
    """
    torch_spec = find_spec("torch")
    if "torch" in sys.modules or not (torch_spec and torch_spec.origin):
        return
    library_directory = Path(torch_spec.origin).parent / "lib"
    if sys.platform == "win32":
        ctypes.WinDLL("kernel32").LoadLibraryExW(
            str(library_directory / "torch_cpu.dll"), None, _LOAD_WITH_ALTERED_SEARCH_PATH
        )
        return
    dlopen, suffix = ctypes.CDLL(None).dlopen, "dylib" if sys.platform == "darwin" else "so"
    # The order and the flags are those that torch uses.
    for name, scope in (("libtorch_global_deps", os.RTLD_GLOBAL), ("libtorch", os.RTLD_LOCAL)):
        dlopen(os.fsencode(library_directory / f"{name}.{suffix}"), os.RTLD_NOW | scope)
