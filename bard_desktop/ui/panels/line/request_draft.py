"""Builds and describes the `LineRequest` for the caret's row, from the editor's analysis alone."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import split_word_list
from bard_desktop.generation.requests import NEW_TEMPLATE, GenerationOptions, LineRequest
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.document.poem_document import PoemDocument

_MAX_QUOTED_LENGTH = 28


class ConstraintKind(StrEnum):
    END_WORD = auto()
    REQUIRED = auto()
    KEEP = auto()
    TEMPLATE = auto()


class RequestMode(Enum):
    """The command that starts a request. With `AUTOMATIC`, the selection and the row's text determine the edit type."""

    AUTOMATIC = auto()
    NEW_TEMPLATE = auto()
    MEND = auto()
    PAIR = auto()
    SIMILAR = auto()


@dataclass(frozen=True)
class RequestDraft:
    """The user's input for one row."""

    instruction: str
    constraints: dict[ConstraintKind, str]

    def build_request(
        self,
        document: PoemDocument,
        options: GenerationOptions,
        count: int,
        mode: RequestMode = RequestMode.AUTOMATIC,
        like: str = "",
    ) -> LineRequest:
        """Return the request for the caret's row, without the input that `mode` cannot be combined with.

        Raises `BardError` if the row is locked or is not verse.
        """
        row_index = document.get_caret_span()[0]
        line = document.rows[row_index].line
        if not line.is_verse:
            raise BardError("this row is not verse, so Bard has nothing to suggest for it")
        if line.locked:
            raise BardError("this line is locked: Ctrl+L unlocks it")
        keep = end_word = ""
        span = None
        if mode not in (RequestMode.MEND, RequestMode.SIMILAR):
            keep, end_word = (self.constraints.get(kind, "") for kind in (ConstraintKind.KEEP, ConstraintKind.END_WORD))
            if not keep and is_caret_row_unfinished(document):
                keep = f"{line.text} …"
            elif not keep and mode is RequestMode.AUTOMATIC:
                span = find_selected_phrase(document)
            # A span excludes an end word, so a selection that includes the last word becomes a gap.
            if span and end_word and not split_words(line.text[span[1] :]):
                keep, span = f"{line.text[: span[0]]}…", None
        template = self.constraints.get(ConstraintKind.TEMPLATE, "")
        return LineRequest(
            document.get_poem(),
            row_index,
            options,
            count,
            template=NEW_TEMPLATE if mode is RequestMode.NEW_TEMPLATE else template,
            keep=keep,
            end_word=end_word,
            required=split_word_list(self.constraints.get(ConstraintKind.REQUIRED, "")),
            mend=mode is RequestMode.MEND,
            pair=mode is RequestMode.PAIR,
            like=like,
            instruction="" if mode is RequestMode.MEND else self.instruction.strip(),
            replace_span=span,
        )


def find_selected_phrase(document: PoemDocument) -> tuple[int, int] | None:
    """Return the selection in the caret's row, extended to whole words. None if it has no word, or every word."""
    row_index, start, end = document.get_caret_span()
    if start == end:
        return None
    words = split_words(document.texts[row_index])
    selected_words = [word for word in words if word.start < end and word.end > start]
    return (selected_words[0].start, selected_words[-1].end) if 0 < len(selected_words) < len(words) else None


def is_caret_row_unfinished(document: PoemDocument) -> bool:
    """Return whether nothing is selected, and the caret's row is the start of a line that more words could complete."""
    row_index, start, end = document.get_caret_span()
    row_analysis = document.analysis.get_analysis_for_row(row_index).rows[row_index]
    return bool(
        start == end
        and row_analysis
        and row_analysis.scansion.verdict == Verdict.UNFINISHED
        and not document.texts[row_index].rstrip().endswith((".", "?", "!"))
    )


def quote_phrase(text: str) -> str:
    """Return `text` in quotation marks, truncated to `_MAX_QUOTED_LENGTH` characters."""
    return f"“{text if len(text) <= _MAX_QUOTED_LENGTH else text[: _MAX_QUOTED_LENGTH - 1].rstrip() + '…'}”"


def describe_request(document: PoemDocument, request: LineRequest) -> str:
    """Return a one-sentence description of `request`, which was built with `RequestMode.AUTOMATIC`."""
    text = document.texts[request.row]
    if request.seen:
        return "Finds more, with no repeats."
    if request.replace_span:
        return f"Finds other words for {quote_phrase(text[slice(*request.replace_span)])}."
    suffix = ", as you ask." if request.instruction else "."
    if request.keep:
        return ("Finishes this line" if request.keep == f"{text} …" else "Writes around the words you keep") + suffix
    row_analysis = document.analysis.get_analysis_for_row(request.row).rows[request.row]
    if not (row_analysis and row_analysis.end_word):
        return f"Writes a line for this empty row{suffix}"
    if request.instruction:
        return "Rewrites this line as you ask."
    if request.template:
        return "Puts this line in other grammar."
    if row_analysis.scansion.verdict in (Verdict.OFF, Verdict.UNFINISHED):
        return "Puts this into verse, keeping its meaning."
    if row_analysis.missed_rhyme:
        return "Makes this line rhyme, keeping its meaning."
    return "Finds other ways to say this line."
