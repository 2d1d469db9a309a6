"""`bard line`: generate candidates for one line of a poem."""

import argparse
import time
from pathlib import Path

from bard_desktop.cli.generation_options import (
    add_generation_options,
    apply_poem_options,
    build_generation_options,
    load_writer,
)
from bard_desktop.cli.output import print_result
from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import split_word_list
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import NEW_TEMPLATE, Candidate, LineRequest
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.user_dictionary import load_user_dictionary
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words
lazy from bard_desktop.generation.editing.plan import validate_line_request


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("number", type=int, metavar="N", help="the verse line, from 1")
    parser.add_argument("--count", type=int, default=8, help="how many candidates (8)")
    parser.add_argument(
        "--template", default="", help=f'such as "THE JJ NN OF NN", or "{NEW_TEMPLATE}" for another grammar'
    )
    parser.add_argument("--keep", default="", metavar="TEXT", help='words to keep, with "..." for each gap')
    parser.add_argument("--replace", default="", metavar="PHRASE", help="change only this word or phrase of the line")
    parser.add_argument("--instruction", default="", metavar="TEXT", help='such as "mention the kitchen drawer"')
    parser.add_argument("--end-word", default="", metavar="WORD")
    parser.add_argument(
        "--require", action="extend", type=split_word_list, default=[], metavar="WORDS", help="use these"
    )
    parser.add_argument("--mend", action="store_true", help="make a small change so that it scans and rhymes")
    parser.add_argument("--pair", action="store_true", help="rewrite the line together with its rhyme partner")
    parser.add_argument("--like", default="", metavar="LINE", help="more like this line")
    parser.add_argument("--seen", action="append", default=[], metavar="LINE", help="do not offer this one again")
    parser.add_argument("--why", action="store_true", help="show each candidate's scansion, rhyme and score")
    add_generation_options(parser)


def _resolve_row(poem: Poem, args: argparse.Namespace) -> int:
    written_rows = poem.written_rows
    if not written_rows and not poem.form:
        raise BardError(f"{args.file}: it has no verse; give --form to start from nothing")
    first_row = written_rows[0] if written_rows else poem.first_verse_row
    rows = PoemView.from_poem(poem, first_row, Pronouncer(poem.british, load_user_dictionary())).rows
    if not 1 <= args.number <= len(rows):
        raise BardError(f"{args.file}: there is no line {args.number}; the poem's lines run from 1 to {len(rows)}")
    return rows[args.number - 1]


def _find_phrase(text: str, args: argparse.Namespace) -> tuple[int, int]:
    """Return the range of the only occurrence in `text` of the words of `args.replace`."""
    words, phrase = split_words(text), extract_normalized_words(args.replace)
    keys = extract_normalized_words(text)
    spans = [
        (words[index].start, words[index + len(phrase) - 1].end)
        for index in range(len(words))
        if phrase and keys[index : index + len(phrase)] == phrase
    ]
    if len(spans) > 1:
        spans = [(start, end) for start, end in spans if text[start:end] == args.replace.strip()] or spans
    if not spans:
        raise BardError(f"{args.file}: line {args.number} does not contain “{args.replace}”: give whole words of it")
    if len(spans) > 1:
        raise BardError(
            f"{args.file}: “{args.replace}” occurs {len(spans)} times in line {args.number}: "
            "add a neighbouring word, or mark the gap with --keep"
        )
    return spans[0]


def _format_candidate(candidate: Candidate, with_reasons: bool) -> str:
    text = candidate.text + (f"  /  {candidate.partner[1]}" if candidate.partner else "")
    text += "  (weak)" * candidate.is_weak
    return text + "".join(f"\n    {reason}" for reason in candidate.reasons if with_reasons)


def run_command(args: argparse.Namespace) -> None:
    poem = apply_poem_options(read_poem(args.file), args)
    row = _resolve_row(poem, args)
    request = LineRequest(
        poem,
        row,
        build_generation_options(args),
        required=tuple(args.require),
        seen=tuple(args.seen),
        count=args.count,
        template=args.template,
        keep=args.keep,
        end_word=args.end_word,
        mend=args.mend,
        pair=args.pair,
        like=args.like,
        instruction=args.instruction,
        replace_span=_find_phrase("".join(poem.texts[row : row + 1]), args) if args.replace else None,
    )
    # Reject invalid and infeasible requests before loading the model.
    validate_line_request(request)
    writer = load_writer(args)
    start_time = time.perf_counter()
    candidates = writer.suggest_lines(request)
    seconds = round(time.perf_counter() - start_time, 3)
    # A candidate that changes the partner unasked does not rhyme with the poem as it stands.
    alternatives = [candidate for candidate in candidates if candidate.partner and not request.pair]
    record = {
        "candidates": [candidate.to_dict() for candidate in candidates if candidate not in alternatives],
        "alternatives": [candidate.to_dict() for candidate in alternatives],
        "model": writer.model_name,
        "seconds": seconds,
    }
    print_result(args, record, "\n".join(_format_candidate(candidate, args.why) for candidate in candidates))
