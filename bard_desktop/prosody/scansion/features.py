"""Feature extraction for the scansion model. A cost is the weighted sum of (name, value) features.

The feature names, and the kind and prominence strings in them, are keys of the bundled weights.json, which
tools/scansion/ fits. Changing one requires refitting.
"""

from functools import cache

from bard_desktop.prosody.pronunciation import corpus_statistics
from bard_desktop.prosody.pronunciation.phones import Pronunciation

Features = list[tuple[str, float]]

# For each class of monosyllabic function word: its prior probability of being on a beat, and its members.
_FUNCTION_WORD_CLASSES = {
    "article": (0.05, "the a an th' th t'"),
    "possessive": (0.15, "my thy his her its our your their whose"),
    "preposition": (0.4, "of to in on at by for from with through till o' i' wi' thro' thro "
        "'mid mid 'neath o'er 'gainst"),
    "conjunction": (0.3, "and or but nor as if than that though tho tho' ere lest since while whilst &"),
    "subject": (0.4, "i thou he she it we ye you they 't i'm i'll i've i'd he's he'd he'll she's she'd she'll it's "
        "we're we've we'll we'd you're you've you'll you'd they're they've they'll they'd thou'rt 'tis tis 'twas twas "
        "'twere 'twill 'twould that's there's"),
    "object": (0.5, "me thee him us them 'em"),
    "auxiliary": (0.35, "am is are art was wast were wert be been do does dost doth did didst have has hast hath had "
        "hadst can canst could couldst may mayst may'st might must shall shalt should shouldst will wilt would "
        "wouldst"),
    "question": (0.45, "who whom which what when where why how whence"),
    "determiner": (0.45, "this these those all some no each such one both mine thine more most"),
    "adverb": (0.55, "not so too then there now here yet still thus up out down off like let once just"),
    "cry": (0.4, "o oh ah lo"),
}  # fmt: skip
_KIND_BY_FUNCTION_WORD = {word: kind for kind, (_, words) in _FUNCTION_WORD_CLASSES.items() for word in words.split()}
_LIGHT_WORD_LIST = (
    "upon into unto onto within without about among amongst amid amidst against along around before behind below "
    "beneath beside between beyond over under after until although unless because whether either neither any every "
    "almost also sometimes whereon wherein whereof whereby therein thereby therefore wherefore "
    "very cannot even only ever being itself myself thyself himself herself themselves"
)
_LIGHT_WORDS = frozenset(_LIGHT_WORD_LIST.split())
# Rarity caps. These changes were productive in their period, so any word may take them, whatever its corpus count.
_MAX_RARITY_BY_CHANGE = {"sounded": 2.5, "stretched": 2.5, "clipped": 1.2}
_CONTENT_BEAT_PROBABILITY = 0.8

# Prominence of each syllable kind, as used in the features of adjacent syllables.
PROMINENCE_BY_KIND = {
    **dict.fromkeys(("content", "main"), "strong"),
    **dict.fromkeys(("light main", "second", "far second", "question", "determiner", "adverb", "cry"), "mid"),
    **dict.fromkeys(
        ("possessive", "preposition", "conjunction", "subject", "object", "auxiliary", "far slack"), "weak"
    ),
    **dict.fromkeys(("article", "slack"), "slack"),
    "given stress": "strong",
    "given slack": "slack",
    "given far slack": "weak",
}
# A neighbor is encoded as its prominence, prefixed with "," after a pause, or as LINE_EDGE at either end of the line.
LINE_EDGE = "edge"


def classify_syllables(word: str, stress: str) -> tuple[str, ...]:
    """Return a key of PROMINENCE_BY_KIND for each syllable of the normalized `word` with the pattern `stress`."""
    if len(stress) == 1:
        return (_KIND_BY_FUNCTION_WORD.get(word, "content"),)
    return _classify_polysyllable(stress, word in _LIGHT_WORDS)


@cache
def _classify_polysyllable(stress: str, is_light: bool) -> tuple[str, ...]:
    kinds = []
    for index, digit in enumerate(stress):
        adjacent_digits = stress[max(index - 1, 0) : index] + stress[index + 1 : index + 2]
        if digit == "1":
            kinds.append("light main" if is_light else "main")
        elif digit == "2":
            kinds.append("second" if "1" in adjacent_digits else "far second")
        else:
            kinds.append("slack" if "1" in adjacent_digits or "2" in stress[index + 1 : index + 2] else "far slack")
    return tuple(kinds)


@cache
def get_natural_beats(kinds: tuple[str, ...]) -> str:
    """Return the default beat pattern of syllables of these `kinds`, independent of any meter."""
    return "".join(["1" if kind in ("content", "main", "light main", "far second") else "0" for kind in kinds])


