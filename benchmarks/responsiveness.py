"""Measure the longest UI stall in each phase of generation, and the latency of Escape and of each request.

    python benchmarks/responsiveness.py SONNETS.jsonl [--model NAME] [--lines 10] [--stock 5] [--escapes 10]

Without a display it draws offscreen. A stall is the longest gap between the ticks of a 4 ms timer, while a key is
typed and painted ten times a second. Each figure is also given in the CPU time of the whole process, which on a busy
machine, with the process held to one core, approximates the wall clock.
"""

import argparse
import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

# Lazy, so that the window starts with the same modules loaded as in the application.
lazy import generation
lazy import line_requests
lazy import qasync
lazy from PySide6.QtCore import QEvent, Qt, QTimer
lazy from PySide6.QtGui import QKeyEvent
lazy from PySide6.QtWidgets import QApplication

lazy from bard_desktop.poem.model import Brief, Line, Poem
lazy from bard_desktop.poem.rows import TextPosition
lazy from bard_desktop.ui import panels
lazy from bard_desktop.ui.app import create_application, open_window
lazy from bard_desktop.ui.panels.line.request_draft import ConstraintKind, RequestMode
lazy from bard_desktop.ui.settings import SettingKey

TICK_MS, KEY_MS = 4, 100


def read_clocks():
    return time.perf_counter(), time.process_time()


def measure_elapsed_ms(start):
    return tuple(1000 * (end - begin) for begin, end in zip(start, read_clocks(), strict=True))


class StallMonitor:
    """Records the intervals between event loop iterations, grouped by the label that `get_phase` returns."""

    def __init__(self, window):
        self.window, self.gaps, self.get_phase = window, defaultdict(list), lambda: "adding the panels"
        self._ticks = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._keys = QTimer(interval=KEY_MS)
        self._ticks.timeout.connect(self._record_interval)
        self._keys.timeout.connect(self._type_key)

    def start_monitoring(self, get_phase):
        self.get_phase, self._last = get_phase, read_clocks()
        self.window.document.move_to_row(13)
        self._ticks.start()
        self._keys.start()

    def stop_monitoring(self):
        self._record_interval()
        self._ticks.stop()
        self._keys.stop()

    def _record_interval(self):
        self.gaps[self.get_phase()].append(measure_elapsed_ms(self._last))
        self._last = read_clocks()

    def _type_key(self):
        key, text = (Qt.Key.Key_Backspace, "") if self.window.document.texts[13].endswith("a") else (Qt.Key.Key_A, "a")
        QApplication.sendEvent(self.window.text_edit, QKeyEvent(QEvent.Type.KeyPress, key, Qt.NoModifier, text))


async def wait_until_idle(model_service):
    idle_event = asyncio.Event()

    def check_idle():
        if model_service.worker.is_idle:
            idle_event.set()

    model_service.worker.changed.connect(check_idle)
    check_idle()
    await idle_event.wait()
    model_service.worker.changed.disconnect(check_idle)


async def time_stalls(window, monitor):
    monitor.start_monitoring(lambda: "adding the panels")
    panel_controller = await panels.install_panels_async(window)
    await asyncio.sleep(0.02)
    monitor.get_phase = lambda: (
        "loading the model" if "bard_desktop.inference.resources" in sys.modules else "importing"
    )
    await wait_until_idle(panel_controller.model_service)
    monitor.stop_monitoring()
    if panel_controller.model_service.loader.state.name != "READY":
        sys.exit(
            panel_controller.line_panel.model_status_bar.message_label.text()
            or panel_controller.line_panel.model_status_bar.status_label.text()
        )
    for row in (2, 7):
        window.document.move_to_row(row)
        panel_controller.line_panel.suggest_lines()
        monitor.start_monitoring(lambda: "finding lines")
        await wait_until_idle(panel_controller.model_service)
        monitor.stop_monitoring()
    full_poem = window.document.get_poem()
    clear_first_stanza(window, full_poem)
    panel_controller.continue_panel.continue_poem("stanza")
    monitor.start_monitoring(lambda: "writing a stanza")
    await wait_until_idle(panel_controller.model_service)
    monitor.stop_monitoring()
    window.document.load_poem(full_poem)
    return panel_controller


