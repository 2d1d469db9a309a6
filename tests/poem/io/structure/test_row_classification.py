import random

import pytest

from bard_desktop.poem.io.loader import parse_poem_text
from bard_desktop.poem.model import STEP_SEPARATOR


def get_non_verse_rows(poem):
    return [(line.kind, line.text.strip()) for line in poem.lines if not line.is_verse]


def get_verse_texts(poem):
    return [line.text.strip() for line in poem.verse]


@pytest.mark.parametrize("suffix", [".txt", ".md"])
@pytest.mark.parametrize("layout", ["Orchard\n\n{rows}\n\n{{v}}", "Orchard\n{rows}\n\n{{v}}"])
@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ("for my brother", "dedication"),
        ("For Tom", "dedication"),
        ("For My Father", "dedication"),
        ("(for J. K.)", "dedication"),
        ("after Thomas Hardy", "dedication"),
        ("i.m. Joan Sample, 1931–2019", "dedication"),
        ("In memory of my father, who would never throw a thing away", "dedication"),
        ("to the pickers", "dedication"),
        ("“What is a ladder but a tree that is tame?”\n— Old Proverb", "epigraph"),
        ("Whoever climbs must leave the ground,\nand leave it gladly.\n    —A. N. Other, Sayings", "epigraph"),
        ("“Come down, come down.” — Ann Other", "epigraph"),
        ("And he dreamed of a ladder\nGenesis 28:12", "epigraph"),
        ("Kent, October 2019", "date"),
        ("12 March 2021", "date"),
        ("(a sonnet)", "other"),
    ],
)
def test_import_classifies_rows_above_verse(import_poem, verse, layout, rows, kind, suffix):
    poem = import_poem(layout.format(rows=rows), suffix)
    assert (poem.title, poem.byline, get_verse_texts(poem)) == ("Orchard", "", verse)
    assert get_non_verse_rows(poem) == [(kind, row.strip()) for row in rows.split("\n")]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ("March 2024", "date"),
        ("(1998)", "date"),
        ("Written at Sample Farm, 3 May 1999", "date"),
        ("2024-03-01", "date"),
        ("— Whitstable, June 2020", "date"),
        ("© 2026 Sample Poet", "other"),
        ("First published in The Sample Review, spring issue.", "other"),
        ("THE END", "other"),
        ("poet@example.org", "other"),
    ],
)
def test_import_classifies_rows_below_verse(import_poem, verse, row, kind):
    poem = import_poem(f"Orchard\n\n{{q1}}\n\n{{q2}}\n\n{row}")
    assert (get_verse_texts(poem), get_non_verse_rows(poem)) == (verse[:8], [(kind, row)])


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("title", ["", "Orchard\n\n"])
@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (("[Verse 1]", "[Chorus]", "[Verse 2: Tom]"), "heading"),
        (("Verse 1:", "Chorus:", "Bridge:"), "heading"),
        (("VERSE ONE", "CHORUS (x2)", "OUTRO"), "heading"),
        (("(Verse)", "(Refrain)", "(Repeat chorus)"), "heading"),
        (("I", "II", "III"), "heading"),
        (("i.", "ii.", "iii."), "heading"),
        (("1.", "2.", "3."), "heading"),
        (("Part One", "Part Two", "Part Three"), "heading"),
        (("I. Autumn", "II. Winter", "III. Thaw"), "heading"),
        (("SON", "OLD MAN", "SON"), "speaker"),
        (("Son:", "Mother:", "Neighbour:"), "speaker"),
        (("SON.", "MOTHER (aside).", "SON."), "speaker"),
    ],
)
def test_import_classifies_labels(import_poem, verse, title, labels, kind, gap):
    poem = import_poem(title + "\n\n".join(f"{label}{gap}{{q{number}}}" for number, label in enumerate(labels, 1)))
    assert (poem.title, get_verse_texts(poem)) == (title.strip(), verse[:12])
    assert get_non_verse_rows(poem) == [(kind, label) for label in labels]


