"""The editor's entry point: creates the application and the window, and runs the event loop."""

import gc
import sys
from pathlib import Path

# The editor does not need these, so they are imported after its first paint.
lazy import asyncio

from PySide6.QtWidgets import QApplication
lazy import qasync

from bard_desktop.ui.main_window import MainWindow
lazy from bard_desktop.ui import panels


def create_application() -> QApplication:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Bard")
    application.setDesktopFileName("bard")
    # Fusion is the only style that takes every color from the palette on every platform.
    application.setStyle("Fusion")
    # A full collection traverses every cached scansion and blocks typing for about 100 ms, so collect less often.
    gc.set_threshold(700, 10, 1000)
    return application


def open_window(path: Path | None) -> MainWindow:
    """Return a new window that is shown and painted, with `path` open if it is given."""
    window = MainWindow()
    window.file_controller.open_initial_document(path)
    window.show()
    QApplication.processEvents()
    return window


def run_editor(path: Path | None = None) -> None:
    application = create_application()
    window = open_window(path)
    gc.freeze()  # Modules and widgets live until exit, so no collection needs to traverse them.
    gc.enable()

    with qasync.QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        loop.create_task(panels.install_panels_async(window)).add_done_callback(asyncio.Task.result)
        loop.run_forever()
