"""The constraints under which a row is generated. A result is stale when they differ from the current ones."""

from collections.abc import Mapping
from dataclasses import dataclass

from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.poem.model import Brief, Poem
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import Correction
from bard_desktop.prosody.tokenizer import extract_normalized_words


@dataclass(frozen=True)
class RowConstraints:
    """A row's constraints, excluding its text (validated by `RowReference`) and rows that are only prompt context."""

    form_name: str | None
    meter: Meter | None
    partner_endings: tuple[tuple[str, tuple[Correction, ...]], ...]
    """The end word and stress corrections of each written rhyme partner."""
    refrain_text: str
    required_end_word: str
    corrections: tuple[Correction, ...]
    british: bool
    user_dictionary: Mapping[str, str]
    brief: Brief
    options: GenerationOptions


def get_row_constraints(
    poem: Poem, row_index: int, pronouncer: Pronouncer, options: GenerationOptions
) -> RowConstraints:
    """Return the constraints on the row at `row_index`, which may be past the end of `poem`."""
    poem_view = PoemView.from_poem(poem, row_index, pronouncer)
    line_index = poem_view.get_line_index(row_index)
    partners = [
        poem_view.lines[index] for index in poem_view.get_rhyme_partners(line_index) if poem_view.is_written(index)
    ]
    refrain_index = poem_view.form.get_refrain_source(line_index)
    return RowConstraints(
        form_name=poem.form,
        meter=poem_view.form.get_meter(line_index),
        partner_endings=tuple((extract_normalized_words(line.text)[-1], line.corrections) for line in partners),
        refrain_text="" if refrain_index in (None, line_index) else poem_view.texts[refrain_index or 0],
        required_end_word=poem_view.get_required_end_word(line_index),
        corrections=poem_view.lines[line_index].corrections,
        british=poem.british,
        user_dictionary=dict(pronouncer.user_dictionary),
        brief=poem.brief,
        options=options,
    )
