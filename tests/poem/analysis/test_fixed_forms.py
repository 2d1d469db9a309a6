import pytest

from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.forms import get_form
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer

PRONOUNCER = Pronouncer()
PENTAMETER_LINE, TETRAMETER_LINE = "And then at last we turned and saw the {}.", "And then at last we saw the {}."
TRIMETER_LINE = "And then we saw the {}."
SESTINA_WORDS = ["stove", "bench", "milk", "lamp", "fox", "globe"]
SESTINA = " ".join(SESTINA_WORDS[int(digit) - 1] for digit in "123456615243364125532614451362246531246")
HAIKU = ["Rain on the tin roof", "my father counts the buckets", "and loses his place"]


def make_rows(end_words, *templates):
    templates = templates or [PENTAMETER_LINE]
    return [templates[index % len(templates)].format(word) for index, word in enumerate(end_words.split())]


def make_rondeau():
    rows = make_rows("day grey night light bay clay hay kite day spray tray height white play day", TETRAMETER_LINE)
    rows[8] = rows[14] = "And then at last."
    return rows


POEMS = [
    ("haiku", HAIKU),
    ("tanka", [*HAIKU, "the dog has found a dry spot", "and will not be moved tonight"]),
    (
        "cinquain",
        ["At dusk", "the last bus leaves", "with no one in its seats", "and all its windows full of gold", "for now"],
    ),
    ("sestina", make_rows(SESTINA)),
    ("sestina", make_rows(SESTINA.replace("lamp", "lamps", 1))[:36]),
    ("ghazal", make_rows("rain rain bench rain milk rain fox rain")),
    ("pantoum", make_rows("day night grey light night rock light clock rock hand clock sand")),
    ("pantoum", make_rows("stove bench milk lamp bench fox lamp globe fox milk globe stove")),
    ("triolet", make_rows("day night grey day bay light day night", TETRAMETER_LINE)),
    ("rondeau", make_rondeau()),
    ("common-measure", make_rows("day night grey light rock hand clock sand", TETRAMETER_LINE, TRIMETER_LINE)),
    ("ballad", make_rows("day night grey light rock hand milk sand", TETRAMETER_LINE, TRIMETER_LINE)),
    ("irregular-sonnet", make_rows("day night grey light bay rock hand clock sheep sand heap wing deep spring")),
    (
        "accentual",
        [
            "The wind came up from the edge of the marsh",
            "And shook the reeds, and the boats at rest,",
            "And over the wall where the nets were spread",
            "It flung a handful of salt and sand.",
            "The men came down with a lamp and a rope",
            "And hauled the hulls to the top of the beach,",
            "Then stood in a row at the door of the inn",
            "And watched the tide as it took the pier.",
        ],
    ),
    (
        "lear-limerick",
        [
            "There was an old man with a spoon,",
            "Who attempted to bail out the moon;",
            "When they said, it is dry, he replied with a sigh,",
            "That it ought to be raining by noon.",
        ],
    ),
]


@pytest.mark.parametrize(("kind", "rows"), POEMS)
def test_analyze_poem_detects_form_and_reports_no_errors(kind, rows):
    detected = analyze_poem(rows, None, PRONOUNCER)
    assert detected.form.kind == kind
    assert (detected.meter is None) == (kind in ("haiku", "tanka", "cinquain"))
    for analysis in (detected, analyze_poem(rows, get_form(detected.form.name), PRONOUNCER)):
        for row in analysis.rows:
            assert not (row.missed_rhyme or row.missed_refrain), row.scansion.text
            assert row.scansion.verdict not in ("off", "unfinished"), row.scansion.text


@pytest.mark.parametrize(("kind", "line_index"), [("sestina", 20), ("ghazal", 5), ("pantoum", 6), ("rondeau", 8)])
def test_analyze_poem_marks_missed_repetition(kind, line_index):
    rows = list(next(rows for name, rows in POEMS if name == kind))
    rows[line_index] = PENTAMETER_LINE.format("wolf")
    analysis = analyze_poem(rows, get_form(kind), PRONOUNCER)
    assert [index for index, row in enumerate(analysis.rows) if row.missed_refrain] == [line_index]


def test_analyze_poem_classifies_syllable_counts_of_selected_form():
    rows = ["Rain on the old tin roof", "my father counts", "the fire dies down"]
    scansions = [row.scansion for row in analyze_poem(rows, get_form("haiku"), PRONOUNCER).rows]
    assert [scansion.verdict for scansion in scansions] == ["off", "unfinished", "free"]
    assert scansions[0].suggested_fix == "Cut 1 syllable."


def test_analyze_poem_counts_only_beats_in_accentual_verse():
    rows = ["Cold was the crossing, and cruel the wind", "Stone, salt water, and a sky like slate"]
    assert all(row.scansion.verdict.is_metrical for row in analyze_poem(rows, get_form("accentual"), PRONOUNCER).rows)