def clear_first_stanza(window, poem):
    window.document.load_poem(replace(poem, lines=(*[Line()] * 4, *poem.lines[4:])))
    window.document.move_to_row(0)


def enter_options(window, line_panel, options):
    """Enter `options` of `bard line` for the caret's row, and return the arguments of `line_panel.suggest_lines`."""
    line_panel.form.instruction_field.setText(options.get("instruction", ""))
    for name, kind in (
        ("keep", ConstraintKind.KEEP),
        ("end-word", ConstraintKind.END_WORD),
        ("require", ConstraintKind.REQUIRED),
    ):
        line_panel.form.constraint_bar.set_constraint(kind, options.get(name, ""))
    if phrase := options.get("replace"):
        row = window.document.get_caret_span()[0]
        start = window.document.texts[row].index(phrase)
        window.document.set_selection(TextPosition(row, start), TextPosition(row, start + len(phrase)))
    modes = {
        "template": RequestMode.NEW_TEMPLATE,
        "mend": RequestMode.MEND,
        "pair": RequestMode.PAIR,
        "like": RequestMode.SIMILAR,
    }
    return next((modes[name] for name in options if name in modes), RequestMode.AUTOMATIC), options.get("like", "")


async def time_line(window, panel_controller, poem, row, options=None):
    """Return the (wall, CPU) milliseconds from a request for `row`, after its prefetch, to painted suggestions.

    If there are no suggestions, print the cause and return None.
    """
    line_panel = panel_controller.line_panel
    window.document.load_poem(poem)
    window.document.move_to_row(row)
    arguments = enter_options(window, line_panel, options or {})
    await asyncio.sleep(0.6)
    await wait_until_idle(panel_controller.model_service)
    started = read_clocks()
    line_panel.suggest_lines(*arguments)
    await wait_until_idle(panel_controller.model_service)
    window.repaint()
    if line_panel.suggestions:
        return measure_elapsed_ms(started)
    print(f"No suggestions for {poem.texts[row]!r}: {line_panel.model_status_bar.message_label.text()}")
    return None


async def time_request_kinds(window, panel_controller, poem, row):
    """Time each kind of suggestion for `row`, a plan for `poem`, and a continuation of that row once emptied."""
    document, continue_panel, size = window.document, panel_controller.continue_panel, f"{len(poem.lines)} lines"
    for name, kind in line_requests.REQUEST_KINDS.items():
        edited_poem = line_requests.replace_row_text(poem, row, kind.text)
        if elapsed := await time_line(window, panel_controller, edited_poem, row, kind.options):
            print_timing(f"Suggest: {name}, {size}", [elapsed])
    for name, submit_request in (
        ("Draft a plan", continue_panel.draft_plan),
        ("Finish a line", partial(continue_panel.continue_poem, "line")),
    ):
        document.load_poem(line_requests.replace_row_text(replace(poem, brief=Brief("a piano")), row, ""))
        document.move_to_row(row)
        initial_poem, started = document.get_poem(), read_clocks()
        submit_request()
        await wait_until_idle(panel_controller.model_service)
        if document.get_poem() == initial_poem:
            print(f"{name}, {size}: no result: {continue_panel.model_status_bar.message_label.text()}")
        else:
            print_timing(f"{name}, {size}", [measure_elapsed_ms(started)])


async def time_sonnet(window, panel_controller):
    window.document.load_poem(Poem(form="shakespearean", brief=Brief("a late bus")))
    window.document.move_to_row(0)
    started = read_clocks()
    panel_controller.continue_panel.continue_poem("poem")
    while panel_controller.model_service.task_label and not all(window.document.texts[:4]):
        await asyncio.sleep(0.05)
    print_timing("A sonnet's first quatrain", [measure_elapsed_ms(started)])
    await wait_until_idle(panel_controller.model_service)
    assert all(window.document.texts[:14]), panel_controller.line_panel.model_status_bar.message_label.text()
    print_timing("A whole sonnet", [measure_elapsed_ms(started)])


