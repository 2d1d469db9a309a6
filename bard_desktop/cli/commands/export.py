"""`bard export`: write poems as text, PDF or DOCX. No display is required."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from bard_desktop.cli.output import print_result
from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.options import ExportOptions, Layout, PaperSize, WorksheetOptions
from bard_desktop.poem.export.poem_export import PoemExport
from bard_desktop.poem.io.loader import read_poems
from bard_desktop.ui.export.writer import load_default_options, resolve_punctuation, validate_output_path, write_export


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="poems: .bard, .txt, .md, .docx or .odt")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help="a .txt, .pdf or .docx file")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists and is not an input")
    parser.add_argument("--layout", choices=list(map(str, Layout)), default=Layout.READING, help="default: reading")
    parser.add_argument("--paper", type=str.lower, choices=list(map(str, PaperSize)), help="default: as in the window")
    parser.add_argument("--blind", action="store_true", help="leave the poet's name out of the text and the metadata")
    parser.add_argument("--name", help="the name on a manuscript, for poems with no byline")
    parser.add_argument(
        "--contact", action="append", metavar="LINE", help="a line of a manuscript's contact block; may be repeated"
    )
    parser.add_argument("--solid", action="store_true", help="leave no gaps between the form's stanzas")
    parser.add_argument(
        "--keep-punctuation", action="store_true", help="leave straight quotes and hyphens as typed in PDF and DOCX"
    )
    group = parser.add_argument_group("options of --layout worksheet")
    group.add_argument("--instructions", default="", metavar="TEXT", help="replace the default instructions")
    group.add_argument("--lines", default="", metavar="RANGES", help="the lines to include, such as 1-4,9")
    group.add_argument("--worked-line", action="store_true", help="mark the first line as an example")
    group.add_argument("--answer-key", action="store_true", help="add an answer key, with feet and caesuras")


def run_command(args: argparse.Namespace) -> None:
    validate_output_path(args.output, args.files)
    if not args.force and os.path.lexists(args.output):
        raise BardError(f"Cannot export to {args.output}: it already exists. Pass --force to replace it.")
    options = _build_options(args)
    document = ExportDocument(
        tuple(poem_export for path in args.files for poem_export in _load_poem_exports(path, options)), options
    )
    poem_count = len(document.poem_exports)
    write_export(document, args.output, args.files)
    record = {"output": str(args.output), "poems": poem_count, "layout": options.layout, "blind": options.blind}
    print_result(args, record, f"Exported {format_quantity(poem_count, 'poem')} to {args.output}")


def _build_options(args: argparse.Namespace) -> ExportOptions:
    defaults = load_default_options()
    worksheet = WorksheetOptions(args.instructions, args.lines, args.worked_line, args.answer_key)
    if worksheet != WorksheetOptions() and args.layout != Layout.WORKSHEET:
        raise BardError("--instructions, --lines, --worked-line and --answer-key need --layout worksheet.")
    options = replace(
        defaults,
        layout=Layout(args.layout),
        paper=PaperSize(args.paper or defaults.paper),
        blind=args.blind,
        name=defaults.name if args.name is None else args.name,
        contact="\n".join(args.contact) if args.contact else defaults.contact,
        form_gaps=not args.solid,
        worksheet=worksheet,
    )
    return options if args.keep_punctuation else resolve_punctuation(options, args.output.suffix)


def _load_poem_exports(path: Path, options: ExportOptions) -> list[PoemExport]:
    poems = read_poems(path)
    poem_exports = []
    for number, poem in enumerate(poems, 1):
        try:
            poem_exports.append(build_poem_export(poem, options))
        except BardError as error:
            raise BardError(f"{path}{f', poem {number}' * (len(poems) > 1)}: {error}") from error
    return poem_exports
