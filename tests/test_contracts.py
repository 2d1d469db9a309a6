"""Compatibility tests for CLI options, JSON keys, prompt text, settings keys and file formats.

Bard 0.3.0 wrote every file in contracts/. Never regenerate one to make a test pass: a failure means a broken format.
"""

import contextlib
import io
import json
import random
import re
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings

from bard_desktop.cli import main
from bard_desktop.evaluation.metrics import AccuracyResult
from bard_desktop.evaluation.sample_cache import GeneratorId, SampleCache
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.generation.template_store import load_user_templates, save_user_template
from bard_desktop.inference.catalog import ModelSpec, find_model
from bard_desktop.poem.export.options import ExportOptions, PaperSize, load_export_options, save_export_options
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.io import bard_format
from bard_desktop.poem.io.autosave import recover_documents
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.prompts import (
    PromptHeader,
    format_end_word_hint,
    format_form_name,
    format_note,
    iterate_prompt_lines,
)
from bard_desktop.prosody.pronunciation.user_dictionary import load_user_dictionary, save_user_dictionary
from bard_desktop.training.examples import build_example, sample_header
from bard_desktop.training.progress import Progress
from bard_desktop.ui.main_window import MainWindow
from bard_desktop.ui.panels import create_panel_context
from bard_desktop.ui.panels.options import OptionsPanel
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.registry import find_voice
from bard_desktop.voices.store import UserVoice
from bard_desktop.voices.training_state import TrainingResult
from bard_desktop.voices.voice import load_bundled_voices

FIXTURES = Path(__file__).parent / "contracts"
HOME = FIXTURES / "home"
POEM_FILE = Path(__file__).parent / "poem" / "samples" / "format-1.bard"
COUPLET = "The silver sea was singing to the sand,\nAnd light and night were lying on the land.\n"
RECORD = PoemRecord(COUPLET, "Zoë", "The “Sea”", "Nature", "tide", "A song--at dusk.", "couplets")
COMMANDS = [
    "", "scan", "word", "rhymes", "line", "write", "continue", "export", "style", "style list", "style train",
    "style remove", "style evaluate", "models", "models download", "models remove",
]  # fmt: skip
JSON_COMMANDS = [
    "scan {poem} --feet --echoes",
    "word harbour",
    "rhymes harbour",
    "export {poem} -o {directory}/export.txt",
    "models",
    "style list --model gpt2",
    "style train Zoë --examples-only --model gpt2",
    "style remove Zoë",
    "line {poem} 2 --count 1 --seed 1 --model {model}",
    "continue {fragment} --form aa --quick --seed 1 --model {model}",
]
CHECKABLE_ACTIONS = ["generation", "side_panel", "authorship", "feet", "alliteration", "internal_rhyme", "repetition"]
CHANGED_OPTIONS = GenerationOptions(0.1, 0.2, 0.35, 0.45, 0.55, True, True, True, ("heart", "soul"), vectors="own.vec")


def load_fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_bytes())


def assert_bytes_unchanged(home, *patterns):
    for pattern in patterns:
        (expected,) = HOME.glob(pattern)
        assert (home / expected.relative_to(HOME)).read_bytes() == expected.read_bytes()


def run_command(arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exit_code = main(arguments)
        except SystemExit as error:
            exit_code = error.code
    assert exit_code == 0
    return output.getvalue()


def collect_options(command):
    """Return the flags and choices in the help of `command`."""
    help_text = run_command([*command.split(), "--help"])
    usage = " ".join([help_text.partition("\n\n")[0], *re.findall(r"^  -\w, (--[\w-]+)", help_text, re.MULTILINE)])
    choices = [choice for group in re.findall(r"\{(.*?)\}", usage) for choice in group.split(",")]
    return {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage), *choices}


def collect_key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in collect_key_paths(item, prefix)}
    if isinstance(value, dict):
        return {
            path for key, item in value.items() for path in (prefix + key, *collect_key_paths(item, f"{prefix}{key}."))
        }
    return set()


