"""Kills the editor process at random times during typing and saving, and checks the state recovered on restart."""

import itertools
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Line, Poem

KILL_COUNT = 100
EDITOR_COUNT = 5  # run concurrently, because they mostly wait for the next keystroke
MAX_SECONDS_LOST = 5
VERSE = "the rain came down on every slate and stone\n"

# Runs `bard` with a typing timer instead of the panels. Prints the text length at launch and per keystroke.
TYPING_SCRIPT = f"""
import sys, time
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from bard_desktop.cli import main
from bard_desktop.poem.forms import get_form
from bard_desktop.ui import panels

def install(window):
    document, saving = window.document, sys.argv[1] == "saving"
    def print_report():
        text = "\\n".join(document.texts).rstrip("\\n")
        print(time.time(), len(text), text == ({VERSE!r} * 999)[:len(text)], flush=True)
    def type_key():
        letter = {VERSE!r}[len("\\n".join(document.texts)) % {len(VERSE)}]
        QTest.keyClick(window.text_edit, Qt.Key.Key_Return if letter == "\\n" else letter)
        print_report()
        if saving:
            window.menus.actions["save"].trigger()
    print_report()
    document.set_form(get_form("free"))
    document.move_to_row(len(document.rows))
    timer = QTimer(window, interval=10 if saving else 150)
    timer.timeout.connect(type_key)
    timer.start()

panels.install_panels = install
main(sys.argv[2:])
"""


def run_and_kill_editor(home, path, saving, seconds):
    """Run the editor for `seconds`, then kill it. Return each report's (time, text length), and the kill time."""
    command = [sys.executable, "-c", TYPING_SCRIPT, "saving" if saving else "typing", *([str(path)] if path else [])]
    environment = os.environ | {"BARD_HOME": str(home), "QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as editor:
        launch = editor.stdout.readline()
        time.sleep(seconds)
        assert editor.poll() is None, "the editor exited before it was killed"
        kill_time = time.time()
        editor.kill()
        reports = [line.split() for line in (launch, *editor.stdout) if line.endswith("\n")]
    assert all(intact == "True" for _, _, intact in reports)
    return [(float(timestamp), int(length)) for timestamp, length, _ in reports], kill_time


def run_crash_cycles(directory, seed):
    rng, home = random.Random(seed), directory / f"home{seed}"
    home.mkdir()
    (home / "window.ini").write_text("[General]\nwelcomed=true\n")
    path = directory / f"poem{seed}.bard" if seed else None  # seed 0 tests an untitled poem
    if path:
        save_poem(Poem(form="free"), path)
    min_length = 0
    for launch_index in range(KILL_COUNT // EDITOR_COUNT + 1):
        # Long runs never save, so only the autosave can meet MAX_SECONDS_LOST.
        is_long_run = launch_index % 7 == 0 and launch_index < KILL_COUNT // EDITOR_COUNT
        seconds = rng.uniform(5.5, 7) if is_long_run else rng.uniform(0, 0.5)
        keys, kill_time = run_and_kill_editor(home, path, bool(path) and not is_long_run, seconds)
        assert keys[0][1] >= min_length, f"editor {seed} lost text before launch {launch_index}"
        durable_reports = itertools.takewhile(
            lambda key, kill_time=kill_time: key[0] < kill_time - MAX_SECONDS_LOST, keys
        )
        min_length = max(length for _, length in (keys[0], *durable_reports))
        if path:
            assert (VERSE * 999).startswith("\n".join(read_poem(path).texts))
    return min_length


def test_autosave_limits_data_loss_to_five_seconds_after_process_kill(tmp_path):
    with ThreadPoolExecutor(EDITOR_COUNT) as pool:
        recovered_lengths = list(pool.map(run_crash_cycles, [tmp_path] * EDITOR_COUNT, range(EDITOR_COUNT)))
    assert min(recovered_lengths) > 0


# Types into two library poems alternately. Prints the text length of each poem on opening and before switching.
SWITCHING_SCRIPT = """
import random, sys
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from bard_desktop.cli import main
from bard_desktop.ui import panels

def install(window):
    document, rng = window.document, random.Random(sys.argv[1])
    def switch_poem():
        previous_key = window.library.get_open_key()
        previous_length = len(document.texts[0])
        window.library.open_poem("b.bard" if previous_key == "a.bard" else "a.bard")
        key = window.library.get_open_key()
        if previous_key:
            print(previous_key, previous_length, flush=True)
        print(key, len(document.texts[0]), flush=True)
        document.move_to_row(0)
        QTest.keyClicks(window.text_edit, key[0] * rng.randint(1, 3))
        if rng.random() < 0.5:
            window.file_controller._autosaver.flush_changes()
    timer = QTimer(window, interval=1)
    timer.timeout.connect(switch_poem)
    timer.start()

panels.install_panels = install
main([])
"""
SWITCHING_KILL_COUNT = 6


def test_autosave_recovers_each_switched_poem_after_process_kill(bard_home):
    rng, directory = random.Random(0), bard_home / "library"
    directory.mkdir(parents=True)
    (bard_home / "window.ini").write_text("[General]\nwelcomed=true\n")
    min_lengths = {"a.bard": 1, "b.bard": 1}
    for key in min_lengths:
        save_poem(Poem(lines=(Line(key[0]),), form="free"), directory / key)
    for seed in range(SWITCHING_KILL_COUNT):
        command = [sys.executable, "-c", SWITCHING_SCRIPT, str(seed)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
            lines = [editor.stdout.readline() for _ in range(6)]
            time.sleep(rng.uniform(0, 0.2))
            assert editor.poll() is None, "the editor exited before it was killed"
            editor.kill()
            reports = [line.split() for line in (*lines, *editor.stdout) if line.endswith("\n")]
        for key, length in reports:
            assert int(length) >= min_lengths[key]
            min_lengths[key] = int(length)
        for key, min_length in min_lengths.items():
            (text,) = read_poem(directory / key).texts
            assert (set(text), len(text) >= min_length) == ({key[0]}, True)
    assert min(min_lengths.values()) > SWITCHING_KILL_COUNT
    assert sorted(path.name for path in directory.glob("*.bard")) == list(min_lengths)
