"""Rejects arguments with lone surrogates, which UTF-8 and the tokenizer cannot encode."""

import argparse
import re

from bard_desktop.common.errors import BardError

_SURROGATE = re.compile("[\ud800-\udfff]")


def validate_arguments(args: argparse.Namespace) -> None:
    """Raise BardError if a string argument is not valid UTF-8. A `Path` may contain arbitrary bytes."""
    for name, value in vars(args).items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str) and _SURROGATE.search(item):
                raise BardError(f"the {name.replace('_', '-')} argument is not valid UTF-8: {item!a}")
