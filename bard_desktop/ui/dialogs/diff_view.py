"""The side-by-side view of two drafts."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser

from bard_desktop.poem.diff import ITALIC_END, ITALIC_START, DiffKind, LineDiff, diff_lines
from bard_desktop.poem.italics import iterate_runs
from bard_desktop.poem.model import Line, Poem, Snapshot, Spans
from bard_desktop.poem.stanzas import split_printed_blocks
from bard_desktop.ui.editor.row_renderer import create_editor_font

PAGE_ROW_COUNT = 300  # Qt lays out a whole table at once, so a longer diff is collapsed and paginated
_CONTEXT_ROW_COUNT = 3  # unchanged rows that stay visible at each end of a collapsed run
_DELIMITER_REPLACEMENTS = str.maketrans(ITALIC_START + ITALIC_END, "\ufffd\ufffd")


class DiffView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("The two drafts")
        self.document().setDefaultFont(create_editor_font(16))
        self.document().setDocumentMargin(14)
        self._title_row = LineDiff("", "")
        self._rows: list[LineDiff | int] = []  # an int is the length of a collapsed run
        self.anchorClicked.connect(self._open_page_link)

    def show_drafts(self, old: Poem | Snapshot, new: Poem | Snapshot) -> None:
        rows = diff_lines(_list_row_texts(old), _list_row_texts(new))
        self._title_row = LineDiff(old.title, new.title)
        self._rows = list(rows if len(rows) <= PAGE_ROW_COUNT else _collapse_unchanged_rows(rows))
        self._show_page(0)

    def _open_page_link(self, url: QUrl) -> None:
        self._show_page(int(url.path()))

    def _show_page(self, start: int) -> None:
        stop, cells = start + PAGE_ROW_COUNT, []
        if start:
            cells.append(self._format_note_cell(f"<a href='row:{start - PAGE_ROW_COUNT}'>Earlier lines</a>"))
        elif self._title_row.old or self._title_row.new:
            cells.append(self._format_cells(self._title_row, "font-size: 20px; padding-bottom: 10px;"))
        previous_label = ""
        for row in self._rows[start:stop]:
            if isinstance(row, int):
                cells.append(self._format_note_cell(f"{row:,} unchanged rows"))
                continue
            label = _get_move_label(row)
            cells.append(self._format_cells(row, label="" if label == previous_label else label))
            previous_label = label
        if stop < len(self._rows):
            cells.append(self._format_note_cell(f"<a href='row:{stop}'>Later lines</a>"))
        rows_html = "".join(f"<tr>{row_cells}</tr>" for row_cells in cells)
        self.setHtml(f"<table width='100%' cellspacing='0' cellpadding='2'>{rows_html}</table>")

    def _format_note_cell(self, html: str) -> str:
        color = self.palette().placeholderText().color().name()
        return f"<td colspan='2' align='center' style='padding: 8px; color: {color}'><i>{html}</i></td>"

    def _format_cells(self, row: LineDiff, style: str = "", label: str = "") -> str:
        """Return the two HTML cells of `row`. `label` is the placeholder for a side that has no text."""
        palette = self.palette()
        span_styles = (
            f"text-decoration: line-through; color: {palette.brightText().color().name()}",
            f"text-decoration: underline; color: {palette.link().color().name()}",
        )
        cells = []
        for text, spans, span_style in zip((row.old, row.new), row.changed_spans, span_styles, strict=True):
            if text:
                html = _format_html(text, spans, span_style)
                extra_style = f"background-color: {palette.window().color().name()}" if row.move else ""
            else:
                html, extra_style = f"<i>{label}&nbsp;</i>", f"color: {palette.placeholderText().color().name()}"
            cells.append(
                f"<td width='50%' style='white-space: pre-wrap; padding-left: 8px; {style}{extra_style}'>{html}</td>"
            )
        return "".join(cells)


def _list_row_texts(draft: Poem | Snapshot) -> list[str]:
    """Return the printed rows of `draft`, with "" between stanzas and with each italic word delimited."""
    texts = []
    for block in split_printed_blocks(Poem(lines=draft.lines, form=draft.form)):
        texts += [*(_delimit_italics(draft.lines[row]) for row in block), ""]
    return texts[:-1]


def _delimit_italics(line: Line) -> str:
    runs = iterate_runs(line.text.translate(_DELIMITER_REPLACEMENTS), line.italic_spans)
    return "".join(
        re.sub(r"\S+", rf"{ITALIC_START}\g<0>{ITALIC_END}", run) if is_italic else run for run, is_italic in runs
    )


def _format_html(text: str, changed_spans: Spans, changed_style: str) -> str:
    """Return the delimited `text` as escaped HTML, with its italics and with `changed_style` on `changed_spans`."""
    parts, is_italic = [], False
    for run, is_changed in iterate_runs(text, changed_spans):
        for piece in re.split(f"([{ITALIC_START}{ITALIC_END}])", run):
            if piece in (ITALIC_START, ITALIC_END):
                is_italic = piece == ITALIC_START
            elif piece:
                style = "font-style: italic; " * is_italic + changed_style * is_changed
                parts.append(f"<span style='{style}'>{escape(piece)}</span>" if style else escape(piece))
    return "".join(parts)


def _get_move_label(row: LineDiff) -> str:
    if row.move is None:
        return ""
    if row.new is None:
        return "↓ moved down" if row.move.is_downward else "↑ moved up"
    return "moved here from above" if row.move.is_downward else "moved here from below"


def _collapse_unchanged_rows(rows: Sequence[LineDiff]) -> Iterator[LineDiff | int]:
    for is_unchanged, group in groupby(rows, lambda row: row.kind is DiffKind.SAME):
        run = list(group)
        if is_unchanged and len(run) > 3 * _CONTEXT_ROW_COUNT:
            yield from run[:_CONTEXT_ROW_COUNT]
            yield len(run) - 2 * _CONTEXT_ROW_COUNT
            yield from run[-_CONTEXT_ROW_COUNT:]
        else:
            yield from run