async def time_lines(window, panel_controller, args):
    requests = list(generation.sample_requests(args.sonnets, args.lines, args.seed))
    times = [await time_line(window, panel_controller, request.poem, request.row) for request in requests]
    print_timing("Eight lines with the context read, median", list(filter(None, times)), statistics.median)
    lines = tuple(
        line for request in generation.sample_requests(args.sonnets, 143, args.seed) for line in request.poem.lines
    )
    if elapsed := await time_line(window, panel_controller, Poem(lines=lines, form="blank-verse"), 1500):
        print_timing(f"The same in {len(lines):,} lines", [elapsed])
    for poem, row in line_requests.build_poems([line.text for line in lines]):
        await time_request_kinds(window, panel_controller, poem, row)
    print(f"Peak memory so far {generation.get_peak_gigabytes():.2f} GB")
    await time_sonnet(window, panel_controller)
    print(f"Peak memory {generation.get_peak_gigabytes():.2f} GB")
    if compared := [pair for pair in zip(requests, times, strict=True) if pair[1]][: args.stock]:
        loader = panel_controller.model_service.loader
        model = generation.load_reference_model(loader.spec)
        contexts = [generation.get_context_tokens(loader.engine, request) for request, _ in compared]
        stock_seconds = statistics.mean(generation.time_reference_search(model, tokens) for tokens in contexts)
        seconds = statistics.mean(wall for _, (wall, _) in compared) / 1000
        print("Contexts of", list(map(len, contexts)), "tokens")
        ratio = stock_seconds / seconds
        print(f"The first {len(compared)}: {seconds:.2f} s; stock {stock_seconds:.1f} s, {ratio:.1f} times as long")


async def time_escapes(window, panel_controller, count):
    times, full_poem, rng = [], window.document.get_poem(), random.Random(1)
    for _ in range(count):
        clear_first_stanza(window, full_poem)
        panel_controller.continue_panel.continue_poem("stanza")
        await asyncio.sleep(rng.uniform(0.05, 1))
        if panel_controller.model_service.task_label:
            started = read_clocks()
            panel_controller.stop_action.trigger()
            await wait_until_idle(panel_controller.model_service)
            times.append(measure_elapsed_ms(started))
    return times


def print_timing(name, times, summary=max):
    if times:
        wall, cpu = (summary(column) for column in zip(*times, strict=True))
        print(f"{name:52}{wall:8.0f} ms{cpu:8.0f} ms of CPU", flush=True)


async def run_benchmarks(window, args):
    await asyncio.sleep(0.5)
    monitor = StallMonitor(window)
    panel_controller = await time_stalls(window, monitor)
    print(panel_controller.model_service.loader.model_name)
    for phase, gaps in monitor.gaps.items():
        print_timing(f"Longest stall while {phase}", gaps)
    escapes = await time_escapes(window, panel_controller, args.escapes)
    print_timing("Escape to a free worker, median", escapes, statistics.median)
    print_timing(f"Escape to a free worker, longest of {len(escapes)}", escapes)
    await time_lines(window, panel_controller, args)
    panel_controller.shut_down_services()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sonnets", type=Path)
    parser.add_argument("--model", default="", help="a downloaded model or a directory; by default, the best that fits")
    parser.add_argument("--lines", type=int, default=10)
    parser.add_argument("--stock", type=int, default=5, help="number of requests also run with stock beam search")
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--escapes", type=int, default=10)
    args = parser.parse_args()
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["BARD_HOME"] = home
        application, window = create_application(), open_window(None)
        window.settings.setValue(SettingKey.MODEL, args.model)
        with qasync.QEventLoop(application) as loop:
            asyncio.set_event_loop(loop)
            loop.run_until_complete(run_benchmarks(window, args))
        window.file_controller.release_autosaves()
        window.settings.sync()


if __name__ == "__main__":
    main()
