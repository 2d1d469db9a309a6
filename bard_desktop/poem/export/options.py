"""Export options, and the subset that persists in export.json."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import encode_json, read_json
from bard_desktop.common.paths import get_user_directory

_FORMAT_VERSION = 1


class Layout(StrEnum):
    READING = "reading"
    MANUSCRIPT = "manuscript"
    SCANSION = "scansion"
    WORKSHEET = "worksheet"
    DISCLOSURE = "disclosure"


class PaperSize(StrEnum):
    A4 = "a4"
    LETTER = "letter"

    @property
    def points(self) -> tuple[float, float]:
        return (595.3, 841.9) if self is PaperSize.A4 else (612.0, 792.0)


@dataclass(frozen=True)
class WorksheetOptions:
    instructions: str = ""  # empty for the default instructions
    line_selection: str = ""  # such as "1-4, 9"; empty for every line
    worked_first_line: bool = False
    answer_key: bool = False

    @property
    def shows_answers(self) -> bool:
        return self.worked_first_line or self.answer_key


@dataclass(frozen=True)
class ExportOptions:
    layout: Layout = Layout.READING
    paper: PaperSize = PaperSize.A4
    blind: bool = False
    name: str = ""  # the manuscript author name, if the poem has no byline
    contact: str = ""  # the manuscript contact block, newline-separated
    form_gaps: bool = True  # insert the stanza breaks of the poem's form, as the editor does
    collection_title: str = ""  # if not empty, the export has a title page, contents and continuous page numbers
    smart_punctuation: bool = False  # convert straight quotes and hyphens; never stored
    worksheet: WorksheetOptions = WorksheetOptions()  # used only by `Layout.WORKSHEET`


def load_export_options(defaults: ExportOptions) -> ExportOptions:
    """Return `defaults` with the stored paper size, name and contact block, or unchanged if the file is unreadable."""
    try:
        record = read_json(_get_options_path())
        return replace(
            defaults, paper=PaperSize(record["paper"]), name=str(record["name"]), contact=str(record["contact"])
        )
    except OSError, ValueError, LookupError, TypeError:
        return defaults


def save_export_options(options: ExportOptions) -> None:
    record = {"version": _FORMAT_VERSION, "paper": options.paper, "name": options.name, "contact": options.contact}
    try:
        get_user_directory().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BardError(f"Cannot create {get_user_directory()}: {error.strerror}.") from error
    write_atomically(_get_options_path(), encode_json(record, indent=2, ascii_only=True))


def _get_options_path() -> Path:
    return get_user_directory() / "export.json"
