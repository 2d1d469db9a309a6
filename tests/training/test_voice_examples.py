import random
from collections import Counter

import numpy as np

from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.registry import find_voice
from tools.models import voice_examples
from tools.models.build_stanzas import count_stanza_forms
from tools.models.poet_passages import split_passages


def encode_characters(text):
    return list(map(ord, text))


def decode_branch(tree, node):
    return "" if node is None else decode_branch(tree, tree.parents[node]) + chr(tree.tokens[node])


def build_quatrains(sonnet):
    return PoemRecord("\n".join([*sonnet[:4], "", *sonnet[4:8]]))


def test_build_voice_trees_includes_form_and_single_line_branches(sonnet, monkeypatch):
    for name, probability in (("EDIT", 1), ("VERSE_HINT", 0), ("EMPTY_ROW_HINT", 0)):
        monkeypatch.setattr(voice_examples, f"{name}_PROBABILITY", probability)
    voice, poem = find_voice("Hardy"), build_quatrains(sonnet)
    (tree,) = voice_examples.build_voice_trees(
        voice, [(0, poem)], np.zeros(128), encode_characters, 10_000, random.Random(0)
    )
    branches = [decode_branch(tree, leaf) for leaf in sorted(set(range(len(tree.tokens))) - set(tree.parents))]
    *edits, verse = branches
    assert verse == f"{voice.header.format_fields()}Form: quatrains\nPoem:\n{poem.text}\n"
    assert len(edits) == voice_examples.EDITED_LINE_COUNT
    assert all("(rhyme: " in edit and edit.splitlines()[-1] in sonnet for edit in edits)


def test_build_passage_trees_stays_within_token_budget(sonnet):
    passages = split_passages(build_quatrains(sonnet)) * 20
    trees = voice_examples.build_passage_trees(find_voice("Hardy"), passages, encode_characters, 2000, random.Random(0))
    assert 1200 < sum(len(tree.tokens) for tree in trees) <= 2000


def test_rank_passages_orders_top_passage_of_each_poem_first():
    def build_poem(*letters):
        return 0, PoemRecord("\n\n".join("\n".join([f"A {letter * 70}."] * 8) for letter in letters))

    diction = np.zeros(128)
    diction[encode_characters("xyz")] = 1, 2, 3
    passages = voice_examples.rank_passages([build_poem("x"), build_poem("y", "z")], diction, encode_characters)
    assert [passage.lines[0][2] for passage in passages] == ["z", "x", "y"]


def test_convert_to_search_typography_keeps_only_required_capitals():
    text = voice_examples.convert_to_search_typography("The Kettle — and I — in London. The Lamp —")
    assert text == "The kettle—and I—in London. The lamp—"


def test_count_stanza_forms_counts_sonnet_as_its_first_quatrain(sonnet):
    poems = [build_quatrains(sonnet), PoemRecord("\n".join(sonnet))]
    assert count_stanza_forms(poems, voice_examples.PRONOUNCER) == (Counter(quatrains=2), 0)
