import pytest

from bard_desktop.generation.requests import ContinueRequest, GenerationOptions
from bard_desktop.generation.tasks.voice_forms import apply_voice_form
from bard_desktop.poem.analysis.analyzer import analyze_poem
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.voices.registry import find_voice
from bard_desktop.voices.voice import load_bundled_voices

COMMON_MEASURE = [
    "The ferry leaves the harbor wall",
    "And turns toward the west.",
    "The gulls upon the water call",
    "And settle down to rest.",
]
TETRAMETER_COUPLET = ["The ferry leaves the harbor wall,", "The gulls upon the water call."]
FREE_VERSE = ["nobody comes", "the refrigerator is humming its one unforgivable note again,", "okay", "so I wait."]


def build_request(author, texts=(), form="free", extent="poem", **options):
    poem = Poem(lines=tuple(map(Line, texts)), form=form, brief=Brief(theme="winter", author=author))
    return ContinueRequest(poem, max(len(texts) - 1, 0), extent, GenerationOptions(**options), quick=True)


def select_forms(author, texts=(), **options):
    return {apply_voice_form(build_request(author, texts, seed=seed, **options)).poem.form for seed in range(12)}


def test_bundled_stanzas_are_rhymed_repeating_forms():
    for voice in load_bundled_voices():
        assert bool(voice.stanza_counts) == (voice.name not in ("Contemporary", "Walt Whitman", "Emily Dickinson"))
        for name, _ in voice.stanza_counts:
            form = get_form(name)
            assert (form.name, form.repeats, bool(form.meters)) == (name, True, True)
            assert form.get_rhyme_index(form.period - 1) is not None


@pytest.mark.parametrize("author", ["Byron", "Hardy", "Kipling"])
def test_apply_voice_form_samples_stanza_form_by_seed(author):
    forms = select_forms(author)
    assert len(forms) > 2
    assert forms <= dict(find_voice(author).stanza_counts).keys()
    assert apply_voice_form(build_request(author, seed=5)) == apply_voice_form(build_request(author, seed=5))


@pytest.mark.parametrize(
    ("texts", "expected_form"),
    [
        (COMMON_MEASURE, "common-measure"),
        ([*COMMON_MEASURE, "", "The night"], "common-measure"),
        ([*TETRAMETER_COUPLET, ""], "aabb..., iambic tetrameter"),
    ],
)
def test_apply_voice_form_selects_form_matching_existing_lines(texts, expected_form):
    assert select_forms("Hardy", texts) == {expected_form}


def test_apply_voice_form_preserves_existing_meter_if_no_form_matches():
    assert select_forms("Shakespeare", [TETRAMETER_COUPLET[0], "And turns its back upon the town,", ""]) == {
        "quatrains, iambic tetrameter"
    }


def test_apply_voice_form_allows_extending_requested_line():
    forms = select_forms("Hardy", ["I stood beside the gate"], extent="line")
    assert all(get_form(name).meter.foot_count > 3 for name in forms)


@pytest.mark.parametrize(
    "continue_request",
    [
        build_request("Whitman"),
        build_request(""),
        build_request("Hardy", form="haiku"),
        build_request("Hardy", FREE_VERSE),
        build_request("Hardy", ["word " * 5000]),
        build_request("Hardy", blend="Whitman", blend_share=0.8),
    ],
)
def test_apply_voice_form_returns_other_requests_unchanged(continue_request):
    assert apply_voice_form(continue_request) is continue_request


def test_continue_poem_satisfies_rhyme_and_meter_of_voice_form(engine):
    request = build_request("Kipling", [*COMMON_MEASURE, "", ""], extent="stanza", seed=1)
    poem = request.poem
    for line in engine.continue_poem(request):
        poem = line.apply_to_poem(poem)
    rows = list(filter(None, analyze_poem(poem.texts, get_form("common-measure"), Pronouncer()).rows))
    assert (len(rows), poem.form) == (8, "free")
    assert all(row.scansion.verdict.is_metrical and not row.missed_rhyme for row in rows)
