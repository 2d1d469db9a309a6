import json

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.words.vocabulary import load_vocabulary

TEMPLATES = json.loads((RESOURCES_DIRECTORY / "templates.json").read_bytes())
PUNCTUATION = ",.;:?!—"


def is_token_match(item, token):
    name, word = item.rstrip(PUNCTUATION), token.rstrip(PUNCTUATION).lower()
    is_literal_match = name.lower() == ("a" if word == "an" else word)
    return item[len(name) :] == token[len(word) :] and (name in load_vocabulary()[word].tags or is_literal_match)


def test_templates_are_unique_and_meet_minimum_count():
    assert len({template["pattern"] for template in TEMPLATES}) == len(TEMPLATES) >= 120


def test_template_examples_match_their_patterns():
    for template in TEMPLATES:
        pairs = zip(template["pattern"].split(), template["example"].split(), strict=True)
        assert all(is_token_match(*pair) for pair in pairs), template


def test_template_examples_are_iambic_pentameter():
    meter, pronouncer = Meter.from_name("iambic pentameter"), Pronouncer()
    for template in TEMPLATES:
        assert scan_line(template["example"], meter, pronouncer).verdict in ("regular", "varied"), template


def test_templates_end_with_terminator_only_if_closing():
    for template in TEMPLATES:
        assert set() < set(template["places"]) <= {"opening", "continuing", "closing"}
        assert ("closing" in template["places"]) == template["pattern"].endswith((".", "?", "!")), template
