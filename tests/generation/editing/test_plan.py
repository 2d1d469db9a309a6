import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.generation.editing.instructions import parse_instruction
from bard_desktop.generation.editing.patterns import generate_substitutions, generate_word_edits, list_closing_modifiers
from bard_desktop.generation.editing.plan import EditKind, plan_edit
from bard_desktop.generation.editing.selection import (
    build_literal_candidate,
    build_literal_edits,
    describe_candidate,
    differs_enough,
    has_consistent_ending,
    splits_source_word,
)
from bard_desktop.generation.punctuation import RUN_ON_MARKS, SENTENCE_TERMINATORS
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import LineRequest
from bard_desktop.poem.model import Line, Poem


def create_plan(texts, row, **fields):
    request = LineRequest(Poem(lines=tuple(map(Line, texts)), form="shakespearean"), row, **fields)
    return plan_edit(load_request_context(request.poem, request.options), request)


@pytest.mark.parametrize(
    ("text", "fields", "kind", "notes"),
    [
        ("", {}, EditKind.COMPOSE, ""),
        ("", {"instruction": "mention a gull"}, EditKind.COMPOSE, "(do: mention a gull)\n"),
        ("A man is stacking benches in the park.", {}, EditKind.REWORD, "(was: {})\n"),
        ("An old man is stacking the benches in the park.", {}, EditKind.MEND, "(mend: {})\n"),
        ("somebody is putting all the seats away for winter", {}, EditKind.NOTE, "(note: {})\n"),
        ("", {"keep": "A man … the park."}, EditKind.FILL, "(fill: A man ... the park.)\n"),
        ("A man is stacking benches, in the park.", {"replace_span": (19, 21)}, EditKind.REPLACE, None),
    ],
)
def test_plan_edit_classifies_row(sonnet, text, fields, kind, notes):
    plan = create_plan([*sonnet[:2], text, *sonnet[3:]], 2, **fields)
    assert plan.kind is kind
    assert plan.notes == ("(fill: A man is stacking ..., in the park.)\n" if notes is None else notes.format(text))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"replace_span": (1, 2)}, "contains no word"),
        ({"replace_span": (2, 5), "mend": True}, "mutually exclusive"),
        ({"instruction": "shorter " * 50}, "at most 300 characters"),
    ],
)
def test_plan_edit_rejects_invalid_request(sonnet, fields, message):
    with pytest.raises(BardError, match=message):
        create_plan(sonnet, 2, **fields)


@pytest.mark.parametrize(
    ("text", "content_words", "excluded_words", "final_mark"),
    [
        ("mention the kitchen drawer", ("kitchen", "drawer"), (), ""),
        ("Make it a question", (), (), "?"),
        ("as an exclamation", (), (), "!"),
        ("not a question", (), (), ""),
        ("less sentimental", (), (), ""),
        ("make it more tender", (), (), ""),
        ("warmer, and matter-of-fact", (), (), ""),
        ("make it sound cold, and tighten it", (), (), ""),
        ("mention light", ("light",), (), ""),
        ("without light", (), ("light",), ""),
        ("no more rain", (), ("rain",), ""),
        ("don't mention grief", (), ("grief",), ""),
        ("more down-to-earth, less of a sermon", (), (), ""),
        ("use images from the garden", (), (), ""),
        ("lose the moon, and bring in Lisbon", ("lisbon",), ("moon",), ""),
        ("blunter, in a farmer's voice", (), (), ""),
        ("in the voice of a sailor, with a rope", ("rope",), (), ""),
        ("make it sound like a child", (), (), ""),
        ("mention the farmer's boots", ("farmer's", "boots"), (), ""),
        ("use the word “although”", ("although",), (), ""),
    ],
)
def test_parse_instruction_extracts_checkable_parts(text, content_words, excluded_words, final_mark):
    instruction = parse_instruction(text)
    assert (instruction.content_words, instruction.excluded_words) == (content_words, excluded_words)
    assert instruction.final_mark == final_mark


def list_literal_repairs(plan):
    return [candidate.text for candidate in build_literal_edits(plan, generate_word_edits(plan.source_text))]


@pytest.mark.parametrize("negation", ["not", "never", "hardly"])
def test_generate_word_edits_does_not_delete_negation(negation):
    edits = list(generate_word_edits(f"I was {negation} quite sure of the way"))
    assert f"I was {negation} sure of the way" in edits
    assert not {"I was quite sure of the way", "I was sure of the way"} & set(edits)


def test_generate_word_edits_keeps_articles_and_subjects():
    edits = list(generate_word_edits("She wipes a square inch daily with a cotton swab"))
    assert "She wipes a square inch daily with a swab" in edits
    assert all(edit.startswith("She ") and edit.split().count("a") == 2 for edit in edits)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ends in a cotton swab,", ["a cotton ", "a "]),
        ("I stand and watch the view.", ["the "]),
        ("Rain.", []),
    ],
)
def test_list_closing_modifiers_includes_determiner(text, expected):
    assert list_closing_modifiers(text) == expected


def test_build_literal_edits_substitutes_instructed_word_unless_excluded_word_remains(sonnet):
    def list_substitutions(instruction):
        plan = create_plan(sonnet, 2, instruction=instruction)
        edited_texts = generate_substitutions(plan.source_text, plan.instruction.phrases)
        return [candidate.text for candidate in build_literal_edits(plan, edited_texts)]

    substitutions = list_substitutions("mention deckchairs")
    assert "A man is stacking deckchairs in the park." in substitutions
    assert "A man is deckchairs benches in the park." not in substitutions
    assert list_substitutions("mention deckchairs, without a bench") == ["A man is stacking deckchairs in the park."]


