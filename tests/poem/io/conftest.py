from pathlib import Path

import pytest

from bard_desktop.poem.io.loader import read_poems


@pytest.fixture
def verse():
    """Return the 14 lines of a model-written sonnet, without indentation."""
    rows = (Path(__file__).parents[1] / "samples" / "ladder.txt").read_text("utf-8").splitlines()
    return [row.strip() for row in rows[3:] if row]


@pytest.fixture
def import_poems(tmp_path, verse):
    """Import a template in which {v} is the sonnet, {q1} to {q3} are its quatrains and {0} to {13} are its lines."""

    def import_template(template, suffix=".txt"):
        quatrains = {f"q{number + 1}": "\n".join(verse[4 * number : 4 * number + 4]) for number in range(3)}
        path = tmp_path / f"poem{suffix}"
        path.write_text(template.format(*verse, v="\n".join(verse), **quatrains), "utf-8")
        return read_poems(path)

    return import_template


@pytest.fixture
def import_poem(import_poems):
    def import_template(template, suffix=".txt"):
        [poem] = import_poems(template, suffix)
        return poem

    return import_template
