import random
import re
from dataclasses import replace

import pytest

from bard_desktop.generation.requests import GenerationOptions, InfeasibleRequestError, LineRequest
from bard_desktop.generation.scoring.ngram_filter import NgramFilter
from bard_desktop.poem.model import Brief
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.remote.errors import ServerError

VALID_LINES = [
    "A dog is nosing litter in the park.",
    "A man has chained the gate and left a mark.",
    "The empty stalls are shuttered, cold and stark.",
    "A man is coiling rope. The spaniels bark.",
]
LONG_LINE = "A man is slowly stacking benches in the park."


def format_response(*lines):
    return "".join(f"- {line}\n" for line in lines)


def get_texts(candidates):
    return [candidate.text for candidate in candidates]


def test_suggest_lines_sends_poem_instruction_and_voice(start_server, create_writer, create_poem, sonnet):
    server, poem = start_server(VALID_LINES[0]), create_poem(brief=Brief("autumn", author="Thomas Hardy"))
    create_writer(server).suggest_lines(LineRequest(poem, 2, count=1, instruction="mention a dog"))
    for expected in (*sonnet, "mention a dog", "Thomas Hardy", "autumn", "“dark” in line 1", "10 syllables"):
        assert expected in server.prompts[0]


def test_suggest_lines_sends_validation_errors_to_server(start_server, create_writer, create_poem):
    faults = {
        LONG_LINE: "12 syllables",
        "The window behind me faces the park.": "syllables",
        "A man is stacking benches in the shed.": "“shed” does not rhyme with “dark” in line 1",
        "A man is stacking benches in the dark.": "“dark” sounds the same as",
        "A man is sweeping ashes in the park.": "“ashes” must not be used",
        "A dog is nosing litter in the pier park.": "11 syllables",
        "Somebody stacks the benches in the park.": "opens on a stress",
        "A man has stacked 10 benches in the park.": "the character '1'",
        "A awning flaps and rattles in the park.": "wrong article",
        "And thou art stacking benches in the park.": "a modern voice",
    }
    server = start_server(format_response(*faults), format_response(*VALID_LINES))
    request = LineRequest(create_poem({2: ""}), 2, GenerationOptions(banned=("ash",)), count=2)
    assert sorted(get_texts(create_writer(server).suggest_lines(request))) == sorted(VALID_LINES[:2])
    assert len(server.prompts) == 2
    for line, fault in faults.items():
        assert re.search(rf"{re.escape(line)} \[.*{fault}", server.prompts[1])


def test_suggest_lines_stops_after_three_rounds(start_server, create_writer, create_poem):
    server = start_server(LONG_LINE)
    with pytest.raises(InfeasibleRequestError, match="last fault: 12 syllables"):
        create_writer(server).suggest_lines(LineRequest(create_poem(), 2, GenerationOptions(seed=7)))
    assert [body["seed"] for body in server.bodies] == [7, 8, 9]


def test_suggest_lines_streams_and_disconnects_when_complete(start_server, create_writer, create_poem):
    server, batches = start_server(lambda handler: handler.stall_response(format_response(*VALID_LINES))), []
    create_writer(server).suggest_lines(LineRequest(create_poem(), 2, count=3), batches.append)
    assert list(map(get_texts, batches)) == [[line] for line in VALID_LINES[:3]]
    assert server.client_disconnected.wait(30)


def test_suggest_lines_keeps_candidates_after_a_server_error(start_server, create_writer, create_poem):
    writer = create_writer(start_server(VALID_LINES[0], lambda handler: handler.send_json(500, {"error": "crashed"})))
    assert get_texts(writer.suggest_lines(LineRequest(create_poem(), 2))) == VALID_LINES[:1]
    assert "crashed" in writer.messages[0]


@pytest.mark.parametrize(
    ("fields", "response", "expected"),
    [
        ({"replace_span": (9, 17)}, "a man is tarring benches, in the park!", "A man is tarring benches in the park."),
        ({"keep": "A Man, ... the park?"}, "a man half drunk, is crossing the park.", None),
        (
            {"keep": "A Man, ... the park?"},
            "a man his dog, are lost inside the park.",
            "A Man, his dog, are lost inside the park?",
        ),
        ({"end_word": "bark"}, VALID_LINES[3], VALID_LINES[3]),
        ({"required": ("rope",)}, VALID_LINES[3], VALID_LINES[3]),
        (
            {"instruction": "make it a question"},
            "Is that a man still sweeping in the park?",
            "Is that a man still sweeping in the park?",
        ),
        ({"instruction": "lose the dog"}, VALID_LINES[2], VALID_LINES[2]),
        (
            {"template": "THE JJ NNS ARE VBG IN THE NN"},
            "The yellow leaves are falling in the park.",
            "The yellow leaves are falling in the park.",
        ),
        ({"like": "A man is stacking benches in the park."}, VALID_LINES[2], None),
        ({"template": "new", "seen": (VALID_LINES[1],)}, VALID_LINES[1], None),
        (
            {"required": ("Kowalski",)},
            "Kowalski stacks the benches in the park.",
            "Kowalski stacks the benches in the park.",
        ),
    ],
)
def test_suggest_lines_enforces_request_constraints(
    start_server, create_writer, create_poem, fields, response, expected
):
    # The first line is valid verse, but meets none of the requests.
    decoy = "The dog has found a bone, and leaves its mark." if "like" in fields else VALID_LINES[0]
    writer, request = (
        create_writer(start_server(format_response(decoy, response))),
        LineRequest(create_poem(), 2, **fields),
    )
    if expected:
        assert get_texts(writer.suggest_lines(request)) == [expected]
    else:
        with pytest.raises(InfeasibleRequestError):
            writer.suggest_lines(request)


