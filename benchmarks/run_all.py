"""Time every feature, through the command line and the window, on small and large inputs, with peak memory.

    python benchmarks/run_all.py SONNETS.jsonl [--model NAME] [--only PART...] [--avx2] [--baseline CHECKOUT]
        [--lines N] [--stock N]

SONNETS.jsonl has a poem in the "text" of each row; `--seed` draws other ones. It needs Linux, and should have
the machine to itself. The parts `commands`, `editor`, `library` and `words` need no model.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import line_requests

from bard_desktop.poem.io.bard_format import encode_poem

BENCHMARKS_DIRECTORY = Path(__file__).parent
PARTS = (
    *("commands", "editor", "library", "words"),
    *("launch", "sonnet", "line-commands", "poem-commands", "responsiveness", "generation"),
)
LONG_POEM_LINE_COUNT = 2000
LIBRARY_POEM_COUNTS = 500, 5000
AVX2_ENVIRONMENT = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}
LAUNCH_COUNT = 3
LOAD_STATEMENT = """
from bard_desktop.common.memory import freeze_allocations
from bard_desktop.inference.environment import configure_environment
configure_environment()
with freeze_allocations():
    from bard_desktop.engine import GenerationEngine
    from bard_desktop.inference.catalog import find_model
    engine = GenerationEngine(find_model({model!r}))
"""


def run_python(*arguments, capture=False, checkout=None):
    """Run Python with `arguments`. Return its stdout if `capture` is true, and a summary of its time and memory.

    `checkout` is the working directory, whose `bard_desktop` package takes precedence for `-m` and `-c`.
    """
    start_time, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.PIPE if capture else None, cwd=checkout)
    output = child.stdout.read() if capture else b""
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, arguments))}")
    return output, f"{time.perf_counter() - start_time:7.2f} s, peak {usage.ru_maxrss * 1024 / 1e9:.2f} GB"


def write_inputs(sonnets, seed, directory):
    poems = [json.loads(row)["text"].splitlines() for row in sonnets.read_text("utf-8").split("\n") if row]
    poems = [verse for poem in poems if len(verse := [row for row in poem if row.strip()]) == 14]
    random.Random(seed).shuffle(poems)
    inputs = {
        "sonnet.txt": poems[0],
        "fragment.txt": [*poems[1][:8], poems[1][8].split()[0]],
        "large.txt": [row for poem in poems[-10:] for row in poem],
        "long.txt": [row for poem in poems[2:] for row in poem][:LONG_POEM_LINE_COUNT],
    }
    for name, rows in inputs.items():
        (directory / name).write_text("\n".join(rows), "utf-8")


def build_model_free_commands(directory):
    """Return the arguments of each command that needs no model, by label."""
    commands = {
        "word": ["word", "o'erbrimmed"],
        "rhymes": ["rhymes", "rain"],
        "rhymes --about": ["rhymes", "rain", "--about", "winter"],
        "style list": ["style", "list"],
        "models": ["models"],
    }
    for name in ("sonnet.txt", "large.txt", "long.txt"):
        path = directory / name
        size = f"{len(path.read_text('utf-8').splitlines()):,} lines"
        commands[f"scan, {size}"] = ["scan", path]
        export_arguments = ["export", path, "--force", "-o"]
        for suffix in ("txt", "pdf", "docx"):
            commands[f"export {suffix}, {size}"] = [*export_arguments, directory / f"out.{suffix}"]
        worksheet_options = ["--layout", "worksheet", "--answer-key"]
        commands[f"export worksheet, {size}"] = [*export_arguments, directory / "out.pdf", *worksheet_options]
    return commands


def build_line_commands(directory):
    """Write the input of each kind of `bard line` request to `directory`, and return the arguments by label."""
    long_path, commands = directory / "long.txt", {}
    for poem, row in line_requests.build_poems(long_path.read_text("utf-8").splitlines()):
        for name, kind in line_requests.REQUEST_KINDS.items():
            if kind.text == "" and poem.form == "quatrains":
                continue  # In an open form, `bard line` reads an empty row as a stanza break.
            path = directory / f"{name}-{len(poem.lines)}.bard"
            path.write_bytes(encode_poem(line_requests.replace_row_text(poem, row, kind.text)))
            options = [f"--{key}" if value is True else f"--{key}={value}" for key, value in kind.options.items()]
            commands[f"line: {name}, {len(poem.lines)} lines"] = ["line", path, row + 1, *options]
    return commands | {f"line: reword, {LONG_POEM_LINE_COUNT:,} lines": ["line", long_path, 1500]}


def build_poem_commands(directory):
    """Return the arguments of each command that writes several lines, by label."""
    write_arguments = ["write", "--theme", "a locked gate"]
    stanza_options = ["--form", "quatrains", "--to", "stanza"]
    return {
        "continue, a sestet": ["continue", directory / "fragment.txt", "--form", "petrarchan"],
        "continue, a stanza after 140 lines": ["continue", directory / "large.txt", *stanza_options],
        "write --quick": [*write_arguments, "--quick", "--no-draft-plan"],
        "write --quick --draft-plan": [*write_arguments, "--quick", "--draft-plan"],
        "write --paper": [*write_arguments, "--paper"],
        "write, free verse": [*write_arguments, "--author", "Whitman", "--form", "free"],
    }


def time_commands(commands, *options):
    """Run `bard` with each value of `commands`, followed by `options`, and print its time and peak memory."""
    for name, arguments in commands.items():
        output, usage_summary = run_python("-m", "bard_desktop", *arguments, *options, "--json", capture=True)
        seconds = json.loads(output.splitlines()[-1]).get("seconds") if output.strip() else None
        print(f"bard {name:36}{usage_summary}", f"({seconds:.2f} s once loaded)" if seconds else "", flush=True)


def run_script(name, *arguments):
    print("in all:", run_python(BENCHMARKS_DIRECTORY / f"{name}.py", *arguments)[1], flush=True)


def time_libraries():
    for poem_count in LIBRARY_POEM_COUNTS:
        print(f"{poem_count:,} poems", flush=True)
        run_script("library", "--poems", poem_count)


def time_statement(statement):
    """Return the seconds of `statement` in a new process, without the interpreter's startup and shutdown."""
    script = f"import time\nstart_time = time.perf_counter()\n{statement}\nprint(time.perf_counter() - start_time)"
    return float(run_python("-c", script, capture=True)[0])


