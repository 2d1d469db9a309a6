import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io import bard_format
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Brief, Line, LineVersion, Person, Poem, RowKind, Snapshot
from bard_desktop.prosody.scansion.scanner import Correction

SAMPLES = Path(__file__).parents[1] / "samples"
FORMAT_1 = Poem(
    "Tide <b>Table</b> & Clock",
    "Sample Poet",
    (
        Line("The harbour keeps a record of the moon", ((12, 26),), (Correction("record", 0, "10"),), locked=True),
        Line(""),
        Line(
            "\t🌊 and the blessèd boats come in",
            ((21, 32),),
            versions=(LineVersion("and then the boats come in", ((13, 26),)),),
            starred=(LineVersion("and one by one the boats", ((4, 14),)),),
        ),
    ),
    "free",
    Brief("the sea", "A model-written sample of every field.", "contemporary"),
    british=True,
    snapshots=(Snapshot("First try", "2027-01-02T09:30:00+00:00", "Tide", (Line("The harbour and the moon"),)),),
)
FORMAT_2 = replace(
    FORMAT_1,
    lines=(
        Line("for the pilots", kind=RowKind.DEDICATION, italic_spans=((8, 14),)),
        *FORMAT_1.lines,
        Line("and out", note="Slower?", unlinked=True, versions=(LineVersion("and in", italic_spans=((4, 6),)),)),
    ),
    note="Check the tide table.\nSend in May.",
    status="draft",
    brief=replace(
        FORMAT_1.brief,
        person=Person.FIRST_PLURAL,
        tone="wry",
        plan=("the harbour: moon, ledger", "", "turn: the boats"),
    ),
)


def test_read_poem_loads_all_format_2_fields():
    assert read_poem(SAMPLES / "format-2.bard") == FORMAT_2


def test_decode_poem_replaces_lone_surrogate_and_preserves_spans():
    data = b'{"bard": 1, "title": "\\udc00", "lines": [{"text": "a \\ud83d b \\ud83c\\udf0a", "model": [[4, 5]]}]}'
    assert bard_format.decode_poem(data, "poem") == Poem("\ufffd", lines=(Line("a \ufffd b 🌊", ((4, 5),)),))


def test_read_poem_loads_all_format_1_fields():
    assert read_poem(SAMPLES / "format-1.bard") == FORMAT_1


def test_encode_poem_matches_sample_file():
    assert bard_format.encode_poem(FORMAT_2).decode() == (
        SAMPLES / f"format-{bard_format.FORMAT_VERSION}.bard"
    ).read_text("utf-8")


def test_encode_poem_round_trips_special_characters():
    characters = [*" \t\xa0\u2028\u200b\ufeff\x00\n\r\"\\<&'aé", "e\u0301", "👩‍🎨"]
    rng = random.Random(1)

    def generate_text():
        return "".join(rng.choices(characters, k=rng.randrange(12)))

    for _ in range(200):
        poem = Poem(
            generate_text(),
            generate_text(),
            tuple(Line(generate_text(), versions=(LineVersion(generate_text()),)) for _ in range(3)),
        )
        assert bard_format.decode_poem(bard_format.encode_poem(poem), "poem") == poem


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_decode_poem_accepts_bom_utf16_and_crlf(encoding):
    data = bard_format.encode_poem(FORMAT_1).decode().replace("\n", "\r\n").encode(encoding)
    assert bard_format.decode_poem(data, "poem") == FORMAT_1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "truncated"),
        (bard_format.encode_poem(FORMAT_1)[:300], "line 10"),
        (b"\xff\xd8\xff\xe0", "not valid UTF-8"),
        (b"[" * 1_000_000, "nested too deeply"),
        (b"[]", "version"),
        (b'{"bard": 1}', "missing required field `lines`"),
        (b'{"bard": 1, "lines": [{"text": 3}]}', r"expected `str`, got `int`.*lines\[0\]\.text"),
        (b'{"bard": 1, "lines": [{"text": "a", "model": [[1]]}]}', "length 2.*model"),
        (b'{"bard": 1, "lines": [], "titel": "x"}', "unknown field `titel`"),
        (b'{"bard": 2, "lines": [{"text": "a", "kind": "prose"}]}', "invalid enum value 'prose'"),
        (b'{"bard": 2, "lines": [], "brief": {"person": "fourth"}}', "invalid enum value 'fourth'"),
        (b'{"bard": 2, "lines": [], "brief": {"plan": ["", "", "", "", "", "", ""]}}', "length <= 6.*plan"),
        (b'{"bard": 3, "verses": []}', "newer Bard"),
    ],
    ids=range(13),
)
def test_read_poem_reports_invalid_file_without_modifying_it(tmp_path, data, cause):
    path = tmp_path / "ode.bard"
    path.write_bytes(data)
    with pytest.raises(BardError, match=rf"ode\.bard.*{cause}"):
        read_poem(path)
    assert path.read_bytes() == data


def test_deserialize_poem_rejects_wrong_type_in_every_field():
    record = json.loads(bard_format.encode_poem(FORMAT_2))

    def iterate_entries(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from iterate_entries(value[key])

    for container, key in list(iterate_entries(record)):
        original_value, container[key] = container[key], 1.5
        with pytest.raises(BardError):
            bard_format.deserialize_poem(record, "poem")
        container[key] = original_value