@pytest.mark.parametrize("labels", [("SON:", "OLD MAN:"), ("Son:", "Mother:"), ("SON.", "MOTHER."), ("A:", "B:")])
def test_import_moves_inline_speaker_to_its_own_row(import_poem, verse, labels):
    poem = import_poem(f"{labels[0]} {{q1}}\n{labels[1]} {{q2}}")
    assert (get_verse_texts(poem), get_non_verse_rows(poem)) == (verse[:8], [("speaker", label) for label in labels])


@pytest.mark.parametrize(
    "row", ["* * *", "~", "⁂", "[He climbs.]", "Enter MOTHER", "G   D   Em   C", "x / x / x / x /"]
)
def test_import_preserves_dividers_and_directions(import_poem, verse, row):
    poem = import_poem(f"{{q1}}\n\n{row}\n\n{{q2}}")
    assert (get_verse_texts(poem), get_non_verse_rows(poem)) == (verse[:8], [("other", row)])


@pytest.mark.parametrize(
    "text",
    [
        "for a long time\n\nnothing moved in the field\nand then the hare did,\nonce",
        "after the rain\n\nthe snails come out\nand write on the step\nin silver",
        "For I have seen the orchard in the snow,\n\nAnd would not trade it for the month of May;\nNor let it go.",
        "He said: the tide is out.\nShe said: then we can walk.\nNOTICE the gulls, the mud,\nthe way they talk.",
        "the bus is late\nthe rain is not\nI\nam somewhere\nin between",
        "we were married\nin the flood year,\nin 1953",
        "one // two\nthree // four\nfive // six",
        "— Who is it?\n— Only me.\n— Come in.\n\nShe took the chain off\nand stood back.",
        "I gave it 100% and\nyou gave 5% back,\nsnake_case_name, f*ck, sh*t\nand Mr. B____ too",
        "We pulled the boat up, and we let it lie\n    where it was dry,\nAnd then we turned for home and sky\n"
        "    to the gulls.\nand that was that.",
    ],
)
def test_import_preserves_verse_that_resembles_non_verse_rows(text):
    poem = parse_poem_text(f"Orchard\nby Sample Poet\n\n{text}")
    assert (poem.texts, get_non_verse_rows(poem), poem.note) == (tuple(text.split("\n")), [], "")


@pytest.mark.parametrize("pattern", ["{}\t{}", "{} ({})", "{}    [{}]", "{} {}", "{} - {}", "{1}  {0}", "({1}) {0}"])
@pytest.mark.parametrize("labels", ["ABABCDCDEFEFGG", "ababcdcdefefgg"])
def test_import_moves_rhyme_letters_to_notes(import_poem, verse, pattern, labels):
    poem = import_poem("Orchard\n\n" + "\n".join(map(pattern.format, verse, labels, strict=True)))
    assert get_verse_texts(poem) == verse
    assert all(label in line.note for label, line in zip(labels, poem.lines, strict=True))


@pytest.mark.parametrize("pattern", ["{} (10)", "{}\t10", "{}  [10 syllables]", "{} (a, 10)", "{}\t10\ta", "- {}"])
def test_import_removes_syllable_counts_and_bullets(import_poem, verse, pattern):
    assert get_verse_texts(import_poem("Orchard\n\n" + "\n".join(map(pattern.format, verse)))) == verse


@pytest.mark.parametrize("pattern", ["{}        10", "10  {}", "10 {}", "10{}", "{} (10)"])
def test_import_removes_isolated_line_number(import_poem, verse, pattern):
    rows = [*verse[:9], pattern.format(verse[9]), *verse[10:]]
    assert get_verse_texts(import_poem("Orchard\n\nfor my brother\n\n" + "\n".join(rows))) == verse