def time_launch(model):
    """Compare importing and loading with a bare `import torch`. The first launch may convert the weights."""
    statements = "import torch", LOAD_STATEMENT.format(model=model)
    print(f"first launch: {time_statement(statements[1]):.2f} s", flush=True)
    timings = [list(map(time_statement, statements)) for _ in range(LAUNCH_COUNT)]
    torch_seconds, load_seconds = map(median, zip(*timings, strict=True))
    print(
        f"later launches, median of {LAUNCH_COUNT}: {load_seconds:.2f} s, "
        f"{load_seconds / torch_seconds:.1f} times the {torch_seconds:.2f} s of `import torch`"
    )


def time_sonnet(model, baseline):
    """Compare `bard write` with that of the checkout `baseline`, if given."""
    arguments = ["-m", "bard_desktop", "write", "--theme", "a locked gate", "--seed", 1, "--model", model, "--json"]
    timings = []
    for checkout in filter(None, (BENCHMARKS_DIRECTORY.parent, baseline)):
        output, usage_summary = run_python(*arguments, capture=True, checkout=checkout)
        timings.append(json.loads(output.splitlines()[-1])["seconds"])
        print(f"{checkout}: {usage_summary} ({timings[-1]:.2f} s once loaded)", flush=True)
    if baseline:
        print(f"{timings[1] / timings[0]:.2f} times as fast as the baseline, once loaded")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sonnets", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--lines", type=int, help="random lines in `responsiveness` (10) and `generation` (200)")
    parser.add_argument("--stock", type=int, help="how many of those lines stock beam search also runs (5)")
    parser.add_argument("--avx2", action="store_true", help="limit every library to AVX2; --lines 10 --stock 3")
    parser.add_argument("--baseline", type=Path, help="a checkout of another version, which also writes the sonnet")
    args = parser.parse_args()
    os.environ.update(AVX2_ENVIRONMENT if args.avx2 else {})
    script_options = [args.sonnets, "--model", args.model, "--seed", args.seed]
    script_options += ["--lines", 10, "--stock", 3] if args.avx2 else []
    for option, value in (("--lines", args.lines), ("--stock", args.stock)):
        script_options += [] if value is None else [option, value]
    command_options = ["--seed", 1, "--model", args.model]
    with tempfile.TemporaryDirectory() as os.environ["BARD_HOME"]:
        directory = Path(os.environ["BARD_HOME"])
        write_inputs(args.sonnets, args.seed, directory)
        for part in args.only:
            print(f"\n## {part}", flush=True)
            match part:
                case "launch":
                    time_launch(args.model)
                case "sonnet":
                    time_sonnet(args.model, args.baseline)
                case "commands":
                    time_commands(build_model_free_commands(directory))
                case "line-commands":
                    time_commands(build_line_commands(directory), *command_options)
                case "poem-commands":
                    time_commands(build_poem_commands(directory), *command_options)
                case "editor":
                    run_script(part, "--verse", directory / "long.txt", "--limits")
                case "library":
                    time_libraries()
                case "words":
                    run_script(part)
                case _:
                    run_script(part, *script_options)


if __name__ == "__main__":
    main()