def test_build_literal_edits_omits_line_with_missing_syllable(sonnet):
    plan = create_plan([*sonnet[:2], "Around the lampposts in a wobbly little park.", *sonnet[3:]], 2, mend=True)
    repairs = list_literal_repairs(plan)
    assert "Around the lampposts in a little park." in repairs
    assert "Around lampposts in a little park." not in repairs


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("A boy is stacking benches in the park.", {}, False),
        ("A boy is stacking benches in the park.", {"instruction": "make him younger"}, True),
        ("The man is stacking benches by the park.", {}, False),
        ("They pile the benches up around the park.", {}, True),
    ],
)
def test_differs_enough_rejects_trivial_rewording(sonnet, text, fields, expected):
    assert differs_enough(create_plan(sonnet, 2, **fields), text) == expected


def test_splits_source_word_detects_only_new_space(sonnet):
    plan = create_plan([*sonnet[:2], "A man walks into town and in to park.", *sonnet[3:]], 2)
    assert not splits_source_word(plan, "A boy walks into town and in to park.")
    plan = create_plan([*sonnet[:2], "A man has put the chairs away at dark.", *sonnet[3:]], 2)
    assert splits_source_word(plan, "A boy has put the chairs a way at dark.")


def test_describe_candidate_names_completion(sonnet):
    plan = create_plan([*sonnet[:2], "A man is stacking benches", *sonnet[3:]], 2, keep="A man is stacking benches")
    assert describe_candidate(plan, build_literal_candidate(plan, sonnet[2])).summary.startswith("Finishes your line")


def test_plan_edit_capitalizes_line_to_mend(sonnet):
    plan = create_plan([*sonnet[:2], "an old man is stacking the benches in the park.", *sonnet[3:]], 2)
    assert plan.source_text.startswith("An old man")


@pytest.mark.parametrize(
    "text", ["A man is stacking up the benches in the park.", "A man is slowly stacking benches in the park."]
)
def test_build_literal_edits_deletes_excess_words(sonnet, text):
    plan = create_plan([*sonnet[:2], text, *sonnet[3:]], 2, mend=True)
    assert sonnet[2] in list_literal_repairs(plan)


def test_build_literal_edits_allows_masculine_length_for_elidable_end_word():
    plan = create_plan(["Above my head the plastic bag of platinum", "", "By Thursday all my fingers will be numb"], 0)
    assert "Above my head the bag of platinum" in list_literal_repairs(plan)


@pytest.mark.parametrize(
    ("texts", "is_capitalized"),
    [
        (["We left.", "The rain came on.", "It fell.", "The dog ran out", "and barked,", ""], False),
        (["We left.", "The dog ran out", "And barked,", ""], True),
        (["The dog ran out", "and barked.", ""], True),
        (["the dog ran out.", "it barked.", ""], False),
        (["The dog ran out, and", "I ran too,", "and barked,", ""], False),
    ],
)
def test_is_capitalized_matches_case_of_comparable_lines(texts, is_capitalized):
    row = len(texts) - 1
    assert create_plan(texts, row).line_context.view.is_capitalized(row) == is_capitalized


@pytest.mark.parametrize(("next_text", "expected_mark"), [("and stops.", ","), ("The end.", ".")])
def test_has_consistent_ending_depends_on_case_of_next_line(next_text, expected_mark):
    plan = create_plan(["The dog ran out", "and barked,", "", next_text], 2)
    assert [mark for mark in ",." if has_consistent_ending(plan, f"it rained{mark}")] == [expected_mark]


@pytest.mark.parametrize(
    ("text", "fields", "expected_marks"),
    [
        ("A man is stacking benches in the park.", {}, SENTENCE_TERMINATORS),
        ("A man is stacking benches in the park,", {}, RUN_ON_MARKS),
        ("A man is stacking benches in the park,", {"instruction": "end the sentence here"}, ()),
        ("A man is stacking benches in the park,", {"instruction": "make it a question"}, ("?",)),
        ("", {"keep": "Who ... the park", "instruction": "make it a question"}, ("?",)),
        ("somebody is putting all the seats away for winter", {}, ()),
        ("", {}, ()),
    ],
)
def test_plan_edit_selects_final_marks(sonnet, text, fields, expected_marks):
    assert create_plan([*sonnet[:2], text, *sonnet[3:]], 2, **fields).spec.final_marks == expected_marks


def test_plan_edit_accepts_repair_only_for_irregular_line(sonnet):
    plan = create_plan([*sonnet[:2], "Men are stacking benches in the park.", *sonnet[3:]], 2, mend=True)
    assert plan.kind is EditKind.MEND
    with pytest.raises(BardError, match="nothing to mend"):
        create_plan(sonnet, 2, mend=True)


def test_build_literal_candidate_penalizes_repeated_kept_word(sonnet):
    plan = create_plan(sonnet, 2, replace_span=(2, 5))
    repeating, other = (build_literal_candidate(plan, sonnet[2].replace("man", word)) for word in ("park", "clerk"))
    assert repeating.parts["repetition"] < other.parts["repetition"] == 0
