import threading
import weakref

from bard_desktop.common.errors import BardError
from bard_desktop.ui.services import engine_loader
from bard_desktop.ui.services.model_loader import ModelState
from bard_desktop.ui.services.worker import Job, Worker


def test_disabled_generation_loads_no_model_and_releases_loaded_model(open_window_with_panels, small_model):
    driver = open_window_with_panels(small_model.name, generation=False)
    driver.press_keys("Ctrl+G")
    assert driver.model_service.worker.is_idle and driver.model_service.loader.state is ModelState.OFF
    assert driver.window.panel_tabs.currentWidget() is driver.panel_controller.words_panel
    driver.trigger_action("generation")
    driver.wait_until_idle()
    model = weakref.ref(driver.model_service.loader.engine.model)
    driver.trigger_action("generation")
    driver.wait_until_idle()
    assert model() is None


def test_context_is_prefetched_while_idle(generation_driver, engine, sample_text, wait_until, monkeypatch):
    prefetched_rows, started = [], threading.Event()
    prefetch_request = engine.prefetch_request

    def prefetch_until_cancelled(request, step_count):
        prefetch_request(request, step_count)
        prefetched_rows.append(request.row)
        started.set()
        while not threading.Event().wait(0.005):
            generation_driver.model_service.worker.raise_if_cancelled()

    monkeypatch.setattr(engine, "prefetch_request", prefetch_until_cancelled)
    generation_driver.paste_text(sample_text)
    generation_driver.document.move_to_row(9)
    wait_until(started.is_set)
    assert prefetched_rows == [9] and not generation_driver.model_service.task_label
    generation_driver.document.move_to_row(1)
    generation_driver.press_keys("Ctrl+G")
    wait_until(lambda: generation_driver.panel_controller.line_panel.suggestions)


def test_request_reuses_prefetched_forward_passes(generation_driver, engine, sample_text, wait_until, monkeypatch):
    network, passes = engine.model._network, []
    forward = network.forward

    def record_forward(batch, *arguments):
        passes.append((bool(generation_driver.model_service.task_label), batch.inputs[1].min()))
        return forward(batch, *arguments)

    monkeypatch.setattr(network, "forward", record_forward)
    engine.model.clear_cache()
    generation_driver.paste_text(sample_text)
    generation_driver.document.move_to_row(13)
    wait_until(lambda: passes and generation_driver.model_service.worker.is_idle)
    generation_driver.press_keys("Ctrl+G")
    wait_until(lambda: generation_driver.panel_controller.line_panel.suggestions)
    prefetch_positions, request_positions = (
        [position for has_request, position in passes if has_request is expected] for expected in (False, True)
    )
    assert len(prefetch_positions) > 4 and request_positions[0] > max(prefetch_positions)


def test_edit_cancels_search_prefetch(generation_driver, engine, sample_text, wait_until, monkeypatch):
    started = threading.Event()

    def prefetch_until_cancelled(request, step_count):
        while step_count and not threading.Event().wait(0.005):
            started.set()
            generation_driver.model_service.worker.raise_if_cancelled()

    monkeypatch.setattr(engine, "prefetch_request", prefetch_until_cancelled)
    generation_driver.paste_text(sample_text)
    wait_until(started.is_set)
    generation_driver.paste_text(" on")
    wait_until(lambda: generation_driver.model_service.worker.is_idle)


def test_failed_model_load_is_reported_and_retried_on_next_request(
    preloaded_engine, open_window_with_panels, small_model, monkeypatch
):
    def raise_memory_error(spec, raise_if_cancelled, notify_user, device_name):
        raise BardError("there is too little memory")

    with monkeypatch.context() as patch:
        patch.setattr(engine_loader, "load_engine", raise_memory_error)
        driver = open_window_with_panels(small_model.name)
        driver.press_keys("Ctrl+G")
        driver.wait_until_idle()
    assert (driver.model_service.loader.state, driver.get_message()) == (
        ModelState.FAILED,
        "There is too little memory.",
    )
    driver.press_keys("Ctrl+G")
    driver.wait_until_idle()
    assert len(driver.panel_controller.line_panel.suggestions.candidates) >= 3
    assert "memory" not in driver.get_message()


def test_error_appears_in_notice_bar_when_side_panel_is_hidden(generation_driver, sample_text):
    generation_driver.paste_text(sample_text)
    generation_driver.press_keys("F9", "Ctrl+Return")
    generation_driver.wait_until_idle()
    assert "already written" in generation_driver.window.editor_pane.notice_bar.label.text()


def test_window_close_terminates_worker_thread(generation_driver, wait_until):
    threads = set(threading.enumerate())
    generation_driver.press_keys("Ctrl+Shift+Return")
    generation_driver.window.close()
    wait_until(lambda: any(not thread.is_alive() and thread.name.startswith("model") for thread in threads))
    assert not any(generation_driver.rows)


def test_worker_continues_after_exception_and_discards_cancelled_job_output(event_loop, wait_until):
    worker, messages, progress_reported = Worker("test"), [], threading.Event()
    worker.submit_job(Job(lambda: 1 / 0, on_error=messages.append))
    cancelled_job = worker.submit_job(
        Job(lambda: (worker.report_progress("late"), progress_reported.set()), messages.append, messages.append)
    )
    progress_reported.wait()
    worker.cancel_job(cancelled_job)
    worker.submit_job(Job(lambda: worker.report_progress("half") or "whole", messages.append, messages.append))
    wait_until(lambda: worker.is_idle)
    worker.shut_down_thread()
    assert (
        len(messages) == 3
        and "ZeroDivisionError" in messages[0] + messages[1]
        and messages[-1] == "whole"
        and "half" in messages
    )
