import pytest

from bard_desktop.generation.constraints.lexical import GAP
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.poem.model import Brief, Person, Poem


def create_line_context(person, theme=""):
    poem = Poem(form="blank-verse", brief=Brief(theme, person=person))
    request_context = load_request_context(poem, GenerationOptions())
    return LineContext(request_context, PoemView.from_poem(poem, 0, request_context.pronouncer), 0, False)


@pytest.mark.parametrize(
    ("person", "theme", "expected_words"),
    [
        (Person.ANY, "", "my mine our your her"),
        (Person.FIRST, "", "my mine our your her"),
        (Person.SECOND, "", "our your her"),
        (Person.FIRST_PLURAL, "", "our your her"),
        (Person.THIRD, "", "your her"),
        (Person.THIRD, "coal miners", "mine your her"),
        (Person.NONE, "", "her"),
    ],
)
def test_line_context_excludes_pronouns_of_other_persons(person, theme, expected_words):
    line_context = create_line_context(person, theme)
    look_up_symbols = line_context.request_context.lexicon.look_up_symbols
    specs = {word: LineSpec(first_words=look_up_symbols([word])) for word in ("my", "mine", "our", "your", "her")}
    assert " ".join(word for word, spec in specs.items() if line_context.is_feasible(spec)) == expected_words


def test_line_context_allows_typed_and_required_pronouns():
    line_context = create_line_context(Person.THIRD)
    assert line_context.is_feasible(LineSpec(pattern=("I told", GAP, "me")))
    assert line_context.is_feasible(LineSpec(required=("my",)))