@pytest.mark.parametrize("suffix", [".txt", ".md"])
@pytest.mark.parametrize(
    ("mark", "label", "expected_mark"),
    [
        ("[1]", "[1]", "¹"),
        (" [1]", "1.", "¹"),
        ("[^1]", "[^1]:", "¹"),
        ("[^knees]", "[^knees]:", "¹"),
        ("(1)", "(1)", "¹"),
        ("1", "1", "¹"),
        ("¹", "¹", "¹"),
        ("*", "*", "*"),
        ("†", "†", "†"),
    ],
)
def test_import_excludes_footnotes_from_verse(import_poem, verse, mark, label, expected_mark, suffix):
    poem = import_poem(f"{{0}}\n{{1}}{mark}\n{{2}}\n{{3}}\n\n{label} Arthritis.", suffix)
    assert get_verse_texts(poem) == [verse[0], verse[1] + expected_mark, *verse[2:4]]
    assert get_non_verse_rows(poem) == [("other", f"{expected_mark} Arthritis.")]


@pytest.mark.parametrize("suffix", [".txt", ".md"])
@pytest.mark.parametrize(
    "comment",
    ["%%weak%%", "<!-- weak -->", "/* weak */", "{{>>weak<<}}", "[TODO: weak]", "// weak", "[weak rhyme]", "^[weak]"],
)
def test_import_moves_comment_to_line_note(import_poem, verse, comment, suffix):
    poem = import_poem(f"{{0}}\n{{1}} {comment}\n{{2}}\n{{3}}", suffix)
    assert poem.texts == tuple(verse[:4])
    assert ["weak" in line.note for line in poem.lines] == [False, True, False, False]


@pytest.mark.parametrize("suffix", [".txt", ".md"])
@pytest.mark.parametrize(
    "template",
    [
        "Orchard\n\n{q1}\n%% secret %%\n\n{q2}",
        "Orchard\n\n{q1}\n\n<!--\nfirst\n\nsecret\n-->\n\n{q2}",
        "// secret\nOrchard\n\n{q1}\n\n{q2}",
        "%%~name: secret\n### Orchard\n@pov: Tom\n% Synopsis: none\n\n{q1}\n\n{q2}",
        "Orchard\n\n{q1}\nTODO: secret\n\n{q2}",
        "Orchard\nStatus: secret\nMood: low\n\n{q1}\n\n{q2}",
        "# Orchard\n\nCreated: secret\nTags: poem\n\n{q1}\n\n{q2}",
        "# Orchard\nmood:: secret\n{q1}\n\n{q2}",
        "Orchard\n\n{q1}\n\n{q2}\n\n#poem #secret",
        "# Orchard\n\n{q1}\n\n{q2}\n\n---\n\n## Notes\n\n### One\nsecret\n\n### Two\nmore",
        "Orchard\n\n{q1}\n\n{q2}\n\nNotes:\n- secret\n- more",
        "# Orchard\n\n> [!note] Reminder\n> secret\n\n{q1}\n\n{q2}",
        "---\ntitle: Orchard\ntags:\n  - secret\n---\n{q1}\n\n{q2}",
    ],
)
def test_import_moves_private_rows_to_poem_note(import_poem, verse, template, suffix):
    poem = import_poem(template, suffix)
    assert (poem.title, poem.texts) == ("Orchard", (*verse[:4], "", *verse[4:8]))
    assert "secret" in poem.note


@pytest.mark.parametrize("indent", [" " * 20, "\t\t\t", "\n" + " " * 20])
def test_import_joins_stepped_line(import_poem, verse, indent):
    poem = import_poem(f"{{0}}\n{{1}}\n{{2}}\nAnd then it rained,\n{indent}and after that came snow.\n{{q2}}")
    assert [" ".join(text.split()) for text in get_verse_texts(poem)] == verse[:8]
    assert poem.verse[3].text.replace(STEP_SEPARATOR, "\n") == f"And then it rained,\n{indent}and after that came snow."


@pytest.mark.parametrize("indent", ["", "  ", "\t", "      ["])
def test_import_joins_wrapped_line(import_poem, verse, indent):
    poem = import_poem(f"{{0}}\n{{1}}\n{{2}}\nAnd then it rained, and after that\n{indent}came snow.\n{{q2}}")
    assert poem.texts == tuple(verse[:8])


