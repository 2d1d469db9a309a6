import random
from dataclasses import replace

import pytest

from bard_desktop.generation.plan_layout import build_empty_plan_sections, build_plan_sections
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import ContinueRequest
from bard_desktop.generation.tasks.continuation import plan_lines
from bard_desktop.poem.forms import get_form, load_builtin_forms
from bard_desktop.poem.model import MAX_PLAN_ITEM_COUNT, Brief, Line, Poem
from bard_desktop.prompts import format_plan_notes
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer

PRONOUNCER = Pronouncer()
PLAN = ("the ferry leaves", "the walk", "turn: a question", "the gate")


def create_poem(row_pattern):
    """Return a poem with a written row for each "x" of `row_pattern`, and an empty row for each other character."""
    return Poem(lines=tuple(Line("a line" * (character == "x")) for character in row_pattern))


@pytest.mark.parametrize(
    ("form_name", "row_pattern", "expected_ranges"),
    [
        ("shakespearean", "", "1–4 5–8 9–12 13–14"),
        ("sestina", "", "1–6 7–12 13–18 19–24 25–30 31–39"),
        ("haiku", "", "1 2 3"),
        ("aa", "", "1 2"),
        ("quatrains", "x" * 13, "1–4 5–8 9–12 13–16"),
        ("couplets", "", "1–4 5–8 9–12"),
        ("free", "xxxxxx.", "1–4 5–8 9–12"),
        ("free", "xxxxxx..", "1–6 7–10 11–14"),
        ("free", "xx.xx.xx.xx", "1–2 3–4 5–6 7–12"),
    ],
)
def test_build_empty_plan_sections_returns_one_section_per_stanza(form_name, row_pattern, expected_ranges):
    sections = build_empty_plan_sections(create_poem(row_pattern), get_form(form_name))
    assert " ".join(section.label.split()[1] for section in sections) == expected_ranges


def test_build_plan_sections_covers_every_written_line_in_order():
    rng = random.Random(0)
    for form in load_builtin_forms():
        for item_count in range(1, MAX_PLAN_ITEM_COUNT + 1):
            poem = create_poem(rng.choices("xxxx.", k=rng.randrange(40)))
            sections = build_plan_sections(poem, form, ["item"] * item_count)
            indices = list(dict.fromkeys(index for section in sections for index in section.line_indices))
            assert len(sections) == item_count and indices == list(range(len(indices)))
            assert len(indices) == form.length if form.length else len(indices) >= len(poem.written_rows)


def test_format_context_matches_training_format(sonnet):
    poem = Poem(lines=tuple(map(Line, sonnet)), form="shakespearean", brief=Brief(plan=PLAN))
    view, notes = PoemView.from_poem(poem, 0, PRONOUNCER), format_plan_notes(PLAN, [0, 4, 8, 12], 14)
    rows = [view.format_line_prefix(index, True) + notes.get(index, "") + text for index, text in enumerate(sonnet)]
    assert view.format_context(0, 13, with_cues=True) + sonnet[13] == "\n".join(rows)
    assert view.format_context(0, 8, with_cues=True).endswith("\n\n(turn)\n(plan: turn: a question)\n")
    assert "(plan" not in view.format_context(0, 13, with_cues=False)
    assert view.format_context(6, 7, with_cues=True) == f"(plan: the walk)\n{sonnet[6]}\n"
    assert view.replace_texts({4: ""}).format_context(3, 5, True).endswith(f"{sonnet[3]}\n(plan: the walk)\n")


def test_plan_lines_allocates_one_stanza_per_item_in_open_form():
    poem = Poem(form="quatrains")
    for plan, expected_count in ((PLAN, 16), (PLAN[:2], 12), (("",) * 4, 12)):
        _, indices = plan_lines(ContinueRequest(replace(poem, brief=Brief(plan=plan))), PRONOUNCER)
        assert len(indices) == expected_count


@pytest.mark.parametrize("line_count", [3, 4, 5])
def test_plan_lines_allocates_full_stanza_after_stanza_break(sonnet, line_count):
    poem = Poem(lines=tuple(map(Line, [*sonnet[:line_count], "", ""])), form="blank-verse")
    _, indices = plan_lines(ContinueRequest(poem, line_count + 1, "stanza"), PRONOUNCER)
    assert indices == list(range(line_count, line_count + 4))
