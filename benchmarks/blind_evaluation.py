"""A blind evaluation of Bard's sonnets and continuations.

    python benchmarks/blind_evaluation.py write DIRECTORY [--briefs final] [--model NAME] [--quick] [--plan]
    python benchmarks/blind_evaluation.py continue DIRECTORY SONNETS.jsonl
    python benchmarks/blind_evaluation.py shuffle DIRECTORY MECHANICAL_BARD.jsonl SONNETS.jsonl
    python benchmarks/blind_evaluation.py tally DIRECTORY SCORES.json...

The first two append to files in DIRECTORY, and resume. Each sonnets-SYSTEM.jsonl there is a system to compare.
`shuffle` writes sheet.md, which is all that a reader may see, and key.json. The sheet explains the scores file.
"""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, combinations
from pathlib import Path
from statistics import mean

from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, PlanRequest
from bard_desktop.inference.environment import configure_environment
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.prosody.words.vocabulary import load_vocabulary
lazy from bard_desktop.engine import GenerationEngine
lazy from bard_desktop.inference.catalog import find_model

CRITERIA = ("grammar", "theme", "poetry", "emotion", "humanness")
COMMON_WORD_ZIPF, UNCOMMON_WORD_ZIPF = 5.5, 4.0
LITTLE_KNOWN_AUTHORS = (
    "W. M. MacKeracher",
    "Gilbert Parker",
    "Edward Dowden",
    "Archibald Lampman",
    "Fanny Kemble",
    "Amy Lowell",
)
INSTRUCTIONS = f"""# A blind reading

Score each item on its own merits, as a demanding poetry editor would, and do not guess where it came from.

Give 1 (worst) to 5 (best) for {", ".join(CRITERIA)} (how likely it is that a person wrote it).
Give as "faulty" the number of lines that are ungrammatical, senseless or bent to the rhyme. In an item numbered C,
judge only the lines after the mark >>>, as a continuation of those before it.

Write one JSON object: {{"P1": {{"grammar": 3, ..., "faulty": 2}}, ...}}
"""


def read_records(path):
    return [json.loads(row) for row in path.read_text("utf-8").splitlines()] if path.exists() else []


def read_sonnets_by_system(directory):
    return {
        path.stem.removeprefix("sonnets-"): read_records(path) for path in sorted(directory.glob("sonnets-*.jsonl"))
    }


def append_missing_results(path, jobs, run_job, args):
    engine = GenerationEngine(find_model(args.model))
    path.parent.mkdir(parents=True, exist_ok=True)
    for seed, job in list(enumerate(jobs, 1))[len(read_records(path)) : args.count]:
        engine.model.clear_cache()
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(run_job(engine, job, seed) | {"seed": seed}), file=file)


def complete_poem(engine, poem, row, seed, quick):
    start_time, times = time.perf_counter(), []
    for line in engine.continue_poem(ContinueRequest(poem, row, options=GenerationOptions(seed=seed), quick=quick)):
        poem = line.apply_to_poem(poem)
        times.append(time.perf_counter() - start_time)
    return {"lines": poem.texts, "seconds": times[-1], "first_quatrain": times[:4][-1]}


def load_human_sonnets(path, seed):
    """Return the 14-line records by LITTLE_KNOWN_AUTHORS in `path`, shuffled by `seed`."""
    records = [row for row in read_records(path) if row["author"] in LITTLE_KNOWN_AUTHORS]
    records = [row | {"lines": [line for line in row["text"].splitlines() if line.strip()]} for row in records]
    random.Random(seed).shuffle(records)
    return [row for row in records if len(row["lines"]) == 14]


def generate_sonnets(args):
    def run_job(engine, brief, seed):
        poem = Poem(form="shakespearean", brief=Brief(brief.get("theme", ""), brief.get("summary", "")))
        if args.plan:
            plan = engine.draft_plan(PlanRequest(poem, GenerationOptions(seed=seed)))
            poem = replace(poem, brief=replace(poem.brief, plan=plan))
        return brief | {"plan": poem.brief.plan} | complete_poem(engine, poem, 0, seed, args.quick)

    briefs = json.loads(Path(__file__).with_name("briefs.json").read_text("utf-8"))[args.briefs]
    append_missing_results(
        args.directory / f"sonnets-{'planned' if args.plan else 'current'}.jsonl", briefs, run_job, args
    )


