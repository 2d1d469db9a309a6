"""Time the editor: a launch to live marks, a keystroke to its repainted marks, and the commands on a whole poem.

    python benchmarks/editor.py [--verse FILE.txt] [--keys 1000] [--launches 7] [--limits]

Without a display it draws offscreen. `--verse` is a long plain-text poem to use in place of lines made by shuffling
the sample sonnet's halves. Each figure is given by the wall clock, and by CPU time for a busy machine.
Keys are typed with the Line panel shown, and no model loaded.
`--limits` also times 100 keystrokes in 20,000 lines and in one line of 10,000 characters.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSignalBlocker, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Line, Poem
from bard_desktop.poem.rows import TextPosition
from bard_desktop.poem.versions import create_snapshot
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.ui.app import create_application
from bard_desktop.ui.dialogs.practice import PracticeDialog
from bard_desktop.ui.dialogs.snapshots import SnapshotsDialog
from bard_desktop.ui.export.dialog import ExportDialog
from bard_desktop.ui.main_window import MainWindow
from bard_desktop.ui.panels import install_panels

LONG_POEM_LINE_COUNT = 2000
TYPED_TEXT = "The orchard keeps its windfall through the rain,"

# Runs `bard`, and prints timestamps when a typed letter is painted and when the panels are installed.
LAUNCH_SCRIPT = """
import gc, json, os, sys, time
from bard_desktop.cli import main
gc.disable()  # as `bard` does before the next import
from bard_desktop.ui import app, panels
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
open_window, install = app.open_window, panels.install_panels
def print_timestamp():
    print(json.dumps([time.time(), time.process_time(), "torch" in sys.modules]), flush=True)
def open_and_type(path):
    window = open_window(path)
    app.QApplication.sendEvent(window.text_edit, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_O, Qt.NoModifier, "O"))
    window.text_edit.viewport().repaint()
    assert window.isVisible() and window.document.analysis.whole_poem.rows[0].scansion.text.startswith("OHe")
    print_timestamp()
    return window
def install_and_exit(window):
    try:
        install(window)
        print_timestamp()
    finally:
        os._exit(0)
app.open_window, panels.install_panels = open_and_type, install_and_exit
main(sys.argv[1:])
"""


def generate_shuffled_lines(sample, count):
    """Return `count` distinct lines, so that caches do not hit, in quatrains with the rhymes of `sample`."""
    rng, words = random.Random(0), sorted({word for line in sample for word in line.split()})
    return [" ".join([*rng.sample(words, 4), *sample[row % 12].split()[-3:]]) for row in range(count)]


def run_event_loop(milliseconds):
    """Run the event loop for `milliseconds`. Unlike QTest.qWait, this releases the GIL."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


@contextmanager
def record_time(samples):
    """Append the (wall, CPU) seconds of the block to `samples`. The CPU time covers all threads."""
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    yield
    samples.append((time.perf_counter() - wall_start, time.process_time() - cpu_start))


def create_window():
    """Return a window whose panels react to edits as in the application, with no model loaded."""
    asyncio.set_event_loop(asyncio.new_event_loop())  # The panels' workers require one, but get no jobs.
    window = MainWindow()
    window.set_generation_enabled(False)
    controller = install_panels(window)
    with QSignalBlocker(window):  # `generation_toggled` would load the model.
        window.set_generation_enabled(True)
    window.show_panel(controller.line_panel)
    gc.freeze()  # as `run_editor` does
    return window


def time_keystrokes(texts, form, count, replace_rows=True):
    """Return the wall and CPU seconds of each keystroke. Unless `replace_rows`, type at the end of a row."""
    window = create_window()
    window.document.load_poem(Poem(lines=tuple(map(Line, texts)), form=form))
    window.resize(1280, 720)
    window.show()
    run_event_loop(500)
    rng, wall_times, cpu_times = random.Random(1), [], []
    while len(wall_times) < count:
        row = rng.randrange(len(texts))
        end = TextPosition(row, len(window.document.texts[row]))
        window.document.set_selection(TextPosition(row, 0) if replace_rows else end, end)
        run_event_loop(150)
        words = TYPED_TEXT.split()
        rng.shuffle(words)
        for key in [*" ".join(words), *[Qt.Key.Key_Backspace] * 4, Qt.Key.Key_Return, Qt.Key.Key_Backspace]:
            wall, cpu = time.perf_counter(), time.thread_time()
            QTest.keyClick(window.text_edit, key)
            QApplication.processEvents()
            wall_times.append(time.perf_counter() - wall)
            cpu_times.append(time.thread_time() - cpu)
        assert window.document.analysis.get_analysis_for_row(row).rows[row].scansion.text.endswith(" ".join(words)[:-4])
    window.file_controller.release_autosaves()
    window.hide()
    return wall_times, cpu_times


