"""Rebuild resources/stanzas.json: the most frequent stanza forms of each bundled poet who rhymes.

python -m tools.models.build_stanzas CORPUS_DIRECTORY
"""

import sys
from collections import Counter
from pathlib import Path

from bard_desktop.common.json_files import encode_json
from bard_desktop.poem.forms import UNRHYMED
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.voices.voice import STANZAS_FILE
from tools.models.poet_passages import (
    QUATRAIN_LINE_COUNT,
    create_stanza_form,
    detect_passage_form,
    load_poems_by_poet,
    split_passages,
)

CREDIT = (
    "Poems counted by the form that Bard detects in their opening. The poems are from Sawicki et al. "
    "(github.com/PeterS111/Fine-tuning-GPT-3-for-Poetry-Generation-and-Evaluation), Project Gutenberg and "
    "Standard Ebooks."
)
MAX_FORM_COUNT, MIN_POEM_COUNT = 6, 3
MIN_RHYMED_FRACTION = 0.2
"""A poet has no entry unless this fraction of their poems is in searchable stanzas."""
SAMPLED_POETS = ("Emily Dickinson",)
"""Poets who rhyme, but whose spaced dashes and capitalized nouns only the free verse sampler can write."""
MAX_SONNET_COUNT = 12
"""A sonnet counts as its first quatrain. Without a limit, Wordsworth's sonnets would outnumber his other stanzas."""
SEARCHABLE_FOOT_COUNTS = {"iambic": (3, 4, 5, 7), "trochaic": (4,), "anapestic": (3, 4)}
MAX_LINE_COUNT, MAX_LINES_PER_RHYME = 8, 3


def is_searchable(form):
    """Return whether the stanza `form` is rhymed, and within the limits in which the search writes sound lines."""
    line_counts = Counter(form.scheme.replace(UNRHYMED, ""))
    return (
        form.period <= MAX_LINE_COUNT
        and 2 * line_counts.total() >= form.period
        and max(line_counts.values()) <= MAX_LINES_PER_RHYME
        and all(meter.foot_count in SEARCHABLE_FOOT_COUNTS.get(meter.foot, ()) for meter in form.meters)
    )


def count_stanza_forms(poems, pronouncer):
    """Return how many `poems` open in each searchable form, by name, and how many sonnets were not counted."""
    counts, sonnet_count = Counter(), 0
    for passage in (passage for poem in poems for passage in split_passages(poem)[:1]):
        form = detect_passage_form(passage, pronouncer)
        sonnet_count += not form.repeats
        if form.meters and (form.repeats or sonnet_count <= MAX_SONNET_COUNT):
            line_count = form.period if form.repeats and form.period > 2 else QUATRAIN_LINE_COUNT
            if is_searchable(stanza_form := create_stanza_form(form, line_count)):
                counts[stanza_form.name] += 1
    return counts, max(sonnet_count - MAX_SONNET_COUNT, 0)


def build_table(poems_by_poet, pronouncer):
    table = {}
    for poet in sorted(poems_by_poet.keys() - set(SAMPLED_POETS)):
        poems = poems_by_poet[poet]
        counts, uncounted_sonnet_count = count_stanza_forms([poem for _, poem in poems], pronouncer)
        if counts.total() + uncounted_sonnet_count >= MIN_RHYMED_FRACTION * len(poems):
            table[poet] = {name: count for name, count in counts.most_common(MAX_FORM_COUNT) if count >= MIN_POEM_COUNT}
    return {"credit": CREDIT, "poets": table}


if __name__ == "__main__":
    STANZAS_FILE.write_bytes(encode_json(build_table(load_poems_by_poet(Path(sys.argv[1])), Pronouncer()), indent=2))