def generate_continuations(args):
    def run_job(engine, sonnet, seed):
        form = detect_form(sonnet["lines"], Pronouncer())
        initial_lines = [*sonnet["lines"][:8], " ".join(sonnet["lines"][8].split()[:2])]
        poem = Poem(lines=tuple(map(Line, initial_lines)), form=form.name if form.length == 14 else "petrarchan")
        return {"theme": sonnet["subject"]} | complete_poem(engine, poem, 8, seed, args.quick)

    sonnets = load_human_sonnets(args.files[0], f"continue {args.briefs}")[:5]
    append_missing_results(args.directory / "continuations.jsonl", sonnets, run_job, args)


def write_rating_sheet(args):
    rng = random.Random(0)
    poems = [(system, row) for system, rows in read_sonnets_by_system(args.directory).items() for row in rows]
    peers = [row | {"lines": row.get("lines") or row["text"].splitlines()} for row in read_records(args.files[0])]
    peers = list({extract_normalized_words(" ".join(row["lines"]))[:12]: row for row in peers}.values())
    poems += [("Mechanical Bard", row) for row in rng.sample(peers, 8)]
    poems += [("human", row | {"theme": row["subject"]}) for row in load_human_sonnets(args.files[1], "rivals")[:6]]
    rng.shuffle(poems)
    sheet, key = [INSTRUCTIONS], {}

    def append_item(name, source, heading, verse):
        key[name] = source
        sheet.append(f"## {name}\n{heading}\n\n" + "\n".join(line.strip() for line in verse if line.strip()) + "\n")

    # Only the theme is shown, because a summary would reveal the source.
    for number, (source, row) in enumerate(poems, 1):
        append_item(f"P{number}", source, f"Theme: {row['theme']}", row["lines"])
    for number, row in enumerate(read_records(args.directory / "continuations.jsonl"), 1):
        append_item(
            f"C{number}", "continuations", f"Theme: {row['theme']}", [*row["lines"][:8], ">>>", *row["lines"][8:]]
        )
    (args.directory / "sheet.md").write_text("\n".join(sheet), "utf-8")
    (args.directory / "key.json").write_text(json.dumps(key))


def summarize_ratings(args):
    key, ratings = json.loads((args.directory / "key.json").read_text()), defaultdict(list)
    for file in args.files:
        for name, rating in json.loads(file.read_text()).items():
            ratings[key[name]].append(rating)
    for source, source_ratings in ratings.items():
        means = {criterion: mean(rating[criterion] for rating in source_ratings) for criterion in (*CRITERIA, "faulty")}
        overall = mean(means[criterion] for criterion in CRITERIA)
        print(f"{source}: {overall:.2f};", ", ".join(f"{criterion} {value:.1f}" for criterion, value in means.items()))
    for system, sonnets in read_sonnets_by_system(args.directory).items():
        print(f"{system}, {len(sonnets)} sonnets:")
        print_diction([row["lines"] for row in sonnets])
        print("  ", *(f"{name} {mean(row[name] for row in sonnets):.1f} s" for name in ("seconds", "first_quatrain")))


def print_diction(sonnets):
    """Print how common the words of `sonnets` are, and the rhyme pairs and line openings that recur among them."""
    form, vocabulary = get_form("shakespearean"), load_vocabulary()
    poems = [list(map(extract_normalized_words, lines)) for lines in sonnets]

    def get_zipf(word):
        return vocabulary[word].zipf if word in vocabulary else 0

    pairs = [pair for pair in combinations(range(14), 2) if len(set(map(form.get_rhyme_index, pair))) == 1]
    pair_counts = Counter("/".join(sorted(poem[index][-1] for index in pair)) for poem in poems for pair in pairs)
    opening_counts = Counter(opening for poem in poems for opening in {" ".join(words[:3]) for words in poem})
    common_share = mean(get_zipf(words[-1]) >= COMMON_WORD_ZIPF for poem in poems for words in poem)
    uncommon_count = mean(sum(get_zipf(word) < UNCOMMON_WORD_ZIPF for word in chain(*poem)) for poem in poems)
    print(f"  {common_share:.0%} of lines end on a very common word; {uncommon_count:.1f} uncommon words a sonnet")
    print(f"  {mean('i' in chain(*poem) for poem in poems):.0%} have “I”")
    print(f"  most frequent rhymes {pair_counts.most_common(2)}, openings {opening_counts.most_common(2)}")


def main():
    steps = {
        "write": generate_sonnets,
        "continue": generate_continuations,
        "shuffle": write_rating_sheet,
        "tally": summarize_ratings,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("directory", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--briefs", choices=["tuning", "final"], default="tuning")
    parser.add_argument("--count", type=int, help="stop after this many")
    parser.add_argument("--model", default="")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--plan", action="store_true", help="draft a plan for each sonnet first")
    args = parser.parse_args()
    steps[args.step](args)


if __name__ == "__main__":
    configure_environment()
    main()
