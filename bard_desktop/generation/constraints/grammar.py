"""The constraint for a part-of-speech template, including subject-verb agreement."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

from bard_desktop.generation.constraints.automaton import Constraint, Transition
from bard_desktop.generation.constraints.templates import TAG_DESCRIPTIONS, Template
from bard_desktop.generation.lexicon import Lexicon, SymbolSet
from bard_desktop.generation.punctuation import PUNCTUATION
from bard_desktop.prosody.tokenizer import normalize_word, split_words

Persons = frozenset[str]
"""A set of agreement classes: "I", "thou", "one" (third person singular) and "many" (plurals and "you")."""
ALL_PERSONS: Persons = frozenset({"I", "thou", "one", "many"})

_PERSON_BY_PRONOUN = {"i": "I", "thou": "thou", "he": "one", "she": "one", "it": "one"} | dict.fromkeys(
    ("we", "you", "ye", "they"), "many"
)
_PRONOUN_ITEMS = ("PRP", *_PERSON_BY_PRONOUN)
_NOMINATIVE_PRONOUNS = ("i", "thou", "he", "she", "we", "they")
_PERSONS_BY_IRREGULAR_VERB = {"am": {"I"}, "are": {"many"}, "was": {"I", "one"}, "were": {"many"}}
_PERSON_BY_NOUN_TAG = {"NN": "one", "ABNN": "one", "NNP": "one", "NNS": "many"}
_PERSONS_BY_VERB_TAG = {
    "VBZ": {"one"},
    "VBP": {"I", "many"},
    "VBD": ALL_PERSONS - {"thou"},
    "MD": ALL_PERSONS - {"thou"},
}
_FINITE_TAGS = set(_PERSONS_BY_VERB_TAG)
_SINGULAR_DETERMINERS = ("a", "an", "this", "that", "each", "every", "another", "either", "neither")
_PLURAL_DETERMINERS = ("these", "those", "both")
_CLAUSE_OPENERS = {"when", "while", "if", "because", "though", "although", "that", "where", "until", "as", "before",
                   "after", "since", "unless", "how", "why", "what", "but", "so"}  # fmt: skip
# These match a verb tag only if a complement follows.
_AUXILIARIES = ("am", "is", "are", "was", "were", "been", "does", "did", "doth", "dost")


def _get_item_tags(item: str, lexicon: Lexicon) -> frozenset[str]:
    entry = lexicon.entries.get(lexicon.symbol_ids.get(item, -1))
    return entry.tags if entry else frozenset({item})


def _is_finite_verb(items: tuple[str, ...], index: int, lexicon: Lexicon) -> bool:
    tags = _get_item_tags(items[index], lexicon)
    if items[index] in TAG_DESCRIPTIONS or tags <= _FINITE_TAGS:
        return bool(tags & _FINITE_TAGS)
    # An ambiguous literal, such as "have" or "made", is finite only directly after a pronoun.
    return bool(tags & _FINITE_TAGS) and index > 0 and items[index - 1] in _PRONOUN_ITEMS


def find_agreement_pairs(items: tuple[str, ...], lexicon: Lexicon) -> list[tuple[int, int]]:
    """Return (subject index, verb index) for each pair of `items` that must agree."""
    pairs: list[tuple[int, int]] = []
    subject_index, is_governed = None, False
    for index, item in enumerate(items):
        tags = _get_item_tags(item, lexicon)
        if item in _PRONOUN_ITEMS and pairs[-1:] != [(index, index - 1)]:
            later_indices = range(index + 1, len(items))
            verb_index = next(
                (later for later in later_indices if "RB" not in _get_item_tags(items[later], lexicon)), None
            )
            if verb_index is not None and _is_finite_verb(items, verb_index, lexicon):
                subject_index, is_governed = index, True
        elif item in _PERSON_BY_NOUN_TAG and not is_governed:
            subject_index = index
        elif _is_finite_verb(items, index, lexicon):
            if item == "were" and {"if", "though"} & set(items[:index]):
                pass  # The subjunctive agrees with any subject.
            elif subject_index is not None:
                pairs.append((subject_index, index))
            elif items[-1] == "?" and items[index + 1] in _PRONOUN_ITEMS:
                pairs.append((index + 1, index))
            subject_index, is_governed = None, True
        elif item in PUNCTUATION or item in _CLAUSE_OPENERS or "CC" in tags:
            # Agreement is not enforced for a coordinated subject, or across punctuation.
            is_governed = subject_index is not None and "CC" in tags
            subject_index = None
        elif tags & {"IN", "TO", "VB", "VBG", "VBN"} and item not in ("the", "a"):
            is_governed = True
    return pairs


def _get_agreement_classes(symbol: int, item: str, lexicon: Lexicon) -> Persons:
    """Return the agreement classes of the subject or verb `symbol` when it fills `item`."""
    key, entry = lexicon.keys[symbol], lexicon.entries[symbol]
    if item in _PERSON_BY_NOUN_TAG:
        return frozenset({_PERSON_BY_NOUN_TAG[item]})
    if item in _PRONOUN_ITEMS:
        return frozenset({_PERSON_BY_PRONOUN[key]} if key in _PERSON_BY_PRONOUN else ())
    if key in _PERSONS_BY_IRREGULAR_VERB:
        return frozenset(_PERSONS_BY_IRREGULAR_VERB[key])
    if entry.archaic and key.endswith(("st", "rt", "lt")):
        return frozenset({"thou"})
    tags = {item} if item in TAG_DESCRIPTIONS else entry.tags
    return frozenset().union(*(_PERSONS_BY_VERB_TAG.get(tag, ()) for tag in tags))


@lru_cache(maxsize=256)
def _group_by_person(item: str, symbols: SymbolSet, lexicon: Lexicon) -> dict[Persons, SymbolSet]:
    groups: dict[Persons, list[int]] = {}
    for symbol in lexicon.unpack_mask(symbols).nonzero()[0].tolist():
        groups.setdefault(_get_agreement_classes(symbol, item, lexicon), []).append(symbol)
    return {persons: lexicon.pack_symbols(members) for persons, members in groups.items()}


class TemplateConstraint(Constraint):
    """Requires the line to match `template`. The state is (index of the next item, remaining agreement classes)."""

    name = "the template"
    reads_punctuation = True
    initial_state = (0, ALL_PERSONS)

    def __init__(self, template: Template, lexicon: Lexicon) -> None:
        self._items, self._lexicon = template.items, lexicon
        self._pairs = find_agreement_pairs(self._items, lexicon)
        self.item_symbols = [self._get_item_symbols(index) for index in range(len(self._items))]

    def _get_item_symbols(self, index: int) -> SymbolSet:
        lexicon, item = self._lexicon, self._items[index]
        if item not in TAG_DESCRIPTIONS:
            return lexicon.look_up_symbols(["a", "an"] if item in ("a", "an") else [item])
        symbols = lexicon.by_tag.get(item, 0)
        if item == "PRP" and not any(index in pair for pair in self._pairs):
            return symbols & ~lexicon.look_up_symbols(_NOMINATIVE_PRONOUNS)
        if item == "DT":
            noun = next((later for later in self._items[index:] if later in _PERSON_BY_NOUN_TAG), None)
            return symbols & ~lexicon.look_up_symbols(_SINGULAR_DETERMINERS if noun == "NNS" else _PLURAL_DETERMINERS)
        next_items = self._items[index + 1 : index + 2]
        if item.startswith("VB") and not (next_items and next_items[0].startswith(("JJ", "VB", "RB"))):
            return symbols & ~lexicon.look_up_symbols(_AUXILIARIES)
        return symbols

    def get_transitions(self, state: tuple[int, Persons]) -> Iterable[Transition]:
        index, allowed_persons = state
        if index == len(self._items):
            # If the template has no final punctuation, `PunctuationConstraint` determines it.
            if self._items[-1] not in PUNCTUATION:
                yield Transition(self._lexicon.punctuation, state)
        elif pair := next((pair for pair in self._pairs if index in pair), None):
            groups = _group_by_person(self._items[index], self.item_symbols[index], self._lexicon)
            for persons, symbols in groups.items():
                if persons & allowed_persons:
                    yield Transition(symbols, (index + 1, ALL_PERSONS if index == max(pair) else persons))
        else:
            yield Transition(self.item_symbols[index], (index + 1, allowed_persons))

    def is_accepting(self, state: tuple[int, Persons]) -> bool:
        return state[0] == len(self._items)

    def consume_literal(self, state: tuple[int, Persons], text: str) -> Iterable[tuple[Hashable, float]]:
        """Match `text` item by item from `state`. A word that is not in the lexicon matches any tag."""
        keys_by_offset = {word.start: normalize_word(word.text) for word in split_words(text)}
        keys_by_offset |= {offset: character for offset, character in enumerate(text) if character in PUNCTUATION}
        states: set = {state}
        for _, key in sorted(keys_by_offset.items()):
            if symbol := self._lexicon.look_up_symbols([key]):
                transitions = (transition for current in states for transition in self.get_transitions(current))
                states = {transition.state for transition in transitions if transition.symbols & symbol}
            else:
                states = {
                    (index + 1, ALL_PERSONS)
                    for index, _ in states
                    if index < len(self._items) and self._items[index] in TAG_DESCRIPTIONS
                }
        return [(next_state, 0.0) for next_state in sorted(states, key=lambda pair: (pair[0], sorted(pair[1])))]

    def get_syllable_range(self) -> tuple[int, int]:
        """Return the minimum and maximum syllable count of a line that matches the template."""
        patterns = self._lexicon.by_beat_pattern.items()
        lengths = [[len(beats) for beats, words in patterns if words & symbols] or [0] for symbols in self.item_symbols]
        return sum(map(min, lengths)), sum(map(max, lengths))
