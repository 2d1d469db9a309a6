"""Training examples in which a poem, its plan and the edits that result in its lines share one tree."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from bard_desktop.generation.constraints.lexical import get_last_word
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.poem.model import Line, Poem
from bard_desktop.prompts import (
    HINT_CLOSE,
    HINT_OPEN,
    PLAN_HEADING,
    POEM_HEADING,
    EditNote,
    PromptHeader,
    format_form_name,
    format_note,
    format_plan_notes,
    format_plan_number,
    normalize_typography,
)
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import normalize_word, split_words
from bard_desktop.prosody.words.vocabulary import load_vocabulary
from bard_desktop.voices.registry import find_voice
from tools.models.example_tree import ExampleTree

BRIEF_PROBABILITY = 0.6
"""The share of poems that are prompted as a new poem is. The rest are prompted as a user's draft is."""
BRIEF_FIELD_PROBABILITIES = {"theme": 0.8, "summary": 0.55, "title": 0.3, "person": 0.4, "tone": 0.4}
DRAFT_FIELD_PROBABILITIES = {"theme": 0.1, "title": 0.6}
PLAN_DRAFT_PROBABILITY, PLAN_NOTES_PROBABILITY = 0.4, 0.5
CAPITALS_PROBABILITY, LAST_LINE_PROBABILITY, WORD_GAP_PROBABILITY = 0.15, 0.2, 0.45
EMPTY_ROW_PROBABILITY, GAP_PROBABILITY = 0.65, 0.35
EDIT_HINT_PROBABILITY, EMPTY_ROW_HINT_PROBABILITY, VERSE_HINT_PROBABILITY = 0.5, 0.75, 0.05
REWORDING_COUNT, MIN_WORD_COUNT = 8, 4
PRONOUNCER = Pronouncer()


class Target(NamedTuple):
    kind: str
    notes: str
    text: str
    has_hint: bool


def build_gap_target(text, rng):
    """Return the target for a random gap in `text`. It stops two words after the gap."""
    words, vocabulary = split_words(text), load_vocabulary()
    content_indices = [
        index
        for index, word in enumerate(words)
        if (entry := vocabulary.get(normalize_word(word.text))) and entry.is_content
    ]
    if content_indices and rng.random() < WORD_GAP_PROBABILITY:
        start, size = rng.choice(content_indices), 1
    else:
        size = min(rng.randint(2, 5), len(words) - 1)
        start = rng.randint(0, len(words) - size)
    end = start + size
    notes = format_note(EditNote.PATTERN, f"{text[: words[start].start]}...{text[words[end - 1].end :]}")
    return Target("gap", notes, text[: words[end + 1].end] if end + 2 < len(words) else text + "\n", False)


def collect_edit_targets(view, edits, convert_case, rng):
    """Return lists of targets by line index, for `edits` and for empty rows and gaps in the same lines."""
    indices = [index for index, text in enumerate(view.texts) if len(split_words(text)) >= MIN_WORD_COUNT]
    index_by_end_word = {get_last_word(view.texts[index]): index for index in reversed(indices)}
    targets = defaultdict(list)
    for kind, end_word, text, *instruction in edits:
        if (index := index_by_end_word.get(get_last_word(end_word))) is not None:
            source_text = text if kind == EditNote.PROSE else convert_case(text)
            notes = format_note(EditNote.SOURCE if instruction else kind, source_text)
            notes += format_note(EditNote.INSTRUCTION, "".join(instruction))
            targets[index].append(Target(kind, notes, view.texts[index] + "\n", rng.random() < EDIT_HINT_PROBABILITY))
    for index, line_targets in targets.items():
        text = view.texts[index]
        if rng.random() < EMPTY_ROW_PROBABILITY:
            line_targets.append(Target("empty row", "", text + "\n", rng.random() < EMPTY_ROW_HINT_PROBABILITY))
        if rng.random() < GAP_PROBABILITY:
            line_targets.append(build_gap_target(text, rng))
    return targets