def collect_json_keys(command, directory, model_name):
    poem, fragment = directory / "poem.txt", directory / "fragment.txt"
    poem.write_text(COUPLET)
    fragment.write_text(COUPLET.removesuffix(" the land.\n"))
    values = {"poem": poem, "fragment": fragment, "directory": directory, "model": model_name}
    output = run_command([*(word.format_map(values) for word in command.split()), "--json"])
    return collect_key_paths([json.loads(line) for line in output.splitlines()])


def collect_prompts():
    sonnet, rng = get_form("petrarchan"), random.Random(0)
    header = PromptHeader(
        "Zoë", "1900-1950", "Wales", format_form_name(sonnet), "Nature", "It’s “late”--_now_.", "Tide"
    )
    tokens = [build_example(RECORD, header, lambda text: list(map(ord, text)), 0, rng)["input_ids"] for _ in range(4)]
    return {
        "header": header.format_text(),
        "voices": [voice.header.format_text() for voice in load_bundled_voices()],
        "notes": [
            format_note("next", "a line"),
            format_note("rhyme", "sand"),
            format_note("was", "a line") + format_end_word_hint("land"),
        ],
        "sonnet": "".join(f"{cue}{text}\n" for cue, text in iterate_prompt_lines(["line"] * 14, sonnet)),
        "training headers": [sample_header(RECORD, header, rng).format_text() for _ in range(12)],
        "training examples": ["".join(map(chr, example_tokens)) for example_tokens in tokens],
    }


def read_settings(path):
    settings = QSettings(str(path), QSettings.Format.IniFormat)
    return {key: str(settings.value(key)).lower() for key in settings.allKeys()}


def change_settings(window):
    for name in CHECKABLE_ACTIONS:
        window.menus.actions[name].toggle()
    window.menus.actions["british"].trigger()
    window.set_theme("dark")
    window.change_zoom(0)
    panel = OptionsPanel(create_panel_context(window))
    values = {"theme_strength": 0.1, "alliteration": 0.2, "internal_rhyme": 0.35, "repetition": 0.45, "surprise": 0.55}
    for key, value in values.items():
        panel.sliders[key].set_fraction(value)
    for checkbox in panel.checkboxes.values():
        checkbox.setChecked(True)
    panel.banned_field.setText("heart, soul")
    panel.vectors_field.setText("own.vec")
    window.settings.sync()


@pytest.fixture
def home(bard_home):
    return shutil.copytree(HOME, bard_home, dirs_exist_ok=True)


@pytest.fixture
def open_window(qapp):
    windows = []

    def create_window():
        windows.append(MainWindow())
        return windows[-1]

    yield create_window
    for window in windows:
        window.file_controller.release_autosaves()
        window.deleteLater()


@pytest.mark.parametrize("command", COMMANDS)
def test_command_keeps_options(command):
    assert set(load_fixture("options")[command]) - collect_options(command) == set()


@pytest.mark.parametrize("command", JSON_COMMANDS)
def test_command_keeps_json_keys(command, home, tmp_path, small_model):
    assert set(load_fixture("json_keys")[command]) - collect_json_keys(command, tmp_path, small_model.name) == set()


def test_score_keeps_json_keys():
    assert AccuracyResult(3, 4).to_dict() == {"correct": 3, "tested": 4}


def test_progress_line_round_trips():
    line = '{"doing": "Training", "share": 0.25, "seconds_left": 90.5}'
    assert Progress.from_json(line) == Progress("Training", 0.25, 90.5)
    assert Progress.from_json(line).to_json() == line


def test_prompt_text_is_unchanged():
    assert collect_prompts() == load_fixture("prompts")


def test_manifest_keys_are_read():
    spec = find_model("SmolLM2-1.7B-Instruct")
    assert all([spec.description, spec.revision, spec.adapter, 0 < spec.download_bytes < spec.memory_bytes])


