import asyncio

import pytest
import qasync

from bard_desktop.ui import panels
from bard_desktop.ui.services import engine_loader
from bard_desktop.ui.services.model_loader import ModelState

TIMEOUT_MS = 300_000


@pytest.fixture(scope="session")
def event_loop(qapp):
    loop = qasync.QEventLoop(qapp, already_running=True)
    asyncio.set_event_loop(loop)
    yield loop
    loop.stop()
    loop.close()
    asyncio.set_event_loop(None)


@pytest.fixture
def wait_until(qtbot):
    return lambda predicate: qtbot.waitUntil(lambda: bool(predicate()), timeout=TIMEOUT_MS)


@pytest.fixture
def open_window_with_panels(launch_editor, event_loop, wait_until):
    """Return a function that opens a window with panels, and returns its driver.

    The driver also has `panel_controller`, `model_service`, `get_message` and `wait_until_idle`.
    """
    model_services = []

    def open_window(model_name=None, generation=True):
        driver = launch_editor()
        if model_name:
            driver.window.settings.setValue("model", model_name)
        driver.window.menus.actions["generation"].setChecked(generation)
        driver.panel_controller = panels.install_panels(driver.window)
        driver.panel_controller.line_panel.candidate_count = 3
        model_service = driver.model_service = driver.panel_controller.model_service
        driver.get_message = driver.panel_controller.line_panel.model_status_bar.message_label.text
        driver.wait_until_idle = lambda: wait_until(
            lambda: model_service.worker.is_idle and model_service.downloads.worker.is_idle
        )
        model_services.append(model_service)
        return driver

    yield open_window
    for model_service in model_services:
        model_service.loader.set_enabled(False)
        wait_until(
            lambda model_service=model_service: model_service.worker.is_idle and model_service.downloads.worker.is_idle
        )
        model_service.shut_down_workers()


@pytest.fixture
def preloaded_engine(engine, monkeypatch):
    """Patch the loader to return the session-scoped engine, so that no test loads the model again."""

    def load_engine(spec, raise_if_cancelled, notify_user, device_name):
        monkeypatch.setattr(engine.model, "raise_if_cancelled", raise_if_cancelled)
        monkeypatch.setattr(engine, "_notify_user", notify_user)
        return engine

    monkeypatch.setattr(engine_loader, "load_engine", load_engine)


@pytest.fixture
def generation_driver(preloaded_engine, open_window_with_panels, small_model):
    """Return a driver for an empty poem, with the model loaded."""
    driver = open_window_with_panels(small_model.name)
    driver.wait_until_idle()
    assert driver.model_service.loader.state is ModelState.READY
    return driver
