"""A blind reading of line suggestions in contemporary drafts.

    python -m benchmarks.suggestions generate DIRECTORY [--drafts final] [--model NAME] [--count N]
    python -m benchmarks.suggestions sheet DIRECTORY [--drafts final] [--top 3]
    python -m benchmarks.suggestions tally DIRECTORY MARKS.json...

`generate` appends to DIRECTORY/current.jsonl, and resumes. Any other JSON Lines file there, with "draft", "kind" and
"texts", is another system to compare. `sheet` writes sheet.md, which is all that a reader may see, and key.json.
"""

import argparse
import random
import time
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import mean, median
from string import ascii_lowercase

from bard_desktop.common.json_files import encode_json, encode_json_lines, read_json, read_json_lines
from bard_desktop.generation.requests import NEW_TEMPLATE, GenerationOptions, InfeasibleRequestError, LineRequest
from bard_desktop.poem.model import Line, Poem
from bard_desktop.prosody.tokenizer import split_words
lazy from bard_desktop.engine import GenerationEngine
lazy from bard_desktop.inference.catalog import find_model
lazy from bard_desktop.inference.environment import configure_environment

REQUEST_DESCRIPTIONS = {
    "replace": "The poet wants another word or phrase in place of “{phrase}”.",
    "keep": "The poet wants the gap filled anew: “{keep}”",
    "mend": "The poet's line limps: “{text}” It should be mended, keeping its meaning.",
    "empty": "The row is empty, and the poet wants a line for it.",
    "note": "The poet wants this note put into verse, keeping its meaning: “{text}”",
    "end_word": "The row is empty, and the poet wants a line that ends on “{word}”.",
    "template": "The poet wants a line of another grammatical shape for this place.",
    "reword": "The poet wants another line for this place, with about the same meaning.",
    "instruction": "The poet asks of this line: “{instruction}”",
}
READER_INSTRUCTIONS = """# A blind reading

Each draft is followed by requests for one of its lines, and by suggestions for that line, in random order.
Read each suggestion in the place of the draft's line, with the lines above and below, as a demanding poet would. For an
empty row or a prose note the poet has not written the draft's line, so do not compare with it. Mark each:

- 0: faulty (senseless, ungrammatical, bent to the rhyme, limping, or broken from a neighbour), or not what was asked
- 1: sound: it makes sense there and does what was asked
- 2: worth keeping: the poet might well put it in the poem as it is

Write one JSON object, with every letter of every request: {"3-mend": "a0 b2 c1", "3-note": "a1 b0", ...}
"""
LABELS = [*ascii_lowercase, *map("".join, product(ascii_lowercase, repeat=2))]


def load_drafts(name):
    """Return the drafts of the set `name`. Each also gets a request to reword the line of its template request."""
    drafts = tomllib.loads((Path(__file__).parent / "data" / f"drafts-{name}.toml").read_text("utf-8"))["poems"]
    for draft in drafts:
        draft["requests"] += [entry | {"kind": "reword"} for entry in draft["requests"] if entry["kind"] == "template"]
    return drafts


def get_lines(draft):
    return [line for line in draft["text"].splitlines() if line.strip()]


def build_request(draft, entry, seed=1):
    """Return the `LineRequest` for `entry`, one of the requests of `draft`, with default options."""
    lines, row, kind = get_lines(draft), entry["line"] - 1, entry["kind"]
    lines[row] = entry.get("text", "" if kind in ("empty", "end_word") else lines[row])
    span = None
    if phrase := entry.get("phrase"):
        start = next(word.start for word in split_words(lines[row]) if lines[row].startswith(phrase, word.start))
        span = (start, start + len(phrase))
    return LineRequest(
        Poem(draft["title"], lines=tuple(map(Line, lines)), form=draft["form"]),
        row,
        GenerationOptions(seed=seed),
        template=NEW_TEMPLATE if kind == "template" else "",
        keep=entry.get("keep", ""),
        end_word=entry.get("word", ""),
        mend=kind == "mend",
        instruction=entry.get("instruction", ""),
        replace_span=span,
    )


def measure_request(engine, request):
    start_time, batch_times = time.perf_counter(), []
    try:
        candidates = engine.suggest_lines(request, lambda batch: batch_times.append(time.perf_counter() - start_time))
    except InfeasibleRequestError as error:
        return {"texts": [], "error": str(error)}
    return {
        "texts": [candidate.text for candidate in candidates if not candidate.partner],
        "weak": [candidate.is_weak for candidate in candidates if not candidate.partner],
        "alternatives": [[candidate.text, candidate.partner[1]] for candidate in candidates if candidate.partner],
        "first_seconds": batch_times[0],
        "seconds": time.perf_counter() - start_time,
    }


