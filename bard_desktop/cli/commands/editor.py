"""`bard [FILE]`: open the editor."""

import argparse
import gc
import os
import signal
import sys
from pathlib import Path

from bard_desktop.common.errors import BardError
lazy from bard_desktop.ui import app


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="a poem to open: .bard, .txt, .md, .docx or .odt")


def run_command(args: argparse.Namespace) -> None:
    if args.file and not args.file.suffix and not args.file.exists():
        raise BardError(f"{args.file} is neither a command nor a file: see bard --help")
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise BardError("the editor needs a display, and DISPLAY is not set: see bard --help for the commands")
    # The Qt event loop blocks Python's SIGINT handler. Immediate termination is safe, because autosaves persist.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # Start-up allocates little garbage. `run_editor` enables collection once the window is painted.
    app.run_editor(args.file)
