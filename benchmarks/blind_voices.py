"""A blind test of the voices under meter: readers name the poet of each quatrain, out of twelve.

    python benchmarks/blind_voices.py write DIRECTORY [--model NAME] [--each 3] [--no-voice-adapters] [--no-diction]
    python benchmarks/blind_voices.py shuffle DIRECTORY
    python benchmarks/blind_voices.py tally DIRECTORY ANSWERS.json...

`write` appends to quatrains.jsonl in DIRECTORY, and resumes, so use one DIRECTORY for each model and set of options.
Every poet gets the same subjects and the same form, abab in iambic pentameter. `shuffle` writes sheet.md, which is all
that a reader may see, and key.json.
"""

import argparse
import random
import zlib
from collections import Counter
from pathlib import Path

from bard_desktop.common.json_files import encode_json, encode_json_lines, read_json, read_json_lines
from bard_desktop.evaluation.metrics import AccuracyResult
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions
from bard_desktop.inference.environment import configure_environment
from bard_desktop.poem.model import Brief, Poem
from bard_desktop.voices.registry import DEFAULT_VOICE
from bard_desktop.voices.voice import load_bundled_voices, match_voices
lazy from bard_desktop.evaluation.ablation import AblatedEngine
lazy from bard_desktop.inference.catalog import find_model

SUBJECTS = (
    "a kitchen table", "rain", "a staircase", "a lost key", "a neighbour", "bread", "a window", "a pair of shoes",
    "a bridge", "a clock",
)  # fmt: skip
POETS = [voice for voice in load_bundled_voices() if voice.name != DEFAULT_VOICE]
QUATRAINS_FILE = "quatrains.jsonl"
INSTRUCTIONS = f"""# Name the poet

Each quatrain imitates one of these poets. All have the same meter and rhyme scheme, and their subjects were assigned.
Judge each on its own, and name exactly one poet for it, even if that is a guess.

{"\n".join(f"- {name}" for name in sorted(voice.name for voice in POETS))}

Write one JSON object: {{"Q1": "a poet's name", "Q2": "a poet's name", ...}}
"""


def generate_quatrains(args):
    path = args.directory / QUATRAINS_FILE
    args.directory.mkdir(parents=True, exist_ok=True)
    path.touch()
    completed = {(record["author"], record["subject"]) for record in read_json_lines(path)}
    engine = AblatedEngine(find_model(args.model), not args.no_voice_adapters, not args.no_diction, print)
    for author, subject in ((voice.name, subject) for subject in SUBJECTS[: args.each] for voice in POETS):
        if (author, subject) in completed:
            continue
        poem = Poem(form="quatrains", brief=Brief(theme=subject, author=author))
        options = GenerationOptions(seed=zlib.crc32(f"{args.seed} {author} {subject}".encode()))
        request = ContinueRequest(poem, extent="stanza", options=options, quick=args.quick)
        lines = [line.text for line in engine.continue_poem(request)]
        with path.open("ab") as file:
            file.write(encode_json_lines([{"author": author, "subject": subject, "lines": lines}]))


def write_sheet(args):
    records = read_json_lines(args.directory / QUATRAINS_FILE)
    random.Random(args.seed).shuffle(records)
    items = {f"Q{number}": record for number, record in enumerate(records, 1)}
    sections = [f"## {item_id}\n\n{'\n'.join(record['lines'])}\n" for item_id, record in items.items()]
    (args.directory / "sheet.md").write_text("\n".join([INSTRUCTIONS, *sections]), "utf-8")
    key = {item_id: record["author"] for item_id, record in items.items()}
    (args.directory / "key.json").write_bytes(encode_json(key))


def summarize_answers(args):
    if not args.files:
        raise SystemExit("tally needs at least one ANSWERS.json")
    key, answers_by_author = read_json(args.directory / "key.json"), {}
    for file in args.files:
        answers = read_json(file)
        for item_id, author in key.items():
            matches = match_voices(answers.get(item_id, ""), POETS)
            if len(matches) != 1:
                raise SystemExit(f"{file}: the answer for {item_id} must name one of the twelve poets")
            answers_by_author.setdefault(author, Counter())[matches[0].name] += 1
    for author, counts in sorted(answers_by_author.items()):
        confusions = ", ".join(f"{name} {count}" for name, count in counts.most_common() if name != author)
        print(f"{author}: {counts[author]} of {counts.total()}" + f"; taken for {confusions}" * bool(confusions))
    correct_count = sum(counts[author] for author, counts in answers_by_author.items())
    # Readers of one quatrain are not independent, so with several readers the interval is too narrow.
    print(
        f"Named correctly: {AccuracyResult(correct_count, len(key) * len(args.files))}; chance is {1 / len(POETS):.1%}"
    )


def main():
    steps = {"write": generate_quatrains, "shuffle": write_sheet, "tally": summarize_answers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("directory", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--each", type=int, choices=range(1, len(SUBJECTS) + 1), default=3, help="quatrains per poet")
    parser.add_argument("--model", default="")
    parser.add_argument("--seed", type=int, default=0)
    for flag in ("--quick", "--no-voice-adapters", "--no-diction"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()
    steps[args.step](args)


if __name__ == "__main__":
    configure_environment()
    main()
