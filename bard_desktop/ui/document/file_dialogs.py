"""The dialogs that choose a file to open, a path to save to, or one of the poems in a file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.poem.io.loader import SUPPORTED_SUFFIXES
from bard_desktop.poem.model import Poem


def choose_poem_file(parent: QWidget, directory: Path | None, on_selected: Callable[[Path], object]) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in SUPPORTED_SUFFIXES)
    dialog = _create_file_dialog(parent, "Open a Poem", directory, f"Poems ({patterns});;All files (*)", on_selected)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def choose_save_path(
    parent: QWidget, directory: Path | None, stem: str, on_selected: Callable[[Path, bool], object]
) -> None:
    """Open a save dialog with the default name `stem` in `directory`.

    `on_selected` receives a .bard path, and whether the user confirmed overwriting it.
    """

    def complete_path(path: Path) -> None:
        # The dialog confirmed overwriting `path`, but not `path` with the suffix appended.
        has_suffix = path.suffix.lower() == SUFFIX
        on_selected(path if has_suffix else path.with_name(path.name + SUFFIX), has_suffix and path.exists())

    dialog = _create_file_dialog(parent, "Save the Poem", directory, f"Bard poems (*{SUFFIX})", complete_path)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(SUFFIX)
    dialog.selectFile(stem + SUFFIX)
    dialog.open()


def choose_poem_index(
    parent: QWidget, poems: Sequence[Poem], default_index: int, on_selected: Callable[[int], object]
) -> None:
    labels = [
        f"{number}. {(poem.title or next((line.text for line in poem.verse), '')).strip()[:80]}"
        for number, poem in enumerate(poems, 1)
    ]
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Open a Poem")
    dialog.setLabelText("Poem:")
    dialog.setComboBoxItems(labels)
    dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
    dialog.setTextValue(labels[default_index])
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.textValueSelected.connect(lambda label: on_selected(labels.index(label)))
    dialog.open()


def _create_file_dialog(
    parent: QWidget, title: str, directory: Path | None, name_filters: str, on_selected: Callable[[Path], object]
) -> QFileDialog:
    """Return a dialog that starts in `directory` or, if that is None, in the user's documents directory."""
    directory = directory or Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    dialog = QFileDialog(parent, title, str(directory if directory.is_dir() else Path.home()), name_filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: on_selected(Path(dialog.selectedFiles()[0])))
    return dialog
