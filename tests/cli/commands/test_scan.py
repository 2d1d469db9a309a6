import json
import subprocess
import sys

import pytest

from bard_desktop.cli import main
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Line, Poem
from bard_desktop.prosody.pronunciation.user_dictionary import save_user_dictionary

QUATRAIN = """The ferry leaves the landing in the dawn,
And all the gulls go with it to the bay.
We watch it from a field of standing corn
Until the weather takes the sound away.
"""


@pytest.fixture
def poem_path(tmp_path):
    path = tmp_path / "ferry.txt"
    path.write_text("The Ferry\n\n" + QUATRAIN, "utf-8")
    return path


@pytest.fixture
def run_scan(capsys):
    def run_main(*arguments):
        assert main(["scan", *map(str, arguments), "--json"]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run_main


def test_scan_prints_one_record_per_file(run_scan, poem_path):
    first, second = run_scan(poem_path, poem_path)
    assert first == second
    assert (first["title"], first["form"], first["meter"]) == ("The Ferry", "quatrains", "iambic pentameter")
    assert [line["text"] for line in first["lines"]] == QUATRAIN.splitlines()
    assert {line["beats"] for line in first["lines"]} == {"0101010101"}
    assert [line["rhyme"] for line in first["lines"]] == list("abab")
    assert [line["rhyme_kind"] for line in first["lines"]] == ["slant", "perfect", "slant", "perfect"]


def test_scan_uses_british_option_or_stored_setting(run_scan, poem_path, tmp_path):
    bard_path = tmp_path / "ferry.bard"
    save_poem(Poem(lines=tuple(map(Line, QUATRAIN.splitlines())), form="shakespearean", british=True), bard_path)
    (text_record,), (bard_record,) = run_scan(poem_path, "--british"), run_scan(bard_path)
    assert text_record["lines"][0]["rhyme_kind"] == bard_record["lines"][0]["rhyme_kind"] == "perfect"
    assert bard_record["form"] == "shakespearean"


def test_scan_uses_user_dictionary(run_scan, poem_path):
    save_user_dictionary({"corn": "kawn"})
    assert run_scan(poem_path)[0]["lines"][2]["rhyme_kind"] == "perfect"


def test_scan_applies_form_and_meter_options(run_scan, poem_path):
    (record,) = run_scan(poem_path, "--form", "couplets", "--meter", "trochaic dimeter")
    assert (record["form"], record["meter"]) == ("couplets", "trochaic dimeter")
    assert [line["missed"] for line in record["lines"]] == [False, True, False, True]
    assert {line["verdict"] for line in record["lines"]} == {"off"}


def test_scan_reports_null_form_for_empty_file(run_scan, poem_path):
    poem_path.write_text("\n")
    assert run_scan(poem_path) == [{"title": "", "form": None, "meter": None, "lines": []}]


def test_scan_includes_feet_and_patterns(run_scan, poem_path):
    line = run_scan(poem_path, "--feet", "--echoes")[0]["lines"][0]
    assert len(line["feet"]) == 5
    assert [line["text"][pattern["start"]] for pattern in line["echoes"]] == ["l", "l"]


def test_scan_text_report_shows_stress_and_missed_rhymes(poem_path, capsys):
    assert main(["scan", str(poem_path), "--form", "couplets", "--echoes"]) == 0
    report = capsys.readouterr().out.splitlines()
    assert report[:2] == ["The Ferry", "Couplets, iambic pentameter"]
    marks, text = report[3:5]
    assert marks[text.index("dawn") : text.index("dawn") + 4].strip() == "/"
    assert report[5].strip() == "alliteration: leaves, landing"
    assert "misses rhyme a" in report[7]
    assert report[-1].endswith("2 missing a rhyme.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--form", "sonet"], "sonet"), (["--meter", "waltz"], "waltz"), (["gone.txt"], "gone.txt")],
)
def test_scan_reports_error_on_one_line(poem_path, capsys, arguments, cause):
    assert main(["scan", str(poem_path), *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_scan_does_not_import_torch_numpy_or_qt(poem_path):
    script = "import sys; from bard_desktop.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script, "scan", poem_path], capture_output=True, text=True, check=True
    )
    assert not {"torch", "numpy", "PySide6"} & set(result.stdout.split())


def test_scan_reports_each_poem_of_file(tmp_path, run_scan):
    marked_quatrain = QUATRAIN.replace("bay.", "bay.[1]").replace(" the sound", "\n" + " " * 24 + "the sound")
    (tmp_path / "poems.md").write_text(f"# Dawn\n\n{QUATRAIN}\n# Dusk\n\n*for Tom*\n\n{marked_quatrain}", "utf-8")
    plain, marked = run_scan(tmp_path / "poems.md")
    assert (plain["title"], marked["title"]) == ("Dawn", "Dusk")
    assert [line | {"text": line["text"].replace("¹", "")} for line in marked["lines"]] == plain["lines"]


def test_scan_reports_non_english_poem_and_scans_remaining_poems(tmp_path, capsys):
    (tmp_path / "poems.md").write_text(f"# Паром\n\nПаром уходит\nв туман\n\n# Dawn\n\n{QUATRAIN}", "utf-8")
    assert main(["scan", str(tmp_path / "poems.md"), "--json"]) == 1
    output, message = capsys.readouterr()
    assert json.loads(output)["title"] == "Dawn"
    assert "poems.md, poem 1: the text is not English" in message
