"""The pronouns that a brief's grammatical person excludes from generated text."""

from bard_desktop.poem.model import Person, Poem
from bard_desktop.prosody.tokenizer import extract_normalized_words

_FIRST_SINGULAR = frozenset({"i", "i'd", "i'll", "i'm", "i've", "me", "mine", "my", "myself", "methinks", "methought"})
_FIRST_PLURAL = frozenset({"we", "we'd", "we'll", "we're", "we've", "us", "our", "ours", "ourselves", "let's"})
_SECOND = frozenset(
    {"you", "you'd", "you'll", "you're", "you've", "your", "yours", "yourself", "yourselves"}
    | {"thou", "thee", "thy", "thine", "thyself", "ye"}
)
_EXCLUDED_PRONOUNS = {
    Person.SECOND: _FIRST_SINGULAR,
    Person.FIRST_PLURAL: _FIRST_SINGULAR,
    Person.THIRD: _FIRST_SINGULAR | _FIRST_PLURAL,
    Person.NONE: _FIRST_SINGULAR | _FIRST_PLURAL | _SECOND,
}
_MINING_WORDS = frozenset({"mine", "mines", "miner", "miners", "mining"})


def find_excluded_pronouns(poem: Poem) -> frozenset[str]:
    """Return the normalized words that the person of `poem` excludes, less "mine" if the topic is mining."""
    brief = poem.brief
    pronouns = _EXCLUDED_PRONOUNS.get(brief.person, frozenset())
    brief_words = extract_normalized_words(" ".join([poem.title, brief.theme, brief.summary, *brief.plan]))
    return pronouns if _MINING_WORDS.isdisjoint(brief_words) else pronouns - {"mine"}
