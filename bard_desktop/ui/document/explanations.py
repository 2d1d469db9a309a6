"""Formats the scansion and rhyme of a row as explanation text for tooltips, margins and the status bar."""

from collections.abc import Callable

from bard_desktop.poem.analysis.analyzer import RowAnalysis
from bard_desktop.poem.model import RowKind
from bard_desktop.poem.rhyme_partners import find_rhyme_partners
from bard_desktop.prosody.rhyme.classification import RhymeKind
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.ui.document.poem_document import PoemDocument

ROW_KIND_LABELS = {
    RowKind.VERSE: "Verse",
    RowKind.DEDICATION: "Dedication",
    RowKind.EPIGRAPH: "Epigraph",
    RowKind.HEADING: "Section heading",
    RowKind.SPEAKER: "Speaker",
    RowKind.DATE: "Date",
    RowKind.OTHER: "Other text",
}
_RHYME_KIND_LABELS: dict[RhymeKind | None, str] = {
    RhymeKind.SLANT: "A slant rhyme",
    RhymeKind.HISTORICAL: "An eye rhyme or old rhyme",
    RhymeKind.IDENTICAL: "The same sound repeated",
}


def format_verdict(scansion: Scansion) -> str:
    """Return the short margin label for the verdict of `scansion`."""
    if scansion.verdict == Verdict.VARIED:
        return ", ".join(scansion.notes) or "varied"
    if scansion.verdict == Verdict.OFF and not scansion.meter:
        return scansion.suggested_fix.lower().rstrip(".")
    return {Verdict.REGULAR: "regular", Verdict.OFF: "off meter", Verdict.UNFINISHED: "…"}.get(scansion.verdict, "")


def explain_row(document: PoemDocument, row: int) -> list[str]:
    """Return sentences that describe the scansion of `row`, a suggested fix, its rhyme and its note."""
    line = document.rows[row].line
    sentences = (
        _explain_verse_row(document, row)
        if line.is_verse
        else [f"{ROW_KIND_LABELS[line.kind]}: printed, but not scanned or counted in the form."]
    )
    if line.unlinked and any(row in group for group in document.analysis.refrain_groups):
        sentences.append("Unlinked from its refrain.")
    return [*sentences, f"Note: {' '.join(line.note.split())}"] if line.note.strip() else sentences


def _explain_verse_row(document: PoemDocument, row: int) -> list[str]:
    analysis = document.analysis.get_analysis_for_row(row)
    row_analysis = analysis.rows[row]
    if row_analysis is None:
        form, line_index = analysis.form, row - document.get_poem().verse_texts[:row].count(None)
        if line_index >= (form.length or 0):
            return []
        meter, refrain = form.get_meter(line_index), form.get_refrain_source(line_index)
        partner = _format_rhyme_partner(
            document, row, form.get_rhyme_label(line_index), lambda analysis: analysis.expected_rhyme
        )
        requirement = (
            f"a repeat of line {refrain + 1}" if refrain is not None else partner and f"to rhyme with {partner}"
        ) or form.describe_requirement(line_index)
        return [
            ", ".join(filter(None, (f"Line {line_index + 1} is unwritten", meter.name if meter else None, requirement)))
            + "."
        ]
    scansion = row_analysis.scansion
    sentences = scansion.explanation, scansion.suggested_fix, _explain_rhyme(document, row, row_analysis)
    return list(filter(None, sentences))


def _explain_rhyme(document: PoemDocument, row: int, row_analysis: RowAnalysis) -> str:
    if row_analysis.missed_refrain:
        analysis = document.analysis.get_analysis_for_row(row)
        requirement = analysis.form.describe_requirement(analysis.verse_rows.index(row))
        return f"The form asks for {f'the {requirement}' if requirement else 'its refrain'} here."
    if row_analysis.missed_rhyme:
        partner = _format_rhyme_partner(
            document, row, row_analysis.expected_rhyme, lambda analysis: analysis.expected_rhyme
        )
        return f"The form asks for a rhyme with {partner}." if partner else "The form asks for another rhyme here."
    partner = _format_rhyme_partner(document, row, row_analysis.rhyme, lambda analysis: analysis.rhyme)
    if not partner:
        return ""
    kind = _RHYME_KIND_LABELS.get(row_analysis.rhyme_kind)
    return f"{kind}, with {partner}." if kind else f"Rhymes with {partner}."


def _format_rhyme_partner(
    document: PoemDocument, row: int, label: str | None, get_label: Callable[[RowAnalysis], str | None]
) -> str:
    """Return the quoted end word of the nearest other row for which `get_label` returns `label`, or ""."""
    rows = document.analysis.get_analysis_for_row(row).rows
    analyses = {
        index: analysis for index in range(max(0, row - 20), min(len(rows), row + 20)) if (analysis := rows[index])
    }
    for index in find_rhyme_partners(row, analyses, label or None, lambda index: get_label(analyses[index])):
        if end_word := analyses[index].end_word:
            return f"“{end_word.text}”"
    return ""
