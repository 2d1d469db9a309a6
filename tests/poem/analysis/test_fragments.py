import pytest

from bard_desktop.poem.analysis.fragments import infer_fragment_form
from bard_desktop.poem.model import Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer


@pytest.mark.parametrize(
    ("end_words", "expected"),
    [
        ("day way", "shakespearean"),
        ("day night light way clay height", "petrarchan"),
        ("day way clay night light rock", "aaabb..., iambic pentameter"),
    ],
)
def test_infer_fragment_form_returns_extendable_form(end_words, expected):
    lines = tuple(Line(f"And then at last we turned and saw the {word}.") for word in end_words.split())
    form = infer_fragment_form(Poem(lines=lines), Pronouncer())
    assert form.name == expected
    assert form.length is None or form.length > len(lines)