def time_actions(texts, directory):
    """Return the (wall, CPU) seconds of each command on `texts`, to its repaint, using files in `directory`."""
    window, source, times = create_window(), directory / f"{len(texts)}.txt", {}
    source.write_text("\n".join(texts), "utf-8")
    window.show()
    QApplication.processEvents()

    def time_action(name, action, *arguments):
        with record_time(samples := []):
            result = action(*arguments)
            QApplication.processEvents()
        times[name] = samples[0]
        return result

    def open_dialog(action_name, dialog_class):
        window.menus.actions[action_name].trigger()
        return window.findChild(dialog_class)

    def find_text(text):
        window.editor_pane.find_bar.show_bar()
        window.editor_pane.find_bar.find_field.setText(text)
        return window.editor_pane.find_bar

    time_action("open", window.file_controller.open_file, source)
    time_action("save", window.file_controller.save_to_path, source.with_suffix(".bard"))
    poem = window.document.get_poem()
    dialog = time_action("preview", ExportDialog, poem, Pronouncer(), window)
    for suffix in (".pdf", ".docx"):
        time_action(suffix, dialog.save_to_path, source.with_suffix(suffix))
    assert all(source.with_suffix(suffix).exists() for suffix in (".bard", ".pdf", ".docx"))
    dialog = time_action("practice", open_dialog, "practice", PracticeDialog)
    time_action("practice check", dialog.check_button.click)
    dialog.reject()
    window.document.set_metadata(snapshots=create_snapshot(poem, "First draft").snapshots)
    find_bar = time_action("find", find_text, "the")
    find_bar.replace_field.setText("thy")
    time_action("replace all", find_bar.replace_all_matches)
    assert window.document.texts != poem.texts
    time_action("compare", open_dialog, "snapshots", SnapshotsDialog).reject()
    time_action("undo", window.document.undo_edit)
    window.file_controller.release_autosaves()
    window.hide()
    return times


def time_launch(path):
    """Return the wall and CPU seconds to each start-up stage for `path`, with generation disabled."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "window.ini").write_text("[General]\ngeneration=false\nlibrary_visible=true\n")
        start = time.time()
        output = subprocess.check_output(
            [sys.executable, "-c", LAUNCH_SCRIPT, path], env=os.environ | {"BARD_HOME": home}
        )
    marks, panels = map(json.loads, output.splitlines())
    assert not (marks[2] or panels[2]), "the launch imported torch"
    return [(end - start, cpu) for end, cpu, _ in (marks, panels)]


def print_timings(label, wall_times, cpu_times):
    def format_statistics(seconds):
        high = f"p99 {statistics.quantiles(seconds, n=100)[-1] * 1000:.1f}" if len(seconds) >= 100 else ""
        return f"median {statistics.median(seconds) * 1000:.1f}  {high}  max {max(seconds) * 1000:.1f} ms"

    print(f"{label:28} wall: {format_statistics(wall_times)}    CPU: {format_statistics(cpu_times)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--verse", type=Path)
    parser.add_argument("--keys", type=int, default=1000)
    parser.add_argument("--launches", type=int, default=7)
    parser.add_argument("--limits", action="store_true")
    args = parser.parse_args()
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

    launches = [time_launch(RESOURCES_DIRECTORY / "sample.txt") for _ in range(args.launches)]
    for stage, timings in zip(("live marks", "side panels"), zip(*launches, strict=True), strict=False):
        print_timings(f"launch to {stage}", *zip(*timings, strict=True))
    sample = [line.text for line in read_poem(RESOURCES_DIRECTORY / "sample.txt").verse]
    long_poem = (
        [line.text for line in read_poem(args.verse).verse]
        if args.verse
        else generate_shuffled_lines(sample, LONG_POEM_LINE_COUNT)
    )
    with tempfile.TemporaryDirectory() as home:
        os.environ["BARD_HOME"] = home
        create_application()
        for texts, form in (
            ((sample, "shakespearean"), (long_poem[:LONG_POEM_LINE_COUNT], "quatrains")) if args.keys else ()
        ):
            print_timings(f"keystroke, {len(texts):,} lines", *time_keystrokes(texts, form, args.keys))
        if args.limits:
            texts = generate_shuffled_lines(sample, 20_000)
            print_timings("keystroke, 20,000 lines", *time_keystrokes(texts, "quatrains", 100))
            long_line = " ".join(texts)[:10_000]
            print_timings("keystroke, 10,000 characters", *time_keystrokes([long_line], "free", 100, False))
        for texts in (sample, long_poem[-10 * len(sample) :], long_poem[:LONG_POEM_LINE_COUNT]):
            for name, (wall, cpu) in time_actions(texts, Path(home)).items():
                print(f"{f'{name}, {len(texts):,} lines':28} wall: {1000 * wall:.0f} ms    CPU: {1000 * cpu:.0f} ms")


if __name__ == "__main__":
    main()