def test_import_does_not_join_indented_free_verse():
    text = "so little\n          is left\n                  of pears\nthat the wasps give up on\n          too"
    assert parse_poem_text(text).texts == tuple(text.split("\n"))


@pytest.mark.parametrize(
    ("template", "title", "byline"),
    [
        ("IV\n\nPEAR TREE\n\n{v}", "IV. PEAR TREE", ""),
        ("Sonnet 4\nThe Ladder\n\n{v}", "Sonnet 4. The Ladder", ""),
        ("Sonnet 4\nAnn Quill\n\n{v}", "Sonnet 4", "Ann Quill"),
        ("# Pear Tree\n\nPear Tree\n\n{v}\n\n- Ann Quill", "Pear Tree", "Ann Quill"),
        ("Orchard\nPear Tree\n\n{v}\n\n— Ann Quill", "Orchard", "Ann Quill"),
        ("---\nauthor: Ann Quill\n---\nOrchard\n\nPear Tree\n\n{v}", "Orchard", "Ann Quill"),
        ("Orchard\nSecond Draft\n\n{v}", "Orchard", ""),
        ("Pear Tree – by Ann Quill\n\n{v}", "Pear Tree", "Ann Quill"),
        ("Pear Tree\nfor Tom\nby Ann Quill\n\n{v}", "Pear Tree", "Ann Quill"),
    ],
)
def test_import_distinguishes_titles_from_bylines(import_poem, verse, template, title, byline):
    poem = import_poem(template)
    assert (poem.title, poem.byline, get_verse_texts(poem)) == (title, byline, verse)


@pytest.mark.parametrize("suffix", [".txt", ".md"])
def test_import_preserves_every_word_of_random_rows(import_poems, verse, suffix):
    templates = [
        "W",
        "for W",
        "— W W",
        "W:",
        "[W]",
        "## W",
        "> w",
        "*w w*",
        "%% w %%",
        "{0} %%w%%",
        "{1} // w",
        "Tags: w",
    ]
    templates += [
        "Notes",
        "---",
        "",
        "",
        "",
        "{2}",
        "{3}",
        "        w w",
        "| w",
        "**W**",
        "W W",
        "[^1]: w",
        "w[^1]",
        "II",
    ]
    rng = random.Random(3)
    for _ in range(300):
        words, rows = [], ["{4}"]
        for template in rng.choices(templates, k=rng.randint(1, 14)):
            row = ""
            for character in template:
                if character in "Ww":
                    words.append("zz" + "".join(rng.choices("aeioubdk", k=4)))
                row += {"W": words and words[-1].title(), "w": words and words[-1]}.get(character, character)
            rows.append(row)
        poems = import_poems("\n".join(rows), suffix)
        assert [word for word in words if word not in repr(poems).lower()] == [], rows


@pytest.mark.parametrize(
    "template",
    [
        "Orchard\n\nThe best ladder is the one you left behind.\n\n{v}",
        "Orchard\n\nNothing falls up.\n\n- Ann Other\n\n{v}",
        "Orchard\n\n{v}\nAnn Quill",
        "Orchard\n\n{v}\n\nThanks for reading!\nMore next week",
        "Orchard\n\n{q1}\n(he pauses)\n{q2}\n{q3}\n{12}\n{13}",
        "Orchard\n\n{q1} (check the meter)\n{q2}    thaw: a melting\n{q3}\n{12}\n{13}",
        "Ann Quill\n1 Example Road\nann@example.org\n\nOrchard\n\n{v}",
        "# Orchard\n\n{v}\n\n## About this poem\nIt was written on a farm in Kent.",
        "# Orchard\n\n{v}\n\n## Ideas\n- more finches\n- less rain",
        "# Orchard\n\n!!! note\n    fix the end\n\n{v}\n\n[[Poems]]\n[[Family]]",
    ],
)
def test_import_separates_sonnet_from_surrounding_text(import_poem, verse, template):
    poem = import_poem(template)
    assert (poem.title, get_verse_texts(poem)) == ("Orchard", verse)
