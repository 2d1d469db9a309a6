"""The options, model loading and continuation loop that `line`, `write` and `continue` share."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

from bard_desktop.cli.output import print_result, print_status
from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_byte_count, split_word_list
from bard_desktop.common.memory import freeze_allocations
from bard_desktop.generation.requests import (
    SLIDER_FIELDS,
    ContinueRequest,
    GenerationOptions,
    PaperProcedure,
    PlanRequest,
)
from bard_desktop.generation.writer import Writer, request_plan
from bard_desktop.inference.platform_info import DEVICE_LABELS
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.italics import format_underscores
from bard_desktop.poem.model import Person, Poem
from bard_desktop.poem.stanzas import apply_form, split_footer, split_printed_blocks
from bard_desktop.remote.address import parse_server_address
lazy from bard_desktop.engine import GenerationEngine
lazy from bard_desktop.generation.tasks.continuation import validate_continue_request
lazy from bard_desktop.inference.catalog import ModelSpec, find_model
lazy from bard_desktop.inference.download import download_model
lazy from bard_desktop.remote.client import ServerClient, select_model
lazy from bard_desktop.remote.writer import ServerWriter

_PERSONS = {person.value or "any": person for person in Person}
_SLIDER_HELP = {
    "theme_strength": "how near the theme words stay; 1 bars all others",
    "alliteration": "favour words that open on the same sound",
    "internal_rhyme": "favour rhymes inside a line",
    "repetition": "how hard to avoid repeated words",
    "surprise": "from safe to surprising",
    "blend_share": "the second voice's share",
}


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="", help="a hub name or a folder; by default, the best that fits")


def add_generation_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--theme", help="a word or a phrase")
    parser.add_argument("--summary", help="what the poem is about, in a sentence")
    parser.add_argument("--title")
    parser.add_argument("--person", choices=_PERSONS, help="the grammatical person; none is impersonal")
    parser.add_argument("--tone", help="such as wry, elegiac or comic")
    parser.add_argument("--author", help="a voice from `bard style list`")
    parser.add_argument("--blend", default="", metavar="AUTHOR", help="a second voice")
    parser.add_argument("--form", help="shakespearean, petrarchan, free, ..., or a scheme and meter")
    parser.add_argument("--seed", type=int, help="one seed gives one result")
    add_model_option(parser)
    parser.add_argument("--device", choices=DEVICE_LABELS, default="auto", help="where the model runs (auto)")
    parser.add_argument(
        "--server", metavar="URL", help="write with an OpenAI-compatible server; --model chooses among its models"
    )
    parser.add_argument(
        "--allow-remote-server", action="store_true", help="let --server be another computer, and send the poem there"
    )
    parser.add_argument("--mend-model", metavar="MODEL", help="with --server: load this model to mend near misses")
    for name in SLIDER_FIELDS:
        option, default = f"--{name.replace('_', '-')}", GenerationOptions().to_dict()[name]
        parser.add_argument(
            option, type=float, default=default, metavar="0..1", help=f"{_SLIDER_HELP[name]} ({default})"
        )
    parser.add_argument("--slant-rhymes", action="store_true", help="allow slant rhymes")
    parser.add_argument("--feminine-endings", action="store_true", help="allow an extra weak syllable at the end")
    parser.add_argument("--inversions", action="store_true", help="allow an opening trochee")
    parser.add_argument(
        "--ban", action="extend", type=split_word_list, default=[], metavar="WORDS", help="never use these"
    )
    parser.add_argument("--vectors", default="", metavar="FILE", help="your own fastText vectors, for the theme")


def add_poem_options(parser: argparse.ArgumentParser) -> None:
    add_generation_options(parser)
    parser.add_argument(
        "--plan", action="append", metavar="ITEM", help="what a stanza does, and its concrete things; repeat for each"
    )
    parser.add_argument(
        "--draft-plan", action=argparse.BooleanOptionalAction, help="let the model draft a plan first, and write to it"
    )
    parser.add_argument("--quick", action="store_true", help="search less widely")
    parser.add_argument("--paper", action="store_true", help="follow the Mechanical Bard's procedure, with templates")
    defaults = PaperProcedure()
    parser.add_argument("-k", type=int, help=f"with --paper: templates a line ({defaults.template_count})")
    parser.add_argument("-b", type=int, help=f"with --paper: beam width ({defaults.beam_width})")
    parser.add_argument(
        "--threshold", type=float, help=f"with --paper: least log-probability a syllable ({defaults.threshold})"
    )


def build_generation_options(args: argparse.Namespace) -> GenerationOptions:
    names = (*SLIDER_FIELDS, "slant_rhymes", "feminine_endings", "inversions", "blend", "vectors", "seed")
    return GenerationOptions.from_dict({"banned": tuple(args.ban)} | {name: getattr(args, name) for name in names})


def apply_poem_options(poem: Poem, args: argparse.Namespace) -> Poem:
    """Return `poem` with its title, brief and form overridden by those given in `args`."""
    brief = replace(
        poem.brief,
        theme=poem.brief.theme if args.theme is None else args.theme,
        summary=poem.brief.summary if args.summary is None else args.summary,
        author=poem.brief.author if args.author is None else args.author,
        person=poem.brief.person if args.person is None else _PERSONS[args.person],
        tone=poem.brief.tone if args.tone is None else args.tone,
    )
    poem = replace(poem, title=poem.title if args.title is None else args.title, brief=brief)
    return apply_form(poem, get_form(args.form)) if args.form else poem


def ensure_model_downloaded(spec: ModelSpec) -> None:
    """Download the model `spec` unless it is cached, and print progress on standard error in steps of 5%."""
    if spec.find_local_directory():
        return
    last_step = -1

    def print_progress(downloaded_bytes: int, total_bytes: int) -> None:
        nonlocal last_step
        if total_bytes and (step := 20 * downloaded_bytes // total_bytes) > last_step:
            last_step = step
            print_status(
                f"Downloading {spec.name}: {format_byte_count(downloaded_bytes)} of {format_byte_count(total_bytes)}"
            )

    download_model(spec, print_progress)


def load_engine(model: str, device_name: str) -> GenerationEngine:
    spec = find_model(model)
    ensure_model_downloaded(spec)
    with freeze_allocations():
        return GenerationEngine(spec, notify_user=print_status, device_name=device_name)


def load_writer(args: argparse.Namespace) -> Writer:
    """Return the writer specified by `args`, which uses a model server or a local model."""
    if args.server is None:
        if args.mend_model is not None or args.allow_remote_server:
            raise BardError("--mend-model and --allow-remote-server apply only with --server")
        return load_engine(args.model, args.device)
    address = parse_server_address(args.server)
    if not (address.is_loopback or args.allow_remote_server):
        raise BardError(f"{address.disclosure}; to accept that, add --allow-remote-server")
    client = ServerClient(address, args.allow_remote_server)
    model_name = select_model(client, args.model.strip())
    if not args.model.strip():
        print_status(f"Writing with {model_name}.")
    repair_writer = None if args.mend_model is None else load_engine(args.mend_model, args.device)
    return ServerWriter(client, model_name, lambda message: print_status(message) if message else None, repair_writer)


def _replace_plan(poem: Poem, items: Sequence[str]) -> Poem:
    return replace(poem, brief=replace(poem.brief, plan=tuple(items)))


def run_continuation(args: argparse.Namespace, request: ContinueRequest) -> None:
    paper, defaults = None, PaperProcedure()
    if args.paper or (args.k, args.b, args.threshold) != (None, None, None):
        paper = PaperProcedure(
            template_count=defaults.template_count if args.k is None else args.k,
            beam_width=defaults.beam_width if args.b is None else args.b,
            threshold=defaults.threshold if args.threshold is None else args.threshold,
        )
    if args.plan and args.draft_plan:
        raise BardError("--plan and --draft-plan are mutually exclusive: use one of them")
    poem, footer = split_footer(request.poem)
    if args.plan or args.draft_plan:
        poem = _replace_plan(poem, args.plan or ())
    request = replace(request, poem=poem, options=build_generation_options(args), quick=args.quick, paper=paper)
    validate_continue_request(request)
    writer = load_writer(args)
    start_time, notes = time.perf_counter(), []
    if args.draft_plan or (args.draft_plan is None and request.needs_default_plan):
        items = request_plan(writer, PlanRequest(poem, request.options), is_optional=not args.draft_plan)
        poem = _replace_plan(poem, items)
        for number, item in enumerate(items, 1):
            print_status(f"Plan {number}: {item}")
    for generated_line in writer.continue_poem(replace(request, poem=poem)):
        poem = generated_line.apply_to_poem(poem)
        if sys.stderr.isatty():
            print_status(generated_line.text)
        if generated_line.note:
            notes.append(generated_line.note)
            print_status(generated_line.note)
    poem = replace(poem, lines=poem.lines + footer)
    seconds = round(time.perf_counter() - start_time, 3)
    lines = [line.text for line in poem.verse]
    record = {"title": poem.title, "lines": lines, "model": writer.model_name, "seconds": seconds, "notes": notes}
    record |= {"person": poem.brief.person, "tone": poem.brief.tone, "plan": list(poem.brief.plan)}
    texts = [format_underscores(line.text, line.italic_spans) for line in poem.lines]
    paragraphs = ["\n".join(texts[row] for row in block) for block in split_printed_blocks(poem)]
    print_result(args, record, "\n\n".join(filter(None, [poem.title, *paragraphs])))