def is_promoted(kind: str, beat: str) -> bool:
    return beat == "1" and PROMINENCE_BY_KIND[kind] in ("weak", "slack")


def is_function_word(word: str) -> bool:
    return word in _KIND_BY_FUNCTION_WORD


def get_beat_log_odds(word: str) -> float:
    """Return the log odds that the monosyllable `word` is on a beat, with the prior of its word class."""
    return corpus_statistics.compute_beat_log_odds(
        word,
        _FUNCTION_WORD_CLASSES[_KIND_BY_FUNCTION_WORD[word]][0]
        if word in _KIND_BY_FUNCTION_WORD
        else _CONTENT_BEAT_PROBABILITY,
    )


def extract_pronunciation_features(pronunciation: Pronunciation, is_triple: bool) -> Features:
    """Return the features of choosing `pronunciation`. `is_triple` is true for anapestic and dactylic meters."""
    features = [
        ("rarity", min(pronunciation.rarity, _MAX_RARITY_BY_CHANGE.get(pronunciation.change, pronunciation.rarity)))
    ]
    if pronunciation.change:
        features += [("changed", 1.0), (f"change|{pronunciation.change}", 1.0)]
        features += [(f"triple|change|{pronunciation.change}", 1.0)] * is_triple
        features += [("changed|guessed", 1.0)] * pronunciation.guessed
    return features


def extract_strain_features(kinds: tuple[str, ...], index: int, is_triple: bool) -> Features:
    """Return the context-free features of reversing the natural beat of syllable `index` in a word of these `kinds`."""
    kind = kinds[index]
    names = [f"strain|{kind}", f"strain|{PROMINENCE_BY_KIND[kind]}|{'triple' if is_triple else 'duple'}"]
    if len(kinds) > 1:
        names.append(f"strain|{kind}|{'last' if index == len(kinds) - 1 else 'inner' if index else 'first'}")
    return [(name, 1.0) for name in names]


def extract_word_features(word: str) -> Features:
    """Return the lexical features of reversing the natural beat of the monosyllable `word`."""
    return (
        [("lean|small", get_beat_log_odds(word)), (f"word|{word}", 1.0)]
        if is_function_word(word)
        else [("lean|content", get_beat_log_odds(word))]
    )


def extract_context_features(kind: str, before: str, after: str, is_monosyllable: bool) -> Features:
    """Return the features of reversing a word's first or last syllable, of this `kind`.

    `before` and `after` encode its neighbors, and are "" on a side that is inside the word.
    """
    prominence = PROMINENCE_BY_KIND[kind] if is_monosyllable else f"part {PROMINENCE_BY_KIND[kind]}"
    names = [f"before|{before}|{prominence}", f"after|{prominence}|{after}"]
    if before == LINE_EDGE or before.startswith(","):
        names += [f"opens|{kind}", f"opens|{kind}|{after}"]
    if after == LINE_EDGE or after.startswith(","):
        names.append(f"closes|{kind}")
    if is_monosyllable:
        names.append(f"between|{before}|{prominence}|{after}")
    return [(name, 1.0) for name in names]


def extract_opening_features(word: str) -> Features:
    """Return the features of reversing the natural beat of the line-initial monosyllable `word`."""
    return [(f"first word|{word}", 1.0)] if is_function_word(word) else [("lean|first", get_beat_log_odds(word))]


def extract_gap_features(foot: str, previous_gap: str, gap: int, has_pause: bool) -> Features:
    """Return the features of `gap` slack syllables before a beat.

    `previous_gap` is the preceding gap's length as a string: "^" at the start of the line, and prefixed with "^" if
    that gap is line-initial.
    """
    regular_gap = 1 if foot in ("iambic", "trochaic") else 2
    if previous_gap == "^":
        return [(f"{foot}|opening|{gap}", 1.0)]
    names = [f"{foot}|{previous_gap}|{gap}"] if (previous_gap, gap) != (str(regular_gap), regular_gap) else []
    if gap != regular_gap:
        names.append(f"gap|{regular_gap}|{gap}")
        names += [f"gap|{regular_gap}|{gap}|pause"] * has_pause
        names += [f"gap|{regular_gap}|{previous_gap}|{gap}"]
    return [(name, 1.0) for name in names]


def extract_ending_features(foot: str, previous_gap: str, gap: int) -> Features:
    """Return the features of `gap` slack syllables after the last beat."""
    return [(f"{foot}|ending|{gap}", 1.0), (f"{foot}|{previous_gap}|ending|{gap}", 1.0)]
