import json
import random
from dataclasses import replace

import pytest

from bard_desktop.cli import main
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.io.bard_format import encode_poem
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.poem.stanzas import split_stanzas
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer

SONNET = Poem(lines=read_poem(RESOURCES_DIRECTORY / "sample.txt").verse)
NON_VERSE_KINDS = [kind for kind in RowKind if kind != RowKind.VERSE]


def insert_non_verse_rows(poem, seed):
    rng, lines = random.Random(seed), list(poem.lines)
    for kind in NON_VERSE_KINDS:
        lines.insert(rng.randint(0, len(lines)), Line(rng.choice(["for the night shift", ""]), kind=kind))
    return replace(poem, lines=tuple(lines))


@pytest.mark.parametrize("form_name", [None, "shakespearean", "couplets"])
def test_analysis_and_poem_view_ignore_non_verse_rows(form_name):
    pronouncer, form, plain = Pronouncer(), form_name and get_form(form_name), replace(SONNET, form=form_name)
    expected, expected_view = analyze_poem(plain.texts, form, pronouncer), PoemView.from_poem(plain, 0, pronouncer)
    for seed in range(5):
        poem = insert_non_verse_rows(plain, seed)
        analysis = analyze_poem(poem.verse_texts, form, pronouncer)
        assert (analysis.form, analysis.verse_rows) == (expected.form, poem.written_rows)
        assert tuple(filter(None, analysis.rows)) == expected.rows
        for row in range(len(poem.lines)):
            view = PoemView.from_poem(poem, row, pronouncer)
            assert (view.lines, tuple(view.rows)) == (plain.lines, poem.written_rows)
        assert view.format_context(0, 13, True) == expected_view.format_context(0, 13, True)


def test_scan_and_line_commands_ignore_non_verse_rows(tmp_path, capsys):
    path, outputs = tmp_path / "poem.bard", []
    for poem in (SONNET, insert_non_verse_rows(SONNET, 0)):
        path.write_bytes(encode_poem(poem))
        assert main(["scan", str(path), "--echoes", "--json"]) == main(["scan", str(path)]) == 0
        assert main(["line", str(path), "15"]) == 1
        outputs.append(capsys.readouterr())
    assert len(json.loads(outputs[1].out.splitlines()[0])["lines"]) == 14
    assert "from 1 to 14" in outputs[1].err
    assert outputs[0] == outputs[1]


def test_continue_command_writes_between_dedication_and_date(tmp_path, capsys, small_model):
    first_line = SONNET.lines[0]
    lines = (
        Line("for my father", kind=RowKind.DEDICATION, italic_spans=((0, 13),)),
        replace(first_line, note="SECRET"),
        Line("May 2026", kind=RowKind.DATE),
    )
    path = tmp_path / "poem.bard"
    path.write_bytes(encode_poem(Poem(lines=lines, form="aa")))
    assert main(["continue", str(path), "--quick", "--seed", "1", "--model", small_model.name]) == 0
    dedication, verse, date = capsys.readouterr().out.strip().split("\n\n")
    assert (dedication, verse.splitlines()[0], date) == ("_for my father_", first_line.text, "May 2026")
    assert len(verse.splitlines()) == 2 and "SECRET" not in verse


@pytest.mark.parametrize(
    ("form", "line_count", "expected_lengths"),
    [("quatrains", 8, [4, 4]), ("shakespearean", 14, [4, 4, 4, 2]), ("shakespearean", 8, [3, 4, 1])],
)
def test_split_stanzas_counts_blank_row_below_epigraph_only_as_unwritten_line(form, line_count, expected_lengths):
    lines = (Line("for the rain", kind=RowKind.EPIGRAPH), Line(), *[Line("the rain")] * line_count)
    assert list(map(len, split_stanzas(Poem(lines=lines, form=form)))) == expected_lengths
