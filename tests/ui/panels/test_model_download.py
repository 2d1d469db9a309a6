"""Tests of the model manager and of downloads, against a mock hub on the loopback interface."""

import errno
import hashlib
import json
import random
import select
import shutil
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import close_session, constants
from huggingface_hub.file_download import publish_blob_to_shared_store

from bard_desktop.cli import main
from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.inference import download as download_module
from bard_desktop.inference.catalog import ModelSpec, load_manifest
from bard_desktop.inference.download import download_model
from bard_desktop.ui.dialogs.models import ModelsDialog
from bard_desktop.ui.services import engine_loader
from bard_desktop.ui.services.model_loader import ModelState

MODEL_NAME, COMMIT = "poets/tiny", "c0ffee" + "0" * 34
WEIGHTS = random.Random(0).randbytes(4_000_000)
FILES = {"model.safetensors": WEIGHTS, "tokenizer.json": b'{"a": 1}', "config.json": b"{}", "evil.bin": b"a pickle"}
CHUNK_SIZE = 20_000
LOGIN_PAGE = b"<html>Log in to continue</html>", {"Content-Type": "text/html"}


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requested_files.append(name)
        if responses := hub.injected_responses.get((self.command, name)):
            self.send_http_response(*responses.pop(0))
        elif MODEL_NAME not in self.path:
            self.send_http_response(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif self.path.startswith("/api/"):
            listing = {"id": MODEL_NAME, "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
            self.send_http_response(200, json.dumps(listing).encode(), {})
        else:
            headers = {"ETag": f'"{hashlib.sha256(FILES[name]).hexdigest()}"', "X-Repo-Commit": COMMIT}
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * hub.supports_ranges
            if name == "model.safetensors" and self.command == "GET":
                hub.range_starts.append(start)
            self.send_http_response(
                206 if start else 200, (hub.corrupt_files.get(name) or FILES[name])[start:], headers
            )

    do_HEAD = do_GET

    def send_http_response(self, status, body, headers):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(key, value)
        self.end_headers()
        with suppress(ConnectionError):
            for offset in range(
                0, min(len(body), self.server.max_response_bytes) * (self.command == "GET"), CHUNK_SIZE
            ):
                if offset >= len(WEIGHTS) // 4:
                    self.server.unthrottled.wait(0.2)
                self.wfile.write(body[offset : offset + CHUNK_SIZE])

    def log_message(self, *arguments):
        pass


def set_hub_port(port, monkeypatch):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    vars(server).update(
        requested_files=[],
        range_starts=[],
        corrupt_files={},
        supports_ranges=True,
        max_response_bytes=len(WEIGHTS),
        unthrottled=threading.Event(),
    )
    server.injected_responses = {}
    server.unthrottled.set()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    set_hub_port(server.server_port, monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield server
    server.unthrottled.set()
    server.shutdown()
    server.server_close()


def download_test_model(name=MODEL_NAME):
    return download_model(ModelSpec(name), lambda downloaded_bytes, total_bytes: None)


def test_download_requires_confirmation_and_supports_pause_and_resume(
    preloaded_engine, hub, open_window_with_panels, wait_until
):
    hub.unthrottled.clear()
    driver = open_window_with_panels(MODEL_NAME)
    driver.wait_until_idle()
    status_bar = driver.panel_controller.line_panel.model_status_bar
    assert driver.model_service.loader.state is ModelState.ABSENT
    driver.press_keys("Ctrl+G")
    driver.click_message_button("Cancel")
    assert hub.requested_files == []

    driver.press_keys("Ctrl+G")
    driver.click_message_button("Download")
    wait_until(lambda: driver.model_service.downloads.byte_progress[0] >= len(WEIGHTS) // 4)
    assert (
        "of 4 MB" in status_bar.status_label.text()
        and 0 < status_bar.progress_bar.value() < status_bar.progress_bar.maximum()
    )
    driver.type_text("Still writing")
    driver.press_keys("Escape")
    driver.wait_until_idle()
    assert driver.rows[0] == "Still writing"
    assert (driver.model_service.loader.state, status_bar.action_button.text()) == (ModelState.ABSENT, "Resume")

    hub.unthrottled.set()
    status_bar.action_button.click()
    wait_until(lambda: driver.model_service.loader.state is ModelState.READY)
    assert len(hub.range_starts) == 2 and hub.range_starts[1] >= len(WEIGHTS) // 4
    assert (ModelSpec(MODEL_NAME).find_local_directory() / "model.safetensors").read_bytes() == WEIGHTS
    assert "evil.bin" not in hub.requested_files


def test_status_bar_shows_default_model_size_without_network(hub, open_window_with_panels):
    driver = open_window_with_panels()
    driver.wait_until_idle()
    assert (
        "B to download" in driver.panel_controller.line_panel.model_status_bar.status_label.text()
        and hub.requested_files == []
    )


def test_models_dialog_adds_downloads_selects_persists_and_removes_model(
    preloaded_engine, hub, open_window_with_panels, wait_until
):
    driver = open_window_with_panels()
    driver.wait_until_idle()
    driver.panel_controller.models_action.trigger()
    dialog = driver.find_dialog(ModelsDialog)
    for invalid_name, expected_message in (
        ("not a name!", "neither a folder"),
        ("poets/none", "no such model"),
        (".", "holds no model"),
    ):
        dialog.name_field.setText(invalid_name)
        dialog.add_model_button.click()
        driver.wait_until_idle()
        assert expected_message in dialog.model_status_bar.message_label.text()
    dialog.name_field.setText(MODEL_NAME)
    dialog.add_model_button.click()
    driver.wait_until_idle()
    assert dialog.selected_spec.get_status() == "4 MB to download" and hub.range_starts == []
    dialog.download_button.click()
    driver.wait_until_idle()
    assert driver.model_service.loader.state is ModelState.ABSENT
    dialog.use_button.click()
    wait_until(lambda: driver.model_service.loader.state is ModelState.READY)

    second_driver = open_window_with_panels()
    wait_until(lambda: second_driver.model_service.loader.state is ModelState.READY)
    assert second_driver.model_service.loader.model_name == MODEL_NAME
    ModelSpec(MODEL_NAME).converted_directory.mkdir(exist_ok=True)
    (ModelSpec(MODEL_NAME).converted_directory / "lm_head.safetensors").write_bytes(bytes(100))
    dialog.remove_button.click()
    driver.click_message_button("Delete Only Converted Weights")
    driver.wait_until_idle()
    assert driver.model_service.loader.state is ModelState.READY and not ModelSpec(MODEL_NAME).measure_converted_size()
    dialog.remove_button.click()
    driver.click_message_button("Delete")
    driver.wait_until_idle()
    assert driver.model_service.loader.state is ModelState.ABSENT and not ModelSpec(MODEL_NAME).cache_directory.exists()


def test_status_bar_reports_invalid_or_missing_model_directory(open_window_with_panels, tmp_path):
    directory = tmp_path / "mine"
    directory.mkdir()
    driver = open_window_with_panels(str(directory))
    driver.wait_until_idle()
    assert driver.model_service.loader.state is ModelState.FAILED and "not a language model" in driver.get_message()
    directory.rmdir()
    driver.panel_controller.line_panel.model_status_bar.action_button.click()
    driver.wait_until_idle()
    assert "no longer exists" in driver.get_message()


def test_download_reports_unreachable_hub(hub, open_window_with_panels, monkeypatch):
    with socket.socket() as unconnected_socket:
        unconnected_socket.bind(("127.0.0.1", 0))
        set_hub_port(unconnected_socket.getsockname()[1], monkeypatch)
        driver = open_window_with_panels(MODEL_NAME)
        driver.wait_until_idle()
        driver.panel_controller.line_panel.model_status_bar.action_button.click()
        driver.wait_until_idle()
    assert driver.get_message() == f"{MODEL_NAME} is not downloaded, and the Hugging Face Hub cannot be reached."


def test_download_checks_disk_space_before_writing(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1_000_000))
    with pytest.raises(BardError, match=r"needs 4 MB of disk space .* 1 MB is free"):
        download_test_model()
    assert hub.range_starts == []


def test_download_reports_full_disk(hub, monkeypatch):
    def open_with_full_disk(path, *arguments, original_open=Path.open, **options):
        if path.suffix == ".partial":
            raise OSError(errno.ENOSPC, "No space left on device")
        return original_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_with_full_disk)
    with pytest.raises(BardError, match="the disk is full"):
        download_test_model()


def test_download_resumes_after_dropped_connection(hub):
    hub.max_response_bytes = 1_500_000
    assert (download_test_model() / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.range_starts == [0, 1_500_000, 3_000_000]


def test_download_restarts_without_range_support(hub):
    hub.max_response_bytes, hub.supports_ranges = 1_500_000, False
    with pytest.raises(BardError, match="cannot be reached"):
        download_test_model()
    hub.max_response_bytes = len(WEIGHTS)
    assert (download_test_model() / "model.safetensors").read_bytes() == WEIGHTS


def test_download_discards_weights_with_wrong_checksum(hub):
    hub.corrupt_files = {"model.safetensors": WEIGHTS[::-1]}
    with pytest.raises(BardError, match="damaged"):
        download_test_model()
    assert ModelSpec(MODEL_NAME).find_local_directory() is None and ModelSpec(MODEL_NAME).measure_disk_usage() == 0


@pytest.mark.parametrize(
    "request_key",
    [("GET", "tiny"), ("HEAD", "model.safetensors"), ("GET", "model.safetensors"), ("GET", "config.json")],
)
def test_download_retries_transient_status(request_key, hub, monkeypatch):
    monkeypatch.setattr(download_module, "_RETRY_DELAYS_SECONDS", (0, 0), raising=False)
    hub.injected_responses[request_key] = [(503, b"", {})] * 3
    with pytest.raises(BardError, match="HTTP 503"):
        download_test_model()
    hub.injected_responses[request_key] = [(503, b"", {}), (502, b"", {})]
    assert (download_test_model() / "model.safetensors").read_bytes() == WEIGHTS


def test_download_is_cancellable_during_backoff(hub):
    def raise_cancelled_error(downloaded_bytes, total_bytes):
        raise JobCancelledError

    hub.injected_responses["GET", "tiny"] = [(503, b"", {})]
    with pytest.raises(JobCancelledError):
        download_model(ModelSpec(MODEL_NAME), raise_cancelled_error)
    assert hub.requested_files == ["tiny"]


@pytest.mark.parametrize("status", [200, 511])
@pytest.mark.parametrize("request_key", [("GET", "tiny"), ("HEAD", "model.safetensors"), ("GET", "model.safetensors")])
def test_download_reports_captive_portal_and_keeps_partial_file(request_key, status, hub):
    partial_path = ModelSpec(MODEL_NAME).cache_directory / "blobs" / f"{hashlib.sha256(WEIGHTS).hexdigest()}.partial"
    partial_path.parent.mkdir(parents=True)
    partial_path.write_bytes(WEIGHTS[:1000])
    hub.injected_responses[request_key] = [(status, *LOGIN_PAGE)]
    with pytest.raises(BardError, match="browser login"):
        download_test_model()
    download_test_model()
    assert hub.range_starts == [1000]


class SocksHandler(socketserver.BaseRequestHandler):
    """Relays every SOCKS5 connection to the test hub."""

    def handle(self):
        for reply in self.server.replies:
            self.request.recv(256)
            self.request.sendall(reply)
        self.server.connection_count += 1
        with socket.create_connection(self.server.hub_address) as upstream, suppress(ConnectionError):
            peers = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[source].sendall(data)


@pytest.fixture
def socks_proxy(hub, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksHandler) as server:
        server.daemon_threads, server.hub_address, server.connection_count = True, hub.server_address, 0
        server.replies = [b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        for name in ("no_proxy", "http_proxy"):
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{server.server_address[1]}")
        close_session()
        yield server
        close_session()
        server.shutdown()


def test_download_uses_socks_proxy(socks_proxy):
    assert (download_test_model() / "model.safetensors").read_bytes() == WEIGHTS
    assert socks_proxy.connection_count > 0


def test_download_reports_proxy_errors(socks_proxy, monkeypatch):
    socks_proxy.replies = [b"not a SOCKS reply"]
    with pytest.raises(BardError, match="the proxy failed"):
        download_test_model()
    monkeypatch.setenv("all_proxy", f"socks4://127.0.0.1:{socks_proxy.server_address[1]}")
    close_session()
    with pytest.raises(BardError, match=r"ALL_PROXY.*socks5://"):
        download_test_model()


def test_download_without_symlinks_stores_weights_once(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_SYMLINKS", True)
    assert download_test_model() == download_test_model() == ModelSpec(MODEL_NAME).find_local_directory()
    assert len(WEIGHTS) < ModelSpec(MODEL_NAME).measure_disk_usage() < len(WEIGHTS) + 1000
    assert hub.range_starts == [0]


@pytest.mark.parametrize("is_sharded", [False, True])
def test_download_skips_unreferenced_weight_files(is_sharded, hub, monkeypatch):
    monkeypatch.setitem(FILES, "model_old.safetensors", b"old")
    if is_sharded:
        monkeypatch.delitem(FILES, "model.safetensors")
        monkeypatch.setitem(FILES, "shard-1.safetensors", WEIGHTS)
        monkeypatch.setitem(FILES, "model.safetensors.index.json", b'{"weight_map": {"a": "shard-1.safetensors"}}')
    assert download_test_model() == ModelSpec(MODEL_NAME).find_local_directory()
    assert "model_old.safetensors" not in hub.requested_files


def test_models_remove_deletes_only_listed_models(hub, capsys):
    fine_tune = ModelSpec("poets/fine-tune").cache_directory / "snapshots" / COMMIT / "model.safetensors"
    fine_tune.parent.mkdir(parents=True)
    fine_tune.write_bytes(b"the only copy")
    download_test_model()
    assert main(["models"]) == 0
    output = capsys.readouterr().out
    assert main(["models", "remove", "poets/fine-tune"]) != 0
    assert "not downloaded by Bard" in capsys.readouterr().err
    assert MODEL_NAME in output and "fine-tune" not in output
    assert main(["models", "remove", MODEL_NAME]) == 0
    assert fine_tune.exists() and not ModelSpec(MODEL_NAME).cache_directory.exists()


def test_models_remove_frees_shared_blob_after_last_reference(hub):
    cache_directory, xet_hash = Path(constants.HF_HUB_CACHE), "ab" * 32
    specs = load_manifest()[:2]
    for spec in specs:
        blob = spec.cache_directory / "blobs" / ("cd" * 32)
        blob.parent.mkdir(parents=True)
        blob.write_bytes(b"weights")
        assert publish_blob_to_shared_store(
            blob_path=str(blob), xet_hash=xet_hash, cache_dir=cache_directory, expected_size=7
        )
    shared_blob = blob.resolve()
    specs[0].remove_download()
    assert shared_blob.exists()
    specs[1].remove_download()
    assert not shared_blob.exists()


def test_model_manager_reloads_on_selected_device_and_saves_it(open_window_with_panels, small_model, monkeypatch):
    device_names = []
    monkeypatch.setattr(
        engine_loader, "load_engine", lambda spec, raise_if_cancelled, notify_user, name: device_names.append(name)
    )
    driver = open_window_with_panels(small_model.name)
    driver.wait_until_idle()
    driver.panel_controller.models_action.trigger()
    driver.find_dialog(ModelsDialog).device_box.setCurrentText("CPU")
    driver.wait_until_idle()
    open_window_with_panels().wait_until_idle()
    assert device_names == ["auto", "cpu", "cpu"]
