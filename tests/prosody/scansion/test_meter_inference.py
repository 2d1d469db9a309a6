"""Tests of `infer_meters`. The sample verse is model-written."""

import pytest

from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import infer_meters

PRONOUNCER = Pronouncer()
POEMS = {
    "iambic pentameter": """The ferry leaves the harbour every night,
        And takes a load of apples to the town.
        Over the bay the last remaining light
        Lies on the water while the sun goes down.""",
    "trochaic tetrameter": """Lanterns swing along the river,
        Boats are knocking at the landing,
        In the reeds the herons shiver,
        Grey and patient, always standing.""",
    "anapestic tetrameter": """And the wind in the wheat was the sound of the sea,
        And the moon was a boat on the top of the hill,
        The dog was asleep at the foot of the tree,
        And the wheel had stopped turning for good at the mill.""",
    "dactylic tetrameter": """Over the water the swallows are gathering,
        Counting the days till the end of the heat,
        Under the window the roses are withering,
        Dropping their petals all over the street.""",
}
BALLAD = """The miller had a daughter fair,
    She kept a spotted hen,
    And every time it ran away
    She brought it home again.

    It ran away on Christmas Eve,
    The snow was lying deep,
    She found it in the stable straw
    Among the huddled sheep."""
FREE = """I have been meaning to tell you about the refrigerator,
    how it hums
    all night in the apartment like somebody trying to remember a telephone number.
    Yesterday
    the landlord came up with a flashlight and a box of fuses
    and stood there listening.
    It is not broken, he said, it is only very old and has a great deal on its mind.
    Then he left."""


@pytest.mark.parametrize("name", POEMS)
def test_infer_meters_detects_each_foot(name):
    meter, line_meters = infer_meters(POEMS[name].splitlines(), PRONOUNCER)
    assert (meter.name, set(line_meters)) == (name, {meter})


def test_infer_meters_detects_alternating_line_lengths():
    _, line_meters = infer_meters(BALLAD.splitlines(), PRONOUNCER)
    assert [meter.foot_count for meter in line_meters[:4] + line_meters[5:]] == [4, 3] * 4


def test_infer_meters_assigns_poem_meter_to_incomplete_line():
    meter, line_meters = infer_meters([*POEMS["iambic pentameter"].splitlines(), "The captain keeps"], PRONOUNCER)
    assert line_meters[-1] == meter


@pytest.mark.parametrize("texts", [FREE.splitlines(), [" ".join(FREE.split())], [], ["", "* * *"]])
def test_infer_meters_returns_none_for_free_verse_prose_and_empty_input(texts):
    assert infer_meters(texts, PRONOUNCER) == (None, [None] * len(texts))


@pytest.mark.parametrize(
    "poem",
    [
        "soap / towel / comb / the bus / no / the other bus / soap",
        "Mist on the allotments / somebody's kettle / beginning to sing",
        "i was going to call / but then it got late / and then it was Thursday / sorry / how is the cat",
        "My aunt collects spoons from places she has never been. / People bring them. / She has Peru twice.",
    ],
)
def test_infer_meters_returns_none_for_short_informal_poem(poem):
    assert infer_meters(poem.split(" / "), PRONOUNCER)[0] is None


def test_infer_meters_detects_unrhymed_pentameter_from_one_line():
    assert infer_meters(["The ferry leaves the harbour every night"], PRONOUNCER)[0].name == "iambic pentameter"


def test_infer_meters_preserves_long_third_line_of_four_line_limerick():
    poem = [
        "There was a young man from Peru,",
        "Who slept in a leaking canoe;",
        "When it sank in the night, he awoke in a fright,",
        "And he paddled to shore with his shoe.",
    ]
    assert [meter.foot_count for meter in infer_meters(poem, PRONOUNCER)[1]] == [3, 3, 4, 3]