def migrate_record(record):
    """Return the version 2 JSON of the version 1 poem `record`."""
    brief = record["brief"] | {"person": "", "tone": "", "plan": []}
    return record | {"bard": 2, "status": "", "note": "", "brief": brief}


def test_bard_file_migrates_without_loss():
    assert json.loads(bard_format.encode_poem(read_poem(POEM_FILE))) == migrate_record(
        json.loads(POEM_FILE.read_bytes())
    )


def test_autosave_migrates_without_loss(home):
    (draft,) = recover_documents()
    assert (draft.poem, draft.path, draft.digest) == (read_poem(POEM_FILE), Path("/poems/café.bard"), "0123abcd")
    record = json.loads(draft.autosave.file.read_bytes())
    draft.autosave.file.unlink()
    draft.autosave.write_poem(draft.poem, draft.path, draft.digest)
    draft.autosave.release_lock()
    expected = record | {"autosave": 2, "poem": migrate_record(record["poem"])}
    assert json.loads(draft.autosave.file.read_bytes()) == expected


def test_dictionary_round_trips(home):
    words = load_user_dictionary()
    assert words == {"blessèd": "10", "hermione": "her-MY-oh-nee"}
    (home / "dictionary.json").unlink()
    save_user_dictionary(words)
    assert_bytes_unchanged(home, "dictionary.json")


def test_templates_round_trip(home):
    (template,) = load_user_templates()
    assert (template.pattern, template.example) == ("THE JJ NN", "The blessèd sea")
    (home / "templates.json").unlink()
    save_user_template(template)
    assert_bytes_unchanged(home, "templates.json")


def test_export_options_round_trip(home):
    options = load_export_options(ExportOptions())
    assert options == ExportOptions(paper=PaperSize.LETTER, name="Zoë", contact="1 Quay 🌊\nTown")
    (home / "export.json").unlink()
    save_export_options(options)
    assert_bytes_unchanged(home, "export.json")


def test_user_voice_round_trips(home):
    user_voice = UserVoice.from_name("zoë")
    spec = ModelSpec("openai-community/gpt2")
    poems, outcome = user_voice.read_poems(), user_voice.read_training_state(spec).current_result
    assert (poems, outcome) == ([RECORD, PoemRecord("Thou art the sea.")], TrainingResult(3.25, 3.0, 6, 2))
    assert find_voice("Zoë").archaic
    user_voice.remove_files()
    user_voice = UserVoice.from_name("Zoë")
    user_voice.create_from_poems(poems)
    adapter = user_voice.get_training_directory("openai-community/gpt2") / "adapter"
    adapter.mkdir(parents=True)
    user_voice.finish_training(spec, adapter, outcome)
    assert_bytes_unchanged(home, "styles/*/voice.json", "styles/*/poems.jsonl", "styles/*/adapters/*/outcome.json")


def test_imitations_round_trip(home):
    path, generator = home / "imitations.jsonl", GeneratorId("gpt2", "0badcafe", 7)
    assert SampleCache(path, generator).get_all_samples("Zoë") == {3: COUPLET}
    path.unlink()
    SampleCache(path, generator)._append_sample("Zoë", 3, RECORD, COUPLET)
    assert_bytes_unchanged(home, "imitations.jsonl")


def test_settings_keys_are_written(bard_home, open_window):
    change_settings(open_window())
    expected, actual = read_settings(HOME / "window.ini"), read_settings(bard_home / "window.ini")
    del expected["zoom"], actual["zoom"]  # The default depends on the screen.
    assert expected.items() <= actual.items()


def test_settings_keys_are_read(home, open_window):
    window = open_window()
    assert OptionsPanel(create_panel_context(window)).get_options() == CHANGED_OPTIONS
    assert [name for name in CHECKABLE_ACTIONS if window.menus.actions[name].isChecked()] == CHECKABLE_ACTIONS[2:]
