import json
from dataclasses import replace

import pytest

from bard_desktop.cli import generation_options, main
from bard_desktop.generation import requests
from bard_desktop.poem.io.bard_format import encode_poem
from bard_desktop.poem.model import Brief, Line, Person, Poem


@pytest.fixture
def run_cli(engine, monkeypatch, capsys):
    """Return a function that runs `main` on the shared engine and returns `(exit code, JSON records, stderr)`."""
    monkeypatch.setattr(generation_options, "load_engine", lambda name, device_name: engine)

    def run_main(*arguments):
        exit_code = main([*map(str, arguments), "--json"])
        stdout, stderr = capsys.readouterr()
        return exit_code, [json.loads(row) for row in stdout.splitlines()], stderr

    return run_main


def test_line_number_excludes_title_and_stanza_breaks(run_cli, sonnet, tmp_path):
    file = tmp_path / "ferry.txt"
    file.write_text(
        "\r\n\r\n".join(["Out of Season", *("\r\n".join(sonnet[start : start + 4]) for start in range(0, 14, 4))])
    )
    exit_code, (record,), _ = run_cli("line", file, 7, "--count", 3, "--template", "THE JJ NN OF THE NN", "--seed", 1)
    assert exit_code == 0
    assert record["model"] == "HuggingFaceTB/SmolLM2-135M"
    assert record["seconds"] > 0
    assert [candidate["template"] for candidate in record["candidates"]] == ["THE JJ NN OF THE NN"] * 3
    assert all("“dog” in line 5" in candidate["rhyme"] for candidate in record["candidates"])


def test_continue_preserves_existing_lines(run_cli, sonnet, tmp_path):
    file = tmp_path / "fragment.txt"
    file.write_text("\n".join([*sonnet[:4], "", *sonnet[4:8], "", *sonnet[8:11], "And some"]))
    exit_code, (record,), _ = run_cli("continue", file, "--quick", "--seed", 1, "--title", "Ferry")
    assert (exit_code, record["title"], len(record["lines"])) == (0, "Ferry", 14)
    assert record["lines"][:11] == sonnet[:11]
    assert record["lines"][11].startswith("And some ")


def test_write_accepts_custom_form(run_cli):
    exit_code, (record,), _ = run_cli("write", "--form", "aa, iambic tetrameter", "--quick", "--author", "keats")
    assert (exit_code, len(record["lines"])) == (0, 2)


@pytest.mark.parametrize(
    ("drafts_by_default", "arguments", "expected_item_count"),
    [(False, [], 0), (False, ["--draft-plan"], 1), (True, [], 1), (True, ["--no-draft-plan"], 0)],
)
def test_write_generates_plan_by_option_or_default(
    run_cli, monkeypatch, drafts_by_default, arguments, expected_item_count
):
    monkeypatch.setattr(requests, "PLANNING", replace(requests.PLANNING, drafts_by_default=drafts_by_default))
    _, (record,), stderr = run_cli("write", "--form", "a, iambic dimeter", "--quick", "--theme", "rain", *arguments)
    assert len(record["plan"]) == expected_item_count and all(item in stderr for item in record["plan"])


def test_continue_options_override_only_given_brief_fields(run_cli, tmp_path):
    file, brief = tmp_path / "poem.bard", Brief(person=Person.THIRD, tone="wry", plan=("rain",))
    file.write_bytes(encode_poem(Poem(lines=(Line("The rain"),), form="a, iambic dimeter", brief=brief)))
    for arguments, expected_fields in (
        (["--tone", "comic"], ["third", "comic", ["rain"]]),
        (["--person", "any", "--plan", "sun", "--plan", "wind"], ["", "wry", ["sun", "wind"]]),
    ):
        _, (record,), _ = run_cli("continue", file, "--quick", *arguments)
        assert [record["person"], record["tone"], record["plan"]] == expected_fields


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["line", "FILE", 15], "poem.txt: there is no line 15"),
        (["line", "FILE", 0], "there is no line 0"),
        (["line", "FILE", 1, "--count", 0], "candidate count must be between 1 and 40, not 0"),
        (["line", "missing.txt", 1], "missing.txt"),
        (["write", "--author", "Robert Frost"], 'no voice is called "Robert Frost"'),
        (["write", "--alliteration", "nan"], "alliteration must be between 0 and 1"),
        (["write", "--summary", "word " * 300], "at most 1000 characters"),
        (["write", "--tone", "wry " * 20], "tone can have at most 60 characters"),
        (["write", *["--plan", "rain"] * 7], "at most 6 items, not 7"),
        (["write", "--plan", "rain", "--plan", "x" * 201], "plan item 2 can have at most 200 characters"),
        (["write", "--plan", "rain", "--draft-plan"], "mutually exclusive"),
        (["models", "remove"], "name the model"),
    ],
)
def test_generation_commands_report_error_on_one_line(run_cli, sonnet, tmp_path, arguments, expected_message):
    file = tmp_path / "poem.txt"
    file.write_text("\n".join(sonnet))
    exit_code, records, stderr = run_cli(*(file if argument == "FILE" else argument for argument in arguments))
    assert (exit_code, records, len(stderr.splitlines())) == (1, [], 1)
    assert expected_message in stderr


def test_models_command_lists_one_default_model(run_cli):
    exit_code, models, _ = run_cli("models")
    assert (exit_code, sum(model["default"] for model in models)) == (0, 1)
