import pytest
from PySide6.QtWidgets import QMessageBox

from bard_desktop.inference import gpu_fit
from bard_desktop.poem.authorship import find_model_words
from bard_desktop.remote.address import ServerAddress
from bard_desktop.remote.writer import ServerWriter
from bard_desktop.ui.dialogs import models, server_page
from bard_desktop.ui.services.model_loader import ModelState

LINE = "A dog is nosing litter in the park."


@pytest.fixture
def open_models_dialog(wait_until):
    def open_dialog(driver):
        driver.panel_controller.models_action.trigger()
        dialog = driver.find_dialog(models.ModelsDialog)
        wait_until(lambda: dialog.lookup_worker.is_idle)
        return dialog

    return open_dialog


@pytest.fixture
def driver(open_window_with_panels):
    """Return a driver whose selected model is not downloaded."""
    driver = open_window_with_panels("poets/absent")
    driver.wait_until_idle()
    return driver


@pytest.fixture
def connect_server(wait_until):
    def connect_to_server(dialog, server):
        dialog.tabs.setCurrentWidget(dialog.server_page)
        dialog.server_page.address_field.setText(server.url)
        dialog.server_page.connect_button.click()
        wait_until(lambda: dialog.lookup_worker.is_idle)
        return dialog.server_page

    return connect_to_server


def test_server_writer_streams_candidates_and_supports_cancellation(
    driver, open_models_dialog, connect_server, start_server, wait_until
):
    server, dialog = start_server(lambda handler: handler.stall_response(f"- {LINE}\n")), open_models_dialog(driver)
    server.routes["/v1/models"] = 200, {"data": [{"id": "vast:cloud"}, {"id": "large"}]}
    page = connect_server(dialog, server)
    assert (page.model_list.count(), "relay to a cloud" in page.message_label.text()) == (1, True)
    page.use_button.click()
    dialog.close()
    driver.activate_window()
    driver.type_text("The ferry leaves the harbor after dark\nAnd takes the last of summer from the town.\n")
    driver.wait_until_idle()
    assert server.bodies == []
    driver.panel_controller.continue_panel.buttons["line"].click()
    wait_until(lambda: LINE in driver.rows)
    assert len(find_model_words(driver.document.get_poem().lines[2])) == len(LINE.split())
    driver.wait_until_idle()
    server.client_disconnected.clear()
    server.responses = [lambda handler: handler.stall_response()]
    rows = driver.rows
    driver.press_keys("Ctrl+G")
    wait_until(lambda: len(server.bodies) == 2)
    driver.press_keys("Escape")
    driver.wait_until_idle()
    wait_until(server.client_disconnected.is_set)
    assert (driver.get_message(), driver.rows) == ("Stopped.", rows)


def test_server_selection_persists_without_sending_requests(
    driver, open_models_dialog, connect_server, start_server, open_window_with_panels
):
    server, dialog = start_server(), open_models_dialog(driver)
    connect_server(dialog, server).use_button.click()
    driver.wait_until_idle()
    server.requests.clear()
    second_driver = open_window_with_panels()
    second_driver.wait_until_idle()
    loader, second_dialog = second_driver.model_service.loader, open_models_dialog(second_driver)
    assert (loader.state, type(loader.writer), server.requests) == (ModelState.READY, ServerWriter, [])
    second_dialog.use_button.click()
    second_driver.wait_until_idle()
    assert (loader.state, loader.server, loader.writer) == (ModelState.ABSENT, None, None)


def test_non_loopback_host_requires_confirmation(
    driver, open_models_dialog, connect_server, start_server, monkeypatch, wait_until
):
    monkeypatch.setattr(server_page, "parse_server_address", lambda url: ServerAddress(url, "/v1", False))
    server, dialog = start_server(), open_models_dialog(driver)
    connect_server(dialog, server)
    assert driver.find_dialog(QMessageBox).defaultButton().text().replace("&", "") == "Cancel"
    assert "whole poem will be sent there" in driver.click_message_button("Cancel")
    assert server.requests == []
    page = connect_server(dialog, server)
    driver.click_message_button("Send my poems there")
    wait_until(page.use_button.isEnabled)
    page.use_button.click()
    assert driver.model_service.loader.server.label == f"large:latest at {server.url}"


def test_server_page_shows_connection_error(driver, open_models_dialog, connect_server, start_server):
    server = start_server()
    server.routes["/v1/models"] = 503, {"error": {"message": "Loading model"}}
    page = connect_server(open_models_dialog(driver), server)
    assert "still loading" in page.message_label.text() and not page.use_button.isEnabled()


def test_model_manager_lists_models_that_fit_gpu_memory(driver, open_models_dialog, monkeypatch):
    monkeypatch.setattr(models, "measure_gpu_memory", lambda: 12_000_000_000)
    dialog = open_models_dialog(driver)
    names = [spec.name for spec in dialog.specs]
    assert "Qwen/Qwen3-4B-Instruct-2507" in names and "Qwen/Qwen3-8B" not in names
    assert "12.0 GB" in dialog.gpu_label.text()
    assert dialog._format_entry(dialog.specs[-1])[1].endswith("Fits the GPU.")
    assert "Too large" in dialog._format_entry(gpu_fit.list_fitting_chat_models(10**12)[0])[1]
