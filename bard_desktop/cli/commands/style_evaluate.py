"""The `bard style evaluate` command."""

import argparse
from pathlib import Path

from bard_desktop.cli.generation_options import add_model_option, ensure_model_downloaded
from bard_desktop.cli.output import print_result, print_status
from bard_desktop.common.errors import BardError
from bard_desktop.common.paths import get_user_directory
from bard_desktop.evaluation.metrics import (
    DEFAULT_CLASSIFIER,
    MIN_CLASS_SIZE,
)
from bard_desktop.evaluation.runner import EvaluationConfig, EvaluationRunner, EvaluationStage

STAGES = tuple(stage.value for stage in EvaluationStage)


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a folder with seven_authors.jsonl and henley_rossetti.jsonl")
    add_model_option(parser)
    parser.add_argument("--untuned", action="store_true", help="test the base model, without its adapter")
    parser.add_argument("--no-voice-adapters", action="store_true", help="test without each poet's own adapter")
    parser.add_argument("--no-diction", action="store_true", help="test without each poet's diction table")
    parser.add_argument("--no-stanzas", action="store_true", help="sample every voice as free verse, which is faster")
    parser.add_argument("--poems", type=int, default=100, help="poems each as Whitman and as Kipling (100)")
    parser.add_argument("--each", type=int, default=15, help="poems an author for the seven-way test; 0 skips it (15)")
    parser.add_argument("--only", nargs="+", choices=STAGES, default=STAGES, help="the stages to run (all)")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="where generated poems are kept, for later runs")
    parser.add_argument("--rotate", action="store_true", help="test each third in turn: three times the fine-tuning")
    parser.add_argument("--classifier", default=DEFAULT_CLASSIFIER, metavar="MODEL", help="the encoder to fine-tune")
    parser.add_argument("--seed", type=int, default=0)


def run_command(args: argparse.Namespace) -> None:
    if args.each < 0 or args.poems < (MIN_CLASS_SIZE if "compare" in args.only else 0):
        raise BardError(f"--poems must be at least {MIN_CLASS_SIZE}, and --each at least 0")
    config = EvaluationConfig(
        corpus_directory=args.corpus,
        cache_file=args.cache or get_user_directory() / "imitations.jsonl",
        stages=frozenset(map(EvaluationStage, args.only)),
        model_name=args.model,
        uses_adapters=not args.untuned,
        uses_voice_adapters=not args.no_voice_adapters,
        uses_diction=not args.no_diction,
        uses_stanzas=not args.no_stanzas,
        classifier_name=args.classifier,
        comparison_sample_count=args.poems,
        attribution_sample_count=args.each,
        fold_count=3 if args.rotate else 1,
        seed=args.seed,
    )
    for report in EvaluationRunner(config, ensure_model_downloaded, print_status).run_stages():
        print_result(args, report.to_dict(), str(report))
