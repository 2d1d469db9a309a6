"""Saved packets and the record of their submissions, stored in submissions.json in the library directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct, field, structs

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import JsonFormatError, convert_json, encode_json, read_json
from bard_desktop.library.files import create_directory
from bard_desktop.poem.export.options import ExportOptions, Layout, PaperSize, WorksheetOptions

FILE_NAME = "submissions.json"

_FORMAT_VERSION = 1


class Answer(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    WITHDRAWN = "withdrawn"


class _StrictRecord(Struct, frozen=True, forbid_unknown_fields=True):
    """A base schema that rejects unknown keys, which the next write would otherwise discard."""


class Packet(_StrictRecord, frozen=True):
    """A named, ordered list of library keys, with the export options."""

    name: str = field(name="name")
    keys: tuple[str, ...] = field(name="poems")
    layout: Layout = field(name="layout", default=Layout.MANUSCRIPT)
    suffix: Literal[".pdf", ".docx", ".txt"] = field(name="format", default=".pdf")
    paper: PaperSize = field(name="paper", default=PaperSize.A4)
    blind: bool = field(name="blind", default=False)
    form_gaps: bool = field(name="form_gaps", default=True)
    author: str = field(name="author", default="")
    contact: str = field(name="contact", default="")
    collection_title: str = field(name="collection_title", default="")
    instructions: str = field(name="instructions", default="")
    line_selection: str = field(name="lines", default="")
    worked_first_line: bool = field(name="worked_line", default=False)
    answer_key: bool = field(name="answer_key", default=False)

    @property
    def options(self) -> ExportOptions:
        return ExportOptions(
            layout=self.layout,
            paper=self.paper,
            blind=self.blind,
            name=self.author,
            contact=self.contact,
            form_gaps=self.form_gaps,
            collection_title=self.collection_title,
            worksheet=WorksheetOptions(self.instructions, self.line_selection, self.worked_first_line, self.answer_key),
        )

    def replace_options(self, options: ExportOptions, suffix: str) -> Packet:
        return structs.replace(
            self,
            suffix=suffix,
            layout=options.layout,
            paper=options.paper,
            blind=options.blind,
            author=options.name,
            contact=options.contact,
            form_gaps=options.form_gaps,
            collection_title=options.collection_title,
            instructions=options.worksheet.instructions,
            line_selection=options.worksheet.line_selection,
            worked_first_line=options.worksheet.worked_first_line,
            answer_key=options.worksheet.answer_key,
        )


class SubmittedPoem(_StrictRecord, frozen=True):
    key: str = field(name="file")
    title: str = field(name="title")  # as it was when sent
    accepted: bool = field(name="accepted", default=False)


class Submission(_StrictRecord, frozen=True):
    """One submission of a packet to a venue.

    It stores a copy of the poem list, so later changes to the packet do not affect it.
    """

    packet_name: str = field(name="packet")
    venue: str = field(name="venue")
    sent_date: date = field(name="sent")
    poems: tuple[SubmittedPoem, ...] = field(name="poems")
    answer: Answer = field(name="answer", default=Answer.PENDING)
    answer_date: date | None = field(name="answered", default=None)
    note: str = field(name="note", default="")


class SubmissionLog(Struct, forbid_unknown_fields=True):
    format_version: int = field(name="version", default=_FORMAT_VERSION)
    packets: list[Packet] = field(name="packets", default_factory=list)
    submissions: list[Submission] = field(name="submissions", default_factory=list)

    def get_referenced_keys(self) -> set[str]:
        packet_keys = {key for packet in self.packets for key in packet.keys}
        return packet_keys | {poem.key for submission in self.submissions for poem in submission.poems}

    def get_venues(self, answer: Answer) -> dict[str, list[str]]:
        """Return the venues of the submissions whose status equals `answer`, by poem key.

        `Answer.ACCEPTED` matches only the poems whose `accepted` is true.
        """
        venues: dict[str, list[str]] = {}
        for submission in self.submissions:
            for poem in submission.poems:
                if submission.answer is answer and (poem.accepted or answer is not Answer.ACCEPTED):
                    venues.setdefault(poem.key, []).append(submission.venue)
        return venues

    def find_conflicts(self, submission: Submission) -> list[str]:
        """Return a warning for each poem of `submission` that is pending, accepted or already sent to its venue."""
        titles, warnings = {poem.key: poem.title for poem in submission.poems}, []
        for other in self.submissions:
            for poem in (poem for poem in other.poems if poem.key in titles):
                if other.answer is Answer.PENDING:
                    warnings.append(f"“{titles[poem.key]}” is already out at {other.venue}.")
                elif other.answer is Answer.ACCEPTED and poem.accepted:
                    warnings.append(f"“{titles[poem.key]}” was accepted by {other.venue}.")
                elif other.venue.casefold() == submission.venue.casefold():
                    warnings.append(f"“{titles[poem.key]}” was sent to {other.venue} on {other.sent_date}.")
        return warnings

    def validate_packet_name(self, name: str, previous: Packet | None = None) -> None:
        """Raise BardError if a packet other than `previous` has the name `name`."""
        if any(other != previous and other.name.casefold() == name.casefold() for other in self.packets):
            raise BardError(f"A packet named “{name}” already exists. Choose another name.")

    def put_packet(self, packet: Packet, previous: Packet | None = None) -> None:
        self.validate_packet_name(packet.name, previous)
        _put_record(self.packets, packet, previous)

    def put_submission(self, submission: Submission, previous: Submission | None = None) -> None:
        _put_record(self.submissions, submission, previous)

    def remove_record(self, record: Packet | Submission) -> None:
        records: list = self.packets if isinstance(record, Packet) else self.submissions
        if record in records:
            records.remove(record)

    def rename_key(self, key: str, new_key: str) -> None:
        self.packets = [
            structs.replace(packet, keys=tuple(new_key if other == key else other for other in packet.keys))
            for packet in self.packets
        ]
        for index, submission in enumerate(self.submissions):
            poems = (structs.replace(poem, key=new_key) if poem.key == key else poem for poem in submission.poems)
            self.submissions[index] = structs.replace(submission, poems=tuple(poems))


def load_log(directory: Path) -> SubmissionLog:
    """Return the log of the library `directory`, which is empty if there is no file. Raises BardError if unreadable."""
    path = directory / FILE_NAME
    try:
        record = read_json(path, dict)
        if record.get("version") != _FORMAT_VERSION:
            raise JsonFormatError(f"its key `version` is not {_FORMAT_VERSION}, so a newer Bard may have written it")
        return convert_json(record, SubmissionLog)
    except FileNotFoundError:
        return SubmissionLog()
    except (OSError, JsonFormatError) as error:
        raise BardError(f"Cannot read {path}: {error}. The file was not modified.") from error


@contextmanager
def update_log(directory: Path) -> Iterator[SubmissionLog]:
    """Reload the log from disk to include concurrent changes, yield it, and then write it atomically."""
    log = load_log(directory)
    yield log
    create_directory(directory)
    write_atomically(directory / FILE_NAME, encode_json(log, indent=2) + b"\n")


def _put_record[T](records: list[T], record: T, previous: T | None) -> None:
    """Replace `previous` with `record`. If another window has changed or removed `previous`, append `record`."""
    if previous is not None and previous in records:
        records[records.index(previous)] = record
    else:
        records.append(record)
