"""Time a library: listing, searching, switching poems, packets, submissions, import, typing and the longest stall.

    python benchmarks/library.py [--poems 5000] [--runs 5]

The poems have 14 to 40 lines of random dictionary words, with line versions and a snapshot, and are in the page cache.
A packet has 1% of them, 4% have a submission, and 10% are imported again from text files.
Each figure is given by the wall clock, and by CPU time for a busy machine.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

from editor import print_timings, record_time, run_event_loop, time_keystrokes
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.library.files import get_default_directory
from bard_desktop.library.submissions import Packet, Submission, SubmittedPoem
from bard_desktop.poem.io.bard_format import encode_poem
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Line, LineVersion, Poem
from bard_desktop.poem.versions import create_snapshot
from bard_desktop.ui.app import create_application
from bard_desktop.ui.library.import_dialog import ImportDialog
from bard_desktop.ui.library.packet_dialog import PacketDialog
from bard_desktop.ui.library.submissions_dialog import SubmissionsDialog
from bard_desktop.ui.main_window import MainWindow

QUERY_COUNT = 10
SWITCH_COUNT = 20
KEYSTROKE_COUNT = 500


def write_library(directory, poem_count, rng):
    """Write `poem_count` poems to `directory`, and return the last line of each."""
    rows = (RESOURCES_DIRECTORY / "words" / "vocabulary.tsv").read_text("utf-8").splitlines()
    words = [word for row in rows if (word := row.partition("\t")[0]).isalpha()]
    words += ["the", "and", "of", "a", "in", "it’s", "café", "light—"] * (len(words) // 16)

    def generate_text(word_count=7):
        return " ".join(rng.choices(words, k=word_count)).capitalize()

    directory.mkdir()
    last_lines = []
    for index in range(poem_count):
        lines = tuple(
            Line(generate_text() + ",", versions=(LineVersion(generate_text()),) * (row % 3 == 0))
            for row in range(rng.randint(14, 40))
        )
        poem = create_snapshot(Poem(generate_text(3), "A Poet", lines, "free", status="draft"), "First draft")
        (directory / f"{index}.bard").write_bytes(encode_poem(poem))
        last_lines.append(lines[-1].text)
    return last_lines


def wait_for_scan(window, stalls):
    """Run the event loop until the list is painted. Append the intervals between 1 ms timer events to `stalls`."""
    loop, timer = QEventLoop(), QTimer(interval=1)
    previous_times = time.perf_counter(), time.thread_time()

    def record_tick():
        nonlocal previous_times
        is_done = not window.library.store.is_scanning
        if is_done:
            window.library_dock.repaint()
        times = time.perf_counter(), time.thread_time()
        stalls.append((times[0] - previous_times[0], times[1] - previous_times[1]))
        previous_times = times
        if is_done:
            loop.quit()

    timer.timeout.connect(record_tick)
    timer.start()
    loop.exec()
    timer.stop()


def time_packet(window, poem_count, timings):
    """Time the packet dialog, the submissions dialog and a packet's export."""
    library, keys = window.library, [f"{index}.bard" for index in range(poem_count)]
    packet = Packet("Spring", tuple(keys[: max(poem_count // 100, 1)]))
    with record_time(timings[f"new packet of {len(packet.keys)}"]):
        library.create_packet(packet.keys)
        QApplication.processEvents()
    window.findChild(PacketDialog).done(0)
    with library.store.update_log() as log:
        log.put_packet(packet, None)
        log.submissions += [
            Submission(packet.name, f"Venue {index}", date.today(), (SubmittedPoem(key, "A Title"),))
            for index, key in enumerate(keys[: poem_count // 25])
        ]
    with record_time(timings[f"show {len(log.submissions)} submissions"]):
        library.show_submissions()
        QApplication.processEvents()
    wait_for_scan(window, [])
    dialog = window.findChild(SubmissionsDialog)
    for suffix, button in ((".pdf", dialog.pdf_button), (".docx", dialog.docx_button)):
        with record_time(timings[f"export packet of {len(packet.keys)}, {suffix}"]):
            button.click()
            QApplication.processEvents()
        assert dialog.exported_path.suffix == suffix, dialog.status_label.text()
    dialog.reject()


def time_import(window, file_count, timings):
    """Time the import of `file_count` text files, whose lines are those of library poems in reverse order."""
    store = window.library.store
    with tempfile.TemporaryDirectory() as source_directory:
        for index in range(file_count):
            texts = read_poem(store.directory / f"{index}.bard").texts
            Path(source_directory, f"{index}.txt").write_text("\n".join(reversed(texts)), "utf-8")
        expected_count = len(store.entries) + file_count
        with record_time(timings[f"import {file_count} files"]):
            window.library.import_paths([Path(source_directory)])
            dialog = window.findChild(ImportDialog)
            while dialog.is_running:
                run_event_loop(10)
            wait_for_scan(window, [])
    assert len(store.entries) == expected_count, dialog.status_label.text()
    dialog.reject()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--poems", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    rng = random.Random(0)
    timings = defaultdict(list)
    with tempfile.TemporaryDirectory() as os.environ["BARD_HOME"]:
        directory: Path = get_default_directory()
        last_lines = write_library(directory, args.poems, rng)
        create_application()
        window = MainWindow()
        window.resize(1440, 860)
        window.show()
        window.search_library()
        store, sidebar = window.library.store, window.library_dock.sidebar
        wait_for_scan(window, [])
        for _ in range(args.runs):
            with record_time(timings["list"]):
                store.set_directory(directory)
                wait_for_scan(window, timings["event gap in a scan"])
            assert len(sidebar.view.entry_model.entries) == args.poems
            with record_time(timings["rescan"]):
                store.refresh_entries()
                wait_for_scan(window, timings["event gap in a scan"])
        for index in rng.sample(range(args.poems), QUERY_COUNT):
            sidebar.search_field.clear()
            for character in last_lines[index].translate(str.maketrans("’—é", "' e")):
                with record_time(timings["search keystroke"]):
                    QTest.keyClicks(sidebar.search_field, character)
                    QApplication.processEvents()
            assert sidebar.view.entry_model.entries[0].key == f"{index}.bard"
        sidebar.search_field.clear()
        for index in rng.sample(range(args.poems), SWITCH_COUNT):
            with record_time(timings["switch poems"]):
                window.library.open_poem(f"{index}.bard")
                QApplication.processEvents()
            QTest.keyClicks(window.text_edit, "a")
        time_packet(window, args.poems, timings)
        time_import(window, args.poems // 10, timings)
        window.file_controller.release_autosaves()
        window.hide()
        # The new window reads the same settings, so its sidebar shows the library.
        sonnet = [line.text for line in read_poem(RESOURCES_DIRECTORY / "sample.txt").verse]
        timings["keystroke in a sonnet"] = list(
            zip(*time_keystrokes(sonnet, "shakespearean", KEYSTROKE_COUNT), strict=True)
        )
    for name, samples in timings.items():
        print_timings(name, *zip(*samples, strict=True))


if __name__ == "__main__":
    main()
