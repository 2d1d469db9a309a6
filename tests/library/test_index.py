import os
import random

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.library import files
from bard_desktop.library.index import scan_directory
from bard_desktop.library.search import Query
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Line, Poem, RowKind

POEMS = {
    "ferry": Poem("The Ferry", lines=(Line("The café don’t open till the rain"), Line("has washed—the slip."))),
    "train": Poem("Night Train", lines=(Line("till dawn the train", note="ask Oona"), Line("春の雨が降る"))),
    "rain": Poem("Rain", lines=(Line("for M.", kind=RowKind.DEDICATION), Line(), Line("the open rain")), status="done"),
}


@pytest.fixture
def entries(tmp_path):
    for stem, poem in POEMS.items():
        save_poem(poem, tmp_path / f"{stem}.bard")
    return scan_directory(tmp_path, {})[0]


@pytest.mark.parametrize(
    ("text", "expected_stems"),
    [
        ("rain", ["rain", "ferry"]),
        ("CAFE don't", ["ferry"]),
        ("cafe\u0301", ["ferry"]),
        ('"rain has washed the"', ["ferry"]),
        ("“open rain”", ["rain"]),
        ("till the", ["ferry", "train"]),
        ("oona", ["train"]),
        ("雨", ["train"]),
        ("done", ["rain"]),
        ("rain zebra", []),
        ('.* ( \\ "', ["ferry", "rain", "train"]),
    ],
)
def test_query_matches_and_ranks_entries(entries, text, expected_stems):
    matches = Query(text).filter_entries(entries[key] for key in sorted(entries))
    assert [entry.key.removesuffix(".bard") for entry in matches] == expected_stems


def test_query_excerpt_is_matching_row_or_first_verse_line(entries):
    assert Query("slip").get_excerpt(entries["ferry.bard"]) == "has washed—the slip."
    assert Query("oona").get_excerpt(entries["train.bard"]) == "ask Oona"
    assert Query("").get_excerpt(entries["rain.bard"]) == "the open rain"


def test_scan_directory_detects_changes_and_reports_unreadable_files(tmp_path, entries):
    (tmp_path / "ferry.bard").unlink()
    save_poem(Poem("Revised"), tmp_path / "rain.bard", overwrite=True)
    files.add_poem(Poem(), tmp_path / "2019", "nested")
    (tmp_path / "broken.bard").write_text('{"bard": 2, "lin')
    (tmp_path / "future.bard").write_text('{"bard": 99, "lines": []}')
    (tmp_path / "._rain.bard").write_bytes(b"\0")
    rescanned, error_messages = scan_directory(tmp_path, entries)
    assert {key: entry.title for key, entry in rescanned.items() if not entry.error} == {
        "rain.bard": "Revised",
        "train.bard": "Night Train",
        "2019/nested.bard": "nested",
    }
    assert rescanned["train.bard"] is entries["train.bard"]
    assert ("damaged" in rescanned["broken.bard"].error, "newer" in rescanned["future.bard"].error) == (True, True)
    assert (len(rescanned), error_messages) == (5, [])


def test_scan_directory_rejects_file_count_over_limit(tmp_path, entries, monkeypatch):
    monkeypatch.setattr(files, "MAX_DIRECTORY_ENTRY_COUNT", 2)
    with pytest.raises(BardError, match="over 2 files"):
        scan_directory(tmp_path, {})


def test_add_poem_creates_unique_indexed_file_for_any_title(tmp_path):
    rng = random.Random(0)
    parts = ["..", "/", "\\", "CON", ".", "~$", "__MACOSX", " ", "\n", "\0", "é", "😀" * 70, "a", "A", ".bard", ":"]
    poems = [Poem("".join(rng.choices(parts, k=rng.randint(0, 3))), note=str(index)) for index in range(60)]
    paths = [files.add_poem(poem, tmp_path, files.derive_file_stem(poem)) for poem in poems]
    assert [read_poem(path) for path in paths] == poems
    assert sorted(scan_directory(tmp_path, {})[0]) == sorted(os.path.relpath(path, tmp_path) for path in paths)