def test_suggest_lines_accepts_feminine_rhyme(start_server, create_writer, create_poem):
    line, poem = (
        "A man is stacking benches with his daughter.",
        create_poem({0: "The ferry leaves a scar across the water"}),
    )
    assert get_texts(create_writer(start_server(line)).suggest_lines(LineRequest(poem, 2, count=1))) == [line]


def test_suggest_lines_rejects_a_copied_line(start_server, create_writer, create_poem):
    line = "Rough winds do shake the darling buds of May,"
    assert NgramFilter().contains_training_ngram(line)
    poem = create_poem({0: "The ferry leaves the harbor every day", 2: ""})
    with pytest.raises(InfeasibleRequestError, match="copies a run of words"):
        create_writer(start_server(line)).suggest_lines(LineRequest(poem, 2, GenerationOptions(inversions=True)))


def test_suggest_lines_rewrites_a_pair(start_server, create_writer, create_poem):
    first, second = "The ferry sounds its horn and clears the pier", "The kiosk has run out of bread and beer."
    server = start_server(format_response(first, f"{first} / {VALID_LINES[0]}", f"{first} / {second}"))
    (candidate,) = create_writer(server).suggest_lines(LineRequest(create_poem(), 2, pair=True))
    assert (candidate.text, candidate.partner) == (second, (0, first))
    assert "line 1: “pier” does not rhyme with “park”" in server.prompts[1]


def test_suggest_lines_repairs_overlong_line_with_repair_writer(start_server, create_writer, create_poem, engine):
    near_miss = "A dog is slowly nosing litter in the park."
    writer = create_writer(start_server(near_miss), repair_writer=engine)
    (candidate,) = writer.suggest_lines(LineRequest(create_poem({2: ""}), 2, count=1))
    assert len(scan_line(candidate.text, Meter("iambic", 5), Pronouncer()).beats) == 10
    assert len(set(candidate.text.split()) & set(near_miss.split())) >= 4
    assert "Mended" in candidate.summary


def generate_random_response(rng, vocabulary):
    """Return valid lines, mutated lines and noise, in the formats that models use."""
    rows = []
    for _ in range(20):
        words = rng.choice(VALID_LINES).split()
        for _ in range(rng.randrange(3)):
            index = rng.randrange(len(words))
            words[index : index + rng.randrange(2)] = rng.sample(vocabulary, rng.randrange(2))
        decoration = rng.choice(["- {}", "- {}", "3. {}", "* **{}**", '- "{}"', "{}", "- {} (10 syllables)", "```{}"])
        rows.append(decoration.format(" ".join(words)))
    return "\n".join(rows)


def test_suggest_lines_returns_only_valid_lines_for_random_responses(start_server, create_writer, create_poem, sonnet):
    rng, pronouncer = random.Random(0), Pronouncer()
    vocabulary = [*" ".join(sonnet).split(), "<b>", "\x00", "12", "雨", "…", "/", "'", "—", "ropes", "zzxq", "\u202e"]
    vocabulary += ["\ud83d", "\ufdfa", "&"]
    writer = create_writer(
        start_server(lambda handler: handler.send_completion(generate_random_response(rng, vocabulary)))
    )
    base_request = LineRequest(create_poem(), 2, count=12)
    requests = {
        r".*": base_request,
        r"A man\b.*": replace(base_request, keep="A man ..."),
        r".* bark\W*": replace(base_request, end_word="bark"),
        r".*\b(?i:dog)\b.*": replace(base_request, required=("dog",)),
        r"(?!.*\b(?i:ropes?|dogs?)\b).*": replace(base_request, options=GenerationOptions(banned=("rope", "dog"))),
        r"A .+ in the park\.": replace(base_request, replace_span=(2, 25)),
    }
    shown_counts = dict.fromkeys(requests, 0)
    for pattern, request in [*requests.items()] * 2:
        try:
            candidates = writer.suggest_lines(request)
        except InfeasibleRequestError, ServerError:
            continue
        shown_counts[pattern] += len(candidates)
        assert (
            len({extract_normalized_words(text) for text in [*get_texts(candidates), sonnet[2]]}) == len(candidates) + 1
        )
        for text in get_texts(candidates):
            scansion = scan_line(text, Meter("iambic", 5), pronouncer)
            assert scansion.verdict.is_metrical and len(scansion.beats) == 10, text
            assert classify_rhyme(text, sonnet[0], pronouncer) is RhymeKind.PERFECT, text
            assert re.fullmatch(pattern, text) and re.fullmatch(r"[A-Za-z ,.;:?!—…'\"]+", text), text
    assert all(shown_counts.values())