def has_valid_meter_and_rhyme(text, view, line_index):
    scansion = scan_line(text, view.form.get_meter(line_index), PRONOUNCER)
    return scansion.verdict.is_metrical and all(
        classify_rhyme(text, view.texts[partner_index], PRONOUNCER)
        for partner_index in view.get_rhyme_partners(line_index)
    )


def collect_rewording_targets(view, alternatives, rng):
    """Return a target for a sample of the `alternatives` to the lines of `view` that scan and rhyme."""
    targets = {}
    for index in rng.sample(range(len(alternatives)), REWORDING_COUNT):
        if has_valid_meter_and_rhyme(alternatives[index], view, index):
            notes, text = format_note(EditNote.SOURCE, view.texts[index]), normalize_typography(alternatives[index])
            targets[index] = [Target("rewording", notes, text + "\n", rng.random() < EDIT_HINT_PROBABILITY)]
    return targets


def append_target(tree, node, target):
    """Append `target` after `node`, and return its last node."""
    node = tree.append_text(node, target.notes)
    if target.has_hint:
        # Only the word is scored, so the model learns suitable end words but never to start a hint.
        node = tree.append_text(tree.append_text(node, HINT_OPEN), f" {get_last_word(target.text)}", "hint")
        node = tree.append_text(node, HINT_CLOSE)
    return tree.append_text(node, target.text, target.kind)


def append_plan_draft(tree, node, items):
    node = tree.append_text(node, PLAN_HEADING)
    for item_index, item in enumerate(items):
        node = tree.append_text(node, format_plan_number(item_index))
        node = tree.append_text(node, f" {normalize_typography(item)}\n", "plan")


def build_tree(poem, encode, rng):
    """Return the tree for `poem`, which has either `plan` and `edits`, or the alternative lines `others`."""
    is_rewording, has_capitals = "others" in poem, rng.random() < CAPITALS_PROBABILITY

    def convert_case(text):
        return text[:1].upper() + text[1:] if has_capitals else text

    rows = [convert_case(normalize_typography(row)) for row in poem["text"].strip("\n").split("\n")]
    view = PoemView.from_poem(Poem(lines=tuple(map(Line, rows)), form=poem.get("form")), 0, PRONOUNCER)
    if is_rewording:
        targets = collect_rewording_targets(view, poem["others"], rng)
    else:
        targets = collect_edit_targets(view, poem["edits"], convert_case, rng)
    has_brief = not is_rewording and rng.random() < BRIEF_PROBABILITY
    probabilities = BRIEF_FIELD_PROBABILITIES if has_brief else DRAFT_FIELD_PROBABILITIES
    fields = {name: poem.get(name, "") for name, probability in probabilities.items() if rng.random() < probability}
    header = replace(find_voice("").header if has_brief else PromptHeader(), form=format_form_name(view.form), **fields)

    tree, plan_notes = ExampleTree(encode), {}
    node = tree.append_text(None, header.format_fields())
    if has_brief and rng.random() < PLAN_DRAFT_PROBABILITY:
        append_plan_draft(tree, node, poem["plan"])
    if has_brief and rng.random() < PLAN_NOTES_PROBABILITY:
        stanza_starts = [0, *filter(view.is_stanza_start, range(1, len(view.texts)))]
        plan_notes = format_plan_notes(poem["plan"], stanza_starts, len(view.texts))
    node = tree.append_text(node, POEM_HEADING)
    for index, text in enumerate(view.texts):
        prefix_kind = None if view.form.length else "verse"
        node = tree.append_text(node, view.format_line_prefix(index, with_cues=True), prefix_kind)
        node = tree.append_text(node, plan_notes.get(index, ""))
        if index in targets:
            later_indices = range(index + 1, len(view.texts)) if rng.random() < LAST_LINE_PROBABILITY else ()
            notes_node = tree.append_text(
                node, view.replace_texts(dict.fromkeys(later_indices, "")).format_notes(index)
            )
            for target in targets[index]:
                append_target(tree, notes_node, target)
        # The model's adapter has already been trained on the sonnets that have rewordings.
        kind = None if is_rewording else "verse"
        node = append_target(tree, node, Target(kind, "", text + "\n", rng.random() < VERSE_HINT_PROBABILITY))
    return tree
