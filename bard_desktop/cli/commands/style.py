"""`bard style`: list, train, remove and evaluate voices."""

import argparse
import os
import shlex
import sys
from pathlib import Path

lazy import psutil

from bard_desktop.cli.commands import style_evaluate
from bard_desktop.cli.generation_options import add_model_option, ensure_model_downloaded
from bard_desktop.cli.output import print_result, print_status
from bard_desktop.common.errors import BardError
from bard_desktop.inference.catalog import ModelSpec, find_model
from bard_desktop.training.progress import Progress
from bard_desktop.voices.importer import import_poems
from bard_desktop.voices.store import UserVoice, VoiceExistsError, list_user_voices
from bard_desktop.voices.voice import load_bundled_voices
lazy from bard_desktop.training.voice_trainer import train_voice


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_list_voices, model="")
    actions = parser.add_subparsers(metavar="ACTION")

    def add_action(name: str, handler: object, description: str) -> argparse.ArgumentParser:
        action_parser = actions.add_parser(name, help=description, description=description)
        action_parser.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON, an object a line"
        )
        action_parser.set_defaults(handler=handler)
        return action_parser

    add_model_option(add_action("list", _list_voices, "list the voices, and how far your own are trained"))
    train = add_action(
        "train", _train_voice, "make a voice from your poems and train it, resume, or retrain an outdated one"
    )
    train.add_argument("name", help="what to call the voice")
    train.add_argument("paths", nargs="*", type=Path, metavar="POEMS", help="folders, poems, or tagged or JSONL files")
    train.add_argument("--author", default="", help="whose poems to take, where the files name several poets")
    train.add_argument("--replace", action="store_true", help="replace a voice of this name, and its training")
    train.add_argument("--examples-only", action="store_true", help="make the voice, and leave training for later")
    train.add_argument("--background", action="store_true", help="low priority, no download, and progress as JSON")
    add_model_option(train)
    add_action("remove", _remove_voice, "delete one of your own voices, but not the poems it came from").add_argument(
        "name"
    )
    style_evaluate.configure_parser(
        add_action("evaluate", style_evaluate.run_command, "test how well the voices pass for the poets")
    )


def run_command(args: argparse.Namespace) -> None:
    args.handler(args)


def _print_voice(
    args: argparse.Namespace, user_voice: UserVoice, spec: ModelSpec, extra_fields: dict[str, object]
) -> None:
    state, description = user_voice.read_training_state(spec), user_voice.description
    record = {
        "name": user_voice.name,
        "about": description,
        "own": True,
        "trained": state.has_adapter,
        "outdated": state.is_outdated,
        "model": spec.name,
    }
    text = f"{user_voice.name}: {description} ({state})"
    if state.is_outdated:
        arguments = [f"--model={spec.name}"] * bool(args.model) + ["--"] * user_voice.name.startswith("-")
        command = shlex.join(["bard", "style", "train", *arguments, user_voice.name])
        text += f"\n  It still works. To retrain it from its stored poems, run: {command}"
    print_result(args, record | (state.result.to_dict() if state.result else {}) | extra_fields, text)


def _list_voices(args: argparse.Namespace) -> None:
    spec = find_model(args.model)
    for voice in load_bundled_voices():
        record = {"name": voice.name, "about": voice.description, "own": False, "trained": bool(spec.adapter)}
        print_result(args, record | {"model": spec.name}, f"{voice.name}: {voice.description}")
    for user_voice in list_user_voices():
        _print_voice(args, user_voice, spec, {})


def _remove_voice(args: argparse.Namespace) -> None:
    user_voice = UserVoice.from_name(args.name)
    user_voice.remove_files()
    print_result(args, {"name": user_voice.name, "removed": True}, f"Removed {user_voice.name}.")


def _train_voice(args: argparse.Namespace) -> None:
    if args.background:
        _lower_process_priority()
    spec, skipped = find_model(args.model), tuple[str, ...]()
    if (
        not args.paths
        and Path(args.name).exists()
        and args.name not in (user_voice.name for user_voice in list_user_voices())
    ):
        raise BardError(f"give the voice a name first, as in: bard style train Mine {args.name}")
    user_voice = UserVoice.from_name(args.name)
    if args.paths:
        imported = import_poems(args.paths)
        skipped = imported.skipped
        for reason in skipped:
            print_status(f"Skipped: {reason}")
        try:
            user_voice.create_from_poems(imported.select_by_author(args.author), args.replace)
        except VoiceExistsError as error:
            raise BardError(f"{error}: choose another name, or pass --replace") from error
    elif args.replace:
        raise BardError("--replace needs the poems to make the voice from")
    user_voice.require_existing_voice()
    if not (args.examples_only or user_voice.read_training_state(spec).current_result):
        if not args.background:
            ensure_model_downloaded(spec)
            print_status(
                f"{user_voice.name} can be used already. Ctrl+C stops training, and the same command goes on with it."
            )
        train_voice(
            user_voice,
            spec,
            _print_progress_json if args.background else _ProgressPrinter().print_progress,
            print_status,
        )
    _print_voice(args, user_voice, spec, {"poems": len(user_voice.read_poems()), "skipped": skipped})


def _lower_process_priority() -> None:
    """Lower the CPU priority. Call before any thread starts, because Linux sets the priority per thread."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def _print_progress_json(progress: Progress) -> None:
    # If the parent window has exited, this write raises BrokenPipeError, which stops the training.
    print_status(progress.to_json())


class _ProgressPrinter:
    """Prints progress on standard error at each stage change and each 5% step."""

    def __init__(self) -> None:
        self._last_step = ("", 0)

    def print_progress(self, progress: Progress) -> None:
        if (step := (progress.stage, int(progress.fraction * 20))) != self._last_step:
            self._last_step = step
            print_status(f"{progress.fraction:4.0%} {progress}")
