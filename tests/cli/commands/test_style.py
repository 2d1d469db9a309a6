import json
import random
import shutil
from pathlib import Path

import pytest

from bard_desktop.cli import main

CANAL = Path(__file__).parents[2] / "voices" / "samples" / "canal"


@pytest.fixture
def run_style(capsys):
    def run_main(*arguments):
        exit_code = main(["style", *map(str, arguments), "--json"])
        stdout, stderr = capsys.readouterr()
        return exit_code, [json.loads(row) for row in stdout.splitlines()], stderr

    return run_main


def test_style_creates_lists_and_removes_user_voice(run_style, tmp_path):
    directory = shutil.copytree(CANAL, tmp_path / "poems")
    (directory / "scan.pdf").write_bytes(b"%PDF-")
    exit_code, (record,), stderr = run_style("train", "Canal", directory, "--examples-only")
    assert (exit_code, record["poems"], record["trained"]) == (0, 8, False)
    assert "scan.pdf" in stderr
    voices = {voice["name"]: voice["own"] for voice in run_style("list")[1]}
    assert (voices["Canal"], voices["Walt Whitman"]) == (True, False)

    (directory / "new.txt").write_text("The bus is late again,\nand so is the rain.")
    exit_code, _, stderr = run_style("train", "canal", directory, "--examples-only")
    assert exit_code == 1
    assert "--replace" in stderr
    assert run_style("train", "canal", directory, "--examples-only", "--replace")[1][0]["poems"] == 9
    assert run_style("remove", "canal")[1] == [{"name": "Canal", "removed": True}]
    assert len(list(directory.iterdir())) == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "Mine", CANAL / "coal.txt"], "at least 8"),
        (["train", "Mine"], "no voice called"),
        (["train", CANAL], "a name first"),
        (["remove", "Whitman"], "comes with Bard"),
        (["evaluate", CANAL], "seven_authors.jsonl"),
    ],
)
def test_style_reports_error_on_one_line(run_style, arguments, cause):
    exit_code, records, stderr = run_style(*arguments)
    assert (exit_code, records, stderr.count("\n")) == (1, [], 1)
    assert cause in stderr


def test_style_evaluate_uses_cached_samples(run_style, tmp_path):
    rng = random.Random(0)

    def generate_poem(vocabulary):
        return " ".join(rng.choices(vocabulary.split(), k=100))

    diction = {"Walt Whitman": "grass road comrade soul ferry lilac", "Rudyard Kipling": "gun drill camel tin rum law"}
    originals = [
        {"author": author, "text": generate_poem(vocabulary)}
        for author, vocabulary in diction.items()
        for _ in range(6)
    ]
    (tmp_path / "seven_authors.jsonl").write_text("\n".join(map(json.dumps, originals)))
    cache = tmp_path / "generated.jsonl"
    options = [
        "evaluate",
        tmp_path,
        "--model",
        "SmolLM2-360M",
        "--untuned",
        "--no-stanzas",
        "--cache",
        cache,
        "--poems",
        6,
        "--each",
        6,
    ]
    assert "run the generate stage" in run_style(*options, "--only", "compare")[2]

    # Both samples use Kipling's vocabulary, so only the Whitman sample is distinguishable from its originals.
    generator_id = {"model": "HuggingFaceTB/SmolLM2-360M", "adapter": "", "seed": 0}
    rows = [
        {
            "imitation": 1,
            "hand": generator_id,
            "author": author,
            "prompt": prompt_index,
            "text": generate_poem(diction["Rudyard Kipling"]),
        }
        for author in diction
        for prompt_index in range(6)
    ]
    cache.write_text("\n".join(map(json.dumps, rows)))
    exit_code, (whitman, kipling, real, generated), _ = run_style(*options, "--only", "compare", "attribute")
    assert (exit_code, whitman["correct"], whitman["tested"], whitman["tuned"]) == (0, 4, 4, False)
    assert kipling["papers_best"] == 0.67
    assert (real["accuracy"], generated["accuracy"]) == (1, 0.5)
