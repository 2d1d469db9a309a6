"""Regenerate the screenshots in docs/images from the real window. The default model must be downloaded.

python -m tools.take_screenshots [OUTPUT_DIRECTORY] [--theme light]
"""

import argparse
import asyncio
import os
import tempfile
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("QT_SCALE_FACTOR", "2")

import qasync
from PySide6.QtCore import QRect
from PySide6.QtWidgets import QDialog

from bard_desktop.poem.model import Line, Poem
from bard_desktop.poem.rows import TextPosition
from bard_desktop.poem.versions import create_snapshot
from bard_desktop.ui.app import create_application
from bard_desktop.ui.document.stress_correction import ScannedWord
from bard_desktop.ui.document.suggestion_edits import apply_changes, replace_word
from bard_desktop.ui.main_window import MainWindow
from bard_desktop.ui.panels import install_panels

ROUGH_DRAFT = (
    "Under the bridge the river turns to stone,",
    "and Quillimore is calling to his daughter.",
    "The heron stands there, patiently, all day,",
    "watching shadows gather over water.",
    "The lamps are lit",
)


class ScreenshotSession:
    def __init__(self, output_directory, theme):
        self.output_directory = output_directory
        self.window = MainWindow()
        self.document = self.window.document
        self.panel_controller = install_panels(self.window)
        self.window.set_theme(theme)
        self.window.resize(1280, 720)
        self.window.show()

    def trigger_actions(self, *actions):
        for action in actions:
            self.window.menus.actions[action].trigger()

    def load_sample(self):
        """Open the sample sonnet, and return it with all text attributed to the user."""
        self.window.file_controller.open_sample()
        poem = self.document.get_poem()
        return replace(poem, lines=tuple(Line(line.text) for line in poem.lines))

    async def capture_widget(self, name, widget, area=None):
        await asyncio.sleep(0.5)
        while not self.panel_controller.model_service.worker.is_idle:
            await asyncio.sleep(0.5)
        if not widget.grab(area or widget.rect()).save(str(self.output_directory / f"{name}.png")):
            raise SystemExit(f"cannot write {name}.png in {self.output_directory}")

    async def capture_rows(self, name, count):
        await self.capture_widget(
            name,
            self.window.text_edit,
            QRect(0, 0, self.window.text_edit.width(), 36 * count + 14 * ((count - 1) // 4) + 14),
        )

    async def capture_dialog(self, name, action):
        self.trigger_actions(action)
        dialog = next(child for child in self.window.findChildren(QDialog) if child.isVisible())
        await self.capture_widget(name, dialog)
        dialog.reject()


async def capture_screenshots(output_directory, theme):
    session = ScreenshotSession(output_directory, theme)
    window, document = session.window, session.document
    sample = session.load_sample()
    window.editor_pane.notice_bar.hide()
    document.move_to_row(11)
    session.panel_controller.line_panel.suggest_lines()
    await session.capture_widget("page", window)

    document.load_poem(Poem(lines=tuple(map(Line, ROUGH_DRAFT)), form="shakespearean"))
    ScannedWord.from_position(document, TextPosition(0, 0)).set_stress("10")
    document.move_to_row(4)
    await session.capture_rows("marks", 6)

    document.load_poem(sample)
    document.set_metadata(snapshots=create_snapshot(sample, "First draft").snapshots)
    document.toggle_star(document.create_row_reference(3), "and taps a fork, and listens for a knock.")
    apply_changes(document, [(document.create_row_reference(3), "and kneels, as if to whisper through a lock.")])
    replace_word(document, 11, 4, 9, "rubs")
    document.move_to_row(0)
    session.trigger_actions("lock", "feet", "authorship")
    document.move_to_row(3)
    await session.capture_rows("feet-and-authors", 4)
    session.trigger_actions("feet", "authorship")
    session.trigger_actions("versions")
    await session.capture_widget("versions", window.editor_pane)
    window.editor_pane.versions_bar.dismiss_bar()
    await session.capture_dialog("snapshots", "snapshots")
    window.file_controller.release_autosaves()
    window.closing.emit()
    window.hide()  # Qt would otherwise send hide events while it deletes the widgets.


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "output_directory", nargs="?", type=Path, default=Path(__file__).parent.parent / "docs" / "images"
    )
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    args = parser.parse_args()
    args.output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["BARD_HOME"] = home
        with qasync.QEventLoop(create_application()) as loop:
            asyncio.set_event_loop(loop)
            loop.run_until_complete(capture_screenshots(args.output_directory, args.theme))


if __name__ == "__main__":
    main()
