"""Reads the bundled poets' distinct poems, splits them into passages and detects the form of each passage."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import batched, groupby

from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.forms import create_custom_form, format_scheme, get_form, override_meters
from bard_desktop.prompts import normalize_typography
from bard_desktop.voices.corpus import PoemRecord, deduplicate_records, read_records, strip_editorial_text
from bard_desktop.voices.preprocessing import remove_near_duplicates
from bard_desktop.voices.registry import DEFAULT_VOICE
from bard_desktop.voices.voice import load_bundled_voices

CORPUS_FILES = ("seven_authors.jsonl", "sonnets.jsonl", "poems.jsonl")
"""In order of precedence: of two editions of a poem, the one in the earlier file is kept."""
SONNET_LINE_COUNT, QUATRAIN_LINE_COUNT = 14, 4
MIN_LINE_COUNT, TARGET_LINE_COUNT = 4, 8
WINDOW_LINE_COUNT = 12
"""The size of the windows into which a longer stanza is split. It is a multiple of the common rhyme periods."""
MAX_WORD_COUNT = 130
_CLAUSE_END = re.compile(r"[.?!;:—][\"')]*$")


@dataclass(frozen=True)
class Passage:
    poem: PoemRecord
    stanzas: tuple[tuple[str, ...], ...]
    is_opening: bool

    @property
    def lines(self):
        return [line for stanza in self.stanzas for line in stanza]

    @property
    def rows(self):
        """`lines`, with an empty row between stanzas."""
        return [row for stanza in self.stanzas for row in ("", *stanza)][1:]


def load_poems_by_poet(corpus_directory):
    """Return each bundled poet's distinct poems as {poet: [(index in CORPUS_FILES, record)]}, in file order."""
    names = {voice.name for voice in load_bundled_voices()} - {DEFAULT_VOICE}
    file_indices = {}
    for file_index, file_name in enumerate(CORPUS_FILES):
        for record in read_records(corpus_directory / file_name):
            if record.author in names:
                file_indices.setdefault(record, file_index)
    poems = defaultdict(list)
    for record in remove_near_duplicates(deduplicate_records(file_indices), lambda record: record.text):
        poems[record.author].append((file_indices[record], record))
    return dict(poems)


def _group_stanzas(stanzas):
    """Yield runs of equally long `stanzas` with about TARGET_LINE_COUNT lines, and windows of longer stanzas."""
    for line_count, run in groupby(stanzas, len):
        if line_count > WINDOW_LINE_COUNT:
            yield from ((window,) for stanza in run for window in batched(stanza, WINDOW_LINE_COUNT, strict=False))
        else:
            yield from batched(run, -(-TARGET_LINE_COUNT // line_count), strict=False)


def _truncate_stanzas(stanzas):
    """Return `stanzas` without the final stanzas, or pairs of lines, that exceed MAX_WORD_COUNT."""
    while sum(len(line.split()) for stanza in stanzas for line in stanza) > MAX_WORD_COUNT:
        stanzas = stanzas[:-1] or (stanzas[0][:-2],)
    return stanzas


def split_passages(poem):
    """Return the passages of `poem` that start a clause. A poem of SONNET_LINE_COUNT lines is one passage."""
    # Some editions type a dash as three hyphens, or leave the full stop of a stanza number.
    text = re.sub(r"-{3,}|—-|--—", "—", strip_editorial_text(poem.text))
    rows = (normalize_typography(row).lstrip(". ") for row in text.splitlines())
    stanzas = [tuple(lines) for is_verse, lines in groupby(rows, bool) if is_verse]
    is_sonnet_length = sum(map(len, stanzas)) == SONNET_LINE_COUNT
    passages, previous_line = [], None
    for group in [tuple(stanzas)] if is_sonnet_length else _group_stanzas(stanzas):
        passage = Passage(poem, group, is_opening=previous_line is None)
        if not is_sonnet_length or len(" ".join(passage.lines).split()) > 1.2 * MAX_WORD_COUNT:
            passage = replace(passage, stanzas=_truncate_stanzas(group))
        if len(passage.lines) >= MIN_LINE_COUNT and (passage.is_opening or _CLAUSE_END.search(previous_line)):
            passages.append(passage)
        previous_line = group[-1][-1]
    return passages


def detect_passage_form(passage, pronouncer):
    """Return the metrical form of `passage`: a sonnet, or a repeating form that fits its stanzas. Otherwise "free"."""
    form, line_count = detect_form(passage.rows, pronouncer), len(passage.lines)
    is_custom = form.name == form.label
    if form.meters and form.length == line_count:
        if line_count == SONNET_LINE_COUNT and not is_custom:
            return form
        if len(passage.stanzas) == 1 and line_count < WINDOW_LINE_COUNT:
            return create_stanza_form(form, line_count)
    is_aligned = not any(len(stanza) % form.period for stanza in passage.stanzas)
    return form if form.meters and form.repeats and is_aligned and not form.chained else get_form("free")


def create_stanza_form(form, line_count):
    """Return the form that repeats the first `line_count` lines of `form`, under a built-in name if it has one."""
    sounds = list(map(form.get_rhyme_index, range(line_count)))
    scheme = format_scheme([sound if sounds.count(sound) > 1 else None for sound in sounds])
    for builtin_form in map(get_form, ("ballad", "common-measure", "quatrains")):
        if builtin_form.scheme == scheme and len(builtin_form.meters) == len(form.meters):
            return override_meters(builtin_form, form.meters)
    return create_custom_form(scheme, form.meters, repeats=True)
