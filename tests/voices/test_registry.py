import json

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.generation.scoring.ngram_filter import NgramFilter
from bard_desktop.generation.scoring.theme import find_excerpts
from bard_desktop.voices.registry import find_voice
from bard_desktop.voices.store import get_user_voices_directory, load_user_voices

VALID_VOICE = {"format": 1, "name": "Mine", "about": "", "archaic": False}
MALFORMED_VOICES = [
    *(json.dumps(VALID_VOICE | {key: value}) for key in VALID_VOICE for value in (None, 5, ["a"])),
    "",
    "[]",
    "[" * 1_000_000,
]


def write_voice(directory_name, text):
    directory = get_user_voices_directory() / directory_name
    directory.mkdir(parents=True)
    (directory / "voice.json").write_text(text)


def test_find_voice_ignores_malformed_voice_files():
    write_voice("valid", json.dumps(VALID_VOICE))
    for index, text in enumerate(MALFORMED_VOICES):
        write_voice(f"malformed-{index}", text)
    assert find_voice("Whitman").name == "Walt Whitman"
    assert list(load_user_voices().values()) == [find_voice("mine")]


@pytest.mark.parametrize("content", [None, "[]", '{"text": 5}', "{"])
@pytest.mark.parametrize("read_poems", [lambda path: NgramFilter([path]), lambda path: find_excerpts("sea", path, 1)])
def test_poems_file_readers_raise_bard_error_if_unreadable(tmp_path, read_poems, content):
    path = tmp_path / "poems.jsonl"
    if content:
        path.write_text(content)
    with pytest.raises(BardError, match=r"poems\.jsonl cannot be read .*make the voice again"):
        read_poems(path)
