"""Training examples for a bundled poet's adapter: their most characteristic passages, in the prompts of generation."""

import re
from dataclasses import replace
from itertools import batched

from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.punctuation import has_sentence_end
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Line
from bard_desktop.prompts import POEM_HEADING, PromptHeader, format_form_name
from bard_desktop.prosody.tokenizer import extract_normalized_words, normalize_word, split_words
from bard_desktop.prosody.words.vocabulary import is_offensive, load_vocabulary
from tools.models.example_tree import ExampleTree
from tools.models.poet_passages import (
    QUATRAIN_LINE_COUNT,
    TARGET_LINE_COUNT,
    create_stanza_form,
    detect_passage_form,
    split_passages,
)
from tools.models.verse_examples import (
    EMPTY_ROW_HINT_PROBABILITY,
    MIN_WORD_COUNT,
    PRONOUNCER,
    Target,
    append_target,
    has_valid_meter_and_rhyme,
)

MIN_TREE_TOKEN_COUNT = 220
"""Passages share the author's row of the header until their tree has this many tokens."""
OPENING_FIELD_PROBABILITIES = {"theme": 0.6, "summary": 0.15, "title": 0.4}
LATER_FIELD_PROBABILITIES = {"theme": 0.4}
"""A title or summary does not predict a passage from the middle of its poem."""
OMITTED_FORM_PROBABILITY = 0.3
"""Applies to passages with no form, so that the adapter does not depend on "Form: free"."""
OCTAVE_PROBABILITY = 0.4
"""The share of sonnets that are reduced to two stanzas of a repeating form."""
SAMPLED_PROBABILITY = 0.3
"""For a poet whose own manner is sampled, the share of passages that are labelled "free" whatever their form."""
EDIT_PROBABILITY, EDITED_LINE_COUNT = 0.4, 2
VERSE_HINT_PROBABILITY = 0.2


def rank_passages(indexed_poems, diction, encode):
    """Return the passages of `indexed_poems`, a list of (file index, record), best first.

    A passage's score is the mean of `diction` over its distinct tokens, so a refrain counts once. Each poem's best
    passage precedes any poem's second best. A poem from a supplementary file starts one rank later, because such
    editions often regularize the poet's punctuation.
    """
    main_file_index = min(file_index for file_index, _ in indexed_poems)
    entries = []
    for file_index, poem in indexed_poems:
        passages = split_passages(poem)
        costs = [-float(diction[sorted(set(encode("\n".join(passage.lines))))].mean()) for passage in passages]
        is_supplementary = main_file_index == 0 and file_index > 0
        order = sorted(range(len(passages)), key=costs.__getitem__)
        entries += [(rank + is_supplementary, costs[index], passages[index]) for rank, index in enumerate(order)]
    return [passage for *_, passage in sorted(entries, key=lambda entry: entry[:2])]


def convert_to_search_typography(text):
    """Return `text` as the search would spell it: dashes without spaces, and no capital on a common word inside it.

    Otherwise the adapter would move probability to tokens, such as " Hills" and " —", that the search cannot write.
    """
    text = re.sub(" ?— ?", "—", text)
    for word in split_words(text)[1:]:
        entry = load_vocabulary().get(normalize_word(word.text))
        if entry and entry.word.islower() and not has_sentence_end(text[: word.start].rstrip("\"'")):
            text = text[: word.start] + word.text.lower() + text[word.end :]
    return text


def build_passage_view(voice, passage, rng):
    """Return `passage` in its detected form, with the stanza breaks and typography that generation gives that form."""
    is_sampled = not voice.stanza_counts and rng.random() < SAMPLED_PROBABILITY
    form = get_form("free") if is_sampled else detect_passage_form(passage, PRONOUNCER)
    if form.length and rng.random() < OCTAVE_PROBABILITY:
        form = create_stanza_form(form, QUATRAIN_LINE_COUNT)
        passage = replace(passage, stanzas=(tuple(passage.lines[:TARGET_LINE_COUNT]),))
    if form.repeats and form.spaced:
        passage = replace(passage, stanzas=tuple(batched(passage.lines, form.period, strict=True)))
    rows = tuple(row for row, text in enumerate(passage.rows) if text)
    texts = map(convert_to_search_typography, passage.lines) if form.meters else passage.lines
    return PoemView(form, tuple(map(Line, texts)), rows)