def generate_results(args):
    configure_environment()
    engine, path = GenerationEngine(find_model(args.model)), args.directory / "current.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    completed = {(result["draft"], result["kind"]) for result in read_json_lines(path)}
    for index, draft in enumerate(load_drafts(args.drafts)[: args.count]):
        for entry in sorted(draft["requests"], key=lambda entry: entry["line"]):
            if (index, entry["kind"]) not in completed:
                result = {"draft": index, "kind": entry["kind"], **measure_request(engine, build_request(draft, entry))}
                with path.open("ab") as file:
                    file.write(encode_json_lines([result]))


def load_results(directory):
    return {path.stem: read_json_lines(path) for path in sorted(directory.glob("*.jsonl"))}


def format_sheet(drafts, texts_by_request):
    """Return the readers' sheet, and by request name the text of each label. `texts_by_request` has sets of texts."""
    rng, sections, key = random.Random(0), [READER_INSTRUCTIONS], {}
    for index, draft in enumerate(drafts):
        entries = [entry for entry in draft["requests"] if texts_by_request.get(f"{index}-{entry['kind']}")]
        if entries:
            numbered_lines = (f"{number:2} {line}" for number, line in enumerate(get_lines(draft), 1))
            sections.append(f"## Draft {index}: {draft['title']}\n\n" + "\n".join(numbered_lines) + "\n")
        for entry in entries:
            name = f"{index}-{entry['kind']}"
            texts = sorted(texts_by_request[name])
            rng.shuffle(texts)
            key[name] = dict(zip(LABELS, texts, strict=False))
            choices = "\n".join(f"({label}) {text}" for label, text in key[name].items())
            description = REQUEST_DESCRIPTIONS[entry["kind"]].format(**entry)
            sections.append(f"### {name}, line {entry['line']}\n{description}\n{choices}\n")
    return "\n".join(sections), key


def write_sheet(args):
    texts_by_request = defaultdict(set)
    for results in load_results(args.directory).values():
        for result in results:
            shown = [
                text for text, is_weak in zip(result["texts"], result.get("weak", ()), strict=False) if not is_weak
            ]
            texts_by_request[f"{result['draft']}-{result['kind']}"].update(result["texts"][: args.top], shown)
    sheet, key = format_sheet(load_drafts(args.drafts), texts_by_request)
    (args.directory / "sheet.md").write_text(sheet, "utf-8")
    (args.directory / "key.json").write_bytes(encode_json(key))


def read_marks(key, path):
    """Return the marks of one reader, by request name and text."""
    return {
        name: {key[name][item[:-1]]: int(item[-1]) for item in marks.split()} for name, marks in read_json(path).items()
    }


def print_tally(args):
    readers = [read_marks(read_json(args.directory / "key.json"), path) for path in args.marks]
    for system, results in load_results(args.directory).items():
        best_marks, shown_marks = defaultdict(list), []
        for result, reader in product(results, readers):
            marks = [reader[f"{result['draft']}-{result['kind']}"].get(text) for text in result["texts"]]
            for group in (result["kind"], "all"):
                best_marks[group].append(max(marks[: args.top], default=0))
            shown_marks += [mark for mark, is_weak in zip(marks, result.get("weak", ()), strict=False) if not is_weak]
        print(f"{system}: of the top {args.top}, one is sound, and one is worth keeping")
        for group, marks in sorted(best_marks.items()):
            print(f"  {group:12} {mean(mark >= 1 for mark in marks):4.0%} {mean(mark == 2 for mark in marks):4.0%}")
        if shown_marks:
            shown_count = len(shown_marks) / len(readers) / len(results)
            print(f"  {shown_count:.1f} lines shown by default, {mean(mark >= 1 for mark in shown_marks):.0%} sound")
        for name in ("first_seconds", "seconds"):
            if times := [result[name] for result in results if name in result]:
                print(f"  median {name}: {median(times):.1f}")


def main():
    steps = {"generate": generate_results, "sheet": write_sheet, "tally": print_tally}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("directory", type=Path)
    parser.add_argument("marks", type=Path, nargs="*")
    parser.add_argument("--drafts", choices=["tuning", "final"], default="tuning")
    parser.add_argument("--count", type=int, help="maximum draft count")
    parser.add_argument("--top", type=int, default=3)
    parser.add_argument("--model", default="")
    args = parser.parse_args()
    steps[args.step](args)


if __name__ == "__main__":
    main()