def sample_passage_header(passage, form, rng):
    """Return the header's fields other than the author. A sonnet's name omits its variant scheme."""
    poem = passage.poem
    values = {"theme": poem.subject or poem.theme, "summary": poem.summary, "title": poem.authorial_title}
    probabilities = OPENING_FIELD_PROBABILITIES if passage.is_opening else LATER_FIELD_PROBABILITIES
    fields = {name: values[name] for name, probability in probabilities.items() if rng.random() < probability}
    if form.meters or rng.random() >= OMITTED_FORM_PROBABILITY:
        fields["form"] = format_form_name(get_form(form.kind) if form.length else form)
    return PromptHeader(**fields)


def sample_edited_indices(view, rng):
    """Return the indices of the lines that are also trained as single-line requests. They scan and rhyme."""
    if rng.random() >= EDIT_PROBABILITY:
        return []
    indices = [
        index
        for index, text in enumerate(view.texts)
        if len(split_words(text)) >= MIN_WORD_COUNT
        and (not view.form.meters or has_valid_meter_and_rhyme(text, view, index))
    ]
    return rng.sample(indices, min(EDITED_LINE_COUNT, len(indices)))


def append_passage(tree, node, voice, passage, rng):
    """Append the rest of the header, the verse and the single-line branches of `passage` after `node`."""
    view = build_passage_view(voice, passage, rng)
    edited_indices = sample_edited_indices(view, rng)
    node = tree.append_text(node, sample_passage_header(passage, view.form, rng).format_fields() + POEM_HEADING)
    for index, text in enumerate(view.texts):
        prefix_kind = None if view.form.length else "verse"
        node = tree.append_text(node, view.format_line_prefix(index, with_cues=True), prefix_kind)
        if index in edited_indices:
            has_hint = rng.random() < EMPTY_ROW_HINT_PROBABILITY
            target_text = convert_to_search_typography(text) + "\n"
            append_target(tree, node, Target("empty row", view.format_notes(index), target_text, has_hint))
        has_hint = bool(view.form.meters and split_words(text)) and rng.random() < VERSE_HINT_PROBABILITY
        node = append_target(tree, node, Target("verse", "", text + "\n", has_hint))


def build_passage_trees(voice, passages, encode, max_token_count, rng):
    """Return trees of `passages`, in order, with at most `max_token_count` tokens in all. Slurs exclude a passage."""
    trees, tree, author_node, token_count = [], None, None, 0
    for passage in passages:
        if any(map(is_offensive, extract_normalized_words("\n".join([passage.poem.title, *passage.lines])))):
            continue
        if tree is None or len(tree.tokens) >= MIN_TREE_TOKEN_COUNT:
            token_count += len(tree.tokens) if tree else 0
            trees.append(tree := ExampleTree(encode))
            author_node = tree.append_text(None, voice.header.format_fields())
        append_passage(tree, author_node, voice, passage, rng)
        if token_count + len(tree.tokens) > max_token_count:
            return trees[:-1]
    return trees


def build_voice_trees(voice, indexed_poems, diction, encode, max_token_count, rng):
    """Return the training trees of `voice`, best first. `diction` is its row of the diction table."""
    training_poems = [(file_index, poem) for file_index, poem in indexed_poems if not poem.is_held_out]
    return build_passage_trees(voice, rank_passages(training_poems, diction, encode), encode, max_token_count, rng)


def build_held_out_trees(voice, indexed_poems, encode, max_token_count, rng):
    """Return trees of the first passage of each held-out poem. They are not selected by diction."""
    passages = [passage for _, poem in indexed_poems if poem.is_held_out for passage in split_passages(poem)[:1]]
    return build_passage_trees(voice, rng.sample(passages, len(passages)), encode, max_token_count, rng)
