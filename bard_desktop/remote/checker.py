"""Verification of arbitrary text against every constraint of a line, with a description of each violation."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.automaton import Constraint
from bard_desktop.generation.constraints.grammar import TemplateConstraint
from bard_desktop.generation.constraints.lexical import (
    EndWordConstraint,
    PunctuationConstraint,
    RequiredWordConstraint,
    VocabularyConstraint,
    get_last_word,
)
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import (
    LengthConstraint,
    build_beat_patterns,
    count_syllables,
    has_unstressed_ending,
)
from bard_desktop.generation.constraints.rhyme import describe_end_word, find_rhyme_gains
from bard_desktop.generation.constraints.validation import validate_line
from bard_desktop.generation.poem_view import MAX_CONTEXT_LINE_LENGTH, has_optional_capital
from bard_desktop.generation.punctuation import PUNCTUATION, has_sentence_end
from bard_desktop.generation.requests import Candidate, ScorePart
from bard_desktop.generation.scoring.line_scorer import build_candidate
from bard_desktop.generation.scoring.penalties import compute_style_penalty
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_rhyme
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words
from bard_desktop.prosody.words.vocabulary import get_lemma, is_offensive
from bard_desktop.remote.kept_text import AlignedLine, align_kept_text

_NON_VERSE_CHARACTER = re.compile(r"[^A-Za-zÀ-ÖØ-öø-ž ,.;:?!—–…'‘’\"“”()-]")


@dataclass(frozen=True)
class CheckResult:
    text: str
    faults: tuple[str, ...] = ()
    """One phrase for each violated constraint. Empty if and only if `candidate` is set."""
    candidate: Candidate | None = None
    is_near_miss: bool = False
    """Whether the only fault is one of meter or of rhyme."""

    def format_feedback(self) -> str:
        return f"{self.text[:MAX_CONTEXT_LINE_LENGTH]} [{'; '.join(self.faults)}]"


def _accepts_literals(constraint: Constraint, texts: Iterable[str]) -> bool:
    states: set[Hashable] = {constraint.initial_state}
    for text in texts:
        states = {next_state for state in states for next_state, _ in constraint.consume_literal(state, text)}
    return any(map(constraint.is_accepting, states))


@dataclass(frozen=True)
class LineChecker:
    """Checks lines for the position of `line_context`. Unlike the search, it accepts words outside the lexicon."""

    line_context: LineContext
    specs: Sequence[LineSpec]
    """Alternatives that differ in their kept text. A line must satisfy one of them."""
    source_text: str = ""
    """The user's text that is edited. A line may share its opening stress, and its offensive words."""
    excluded_words: Sequence[str] = ()
    limits_free_verse_length: bool = True

    def check_text(self, text: str) -> CheckResult:
        """Return the violations of `text` or, if none, a candidate with the poem's letter case and kept text."""
        text = text.strip()
        if len(text) > MAX_CONTEXT_LINE_LENGTH or not split_words(text):
            return CheckResult(text, ("not one line of verse",))
        results = []
        for spec in self.specs:
            if line := align_kept_text(text, spec.pattern, spec.allows_empty_gaps):
                results.append(self._check_aligned_line(spec, line))
                if results[-1].candidate:
                    return results[-1]
        kept_texts = (" ".join(literal or "___" for literal in spec.pattern) for spec in self.specs[-2:])
        return results[0] if results else CheckResult(text, (f"must match “{'” or “'.join(kept_texts)}”",))

    def _check_aligned_line(self, spec: LineSpec, line: AlignedLine) -> CheckResult:
        line_context, kept_text = self.line_context, "".join([*spec.kept_texts, *spec.required])
        text = line.text if spec.pattern[0] else self._match_initial_case(line.text)
        if characters := [found for found in _NON_VERSE_CHARACTER.findall(text) if found not in kept_text]:
            return CheckResult(text, (f"contains the character {characters[0]!r}: use only words and punctuation",))
        has_generated_end = not get_last_word(spec.pattern[-1] or "")
        generated_words = extract_normalized_words(" ".join(line.gap_texts))
        form_faults = (*self._find_length_faults(spec, text), *self._find_rhyme_faults(text, has_generated_end))
        other_faults = (
            *self._find_word_faults(spec, generated_words, has_generated_end),
            *self._find_structure_faults(spec, text),
            *(self._find_end_word_faults(text) if has_generated_end else ()),
        )
        if form_faults or other_faults:
            return CheckResult(
                text, form_faults + other_faults, is_near_miss=len(form_faults) == 1 and not other_faults
            )
        if not (validated := validate_line(line_context, spec, text)):
            return CheckResult(text, ("copies a run of words from an existing poem",))
        meter_cost = validated.scansion.cost if validated.scansion.verdict.is_metrical else 0.0
        parts = {
            ScorePart.METER: -SCORING.scansion_cost_weight * meter_cost,
            ScorePart.STYLE: -compute_style_penalty(text, line_context.view, line_context.line_index),
        }
        return CheckResult(text, candidate=build_candidate(line_context, spec, validated, parts))

    def _match_initial_case(self, text: str) -> str:
        start = split_words(text)[0].start
        start += not text[start].isalnum()
        if self.line_context.view.is_capitalized(self.line_context.line_index):
            return text[:start] + text[start : start + 1].upper() + text[start + 1 :]
        return text[:start] + text[start].lower() + text[start + 1 :] if has_optional_capital(text) else text

    def _find_length_faults(self, spec: LineSpec, text: str) -> Iterator[str]:
        line_context = self.line_context
        constraint = line_context.build_constraints(spec)[0]
        if isinstance(constraint, LengthConstraint):
            if self.limits_free_verse_length and not _accepts_literals(constraint, [text]):
                syllable_count = count_syllables(text, line_context.request_context.pronouncer)
                yield f"{syllable_count} syllables; needs {constraint.name}"
        elif line_context.meter and (fault := self._describe_meter_fault(line_context.meter, spec, text)):
            yield fault

    def _describe_meter_fault(self, meter: Meter, spec: LineSpec, text: str) -> str:
        line_context = self.line_context
        options, pronouncer = line_context.request_context.options, line_context.request_context.pronouncer
        scansion = scan_line(text, meter, pronouncer, line_context.view.lines[line_context.line_index].corrections)
        beats, lengths = scansion.beats, set(map(len, build_beat_patterns(meter, feminine=False, inversions=False)))
        count = f"{len(beats)} syllables"
        if not scansion.verdict.is_metrical:
            if spec.lenient and count_syllables(text, pronouncer) - max(lengths) in (0, 1):
                return ""
            return f"{count}. {scansion.explanation} {scansion.suggested_fix}".strip().rstrip(".")
        is_length_free = spec.kept_texts and not spec.is_exact_length
        if len(beats.rstrip("0")) not in lengths and not is_length_free:
            return f"{count}; needs {max(lengths)}"
        if beats.endswith("0") and not (is_length_free or self._allows_feminine_ending(meter, spec, text)):
            return f"{count}; “{get_last_word(text)}” ends the line on an unstressed syllable"
        if meter.foot == "iambic" and beats.startswith("10") and not (options.inversions or spec.pattern[0]):
            source_text = self.source_text[:MAX_CONTEXT_LINE_LENGTH]
            if not scan_line(source_text, meter, pronouncer).beats.startswith("10"):
                return f"opens on a stress, in “{split_words(text)[0].text}”; the first syllable must be unstressed"
        return ""

    def _allows_feminine_ending(self, meter: Meter, spec: LineSpec, text: str) -> bool:
        """Return whether the options, the user's end word or a feminine partner allow `text` an unstressed ending."""
        line_context, has_kept_end = self.line_context, bool(get_last_word(spec.pattern[-1] or ""))
        options, pronouncer = line_context.request_context.options, line_context.request_context.pronouncer
        user_texts = [
            self.source_text * has_kept_end,
            line_context.required_end_word,
            *(line_context.view.texts[index] for index in line_context.partners),
        ]
        return ((options.feminine_endings or has_kept_end) and has_unstressed_ending(text, pronouncer)) or any(
            scan_line(user_text[-MAX_CONTEXT_LINE_LENGTH:], meter, pronouncer).beats.endswith("0")
            for user_text in user_texts
        )

    def _find_rhyme_faults(self, text: str, has_generated_end: bool) -> Iterator[str]:
        line_context, end_word = self.line_context, get_last_word(text)
        request_context, view = line_context.request_context, line_context.view
        if line_context.required_end_word not in ("", end_word):
            yield f"must end on “{line_context.required_end_word}”"
        accepted_kinds = {RhymeKind.PERFECT, RhymeKind.HISTORICAL} if has_generated_end else set(RhymeKind)
        # The constraint admits slant rhymes by itself if there are too few others.
        is_listed = request_context.lexicon.look_up_symbols([end_word]) & line_context.end_word_constraint.allowed
        if request_context.options.slant_rhymes or is_listed:
            accepted_kinds.add(RhymeKind.SLANT)
        for index in line_context.partners:
            kind = classify_rhyme(text, view.texts[index], request_context.pronouncer)
            if kind not in accepted_kinds:
                relations = {RhymeKind.SLANT: "is only a slant rhyme for", RhymeKind.IDENTICAL: "sounds the same as"}
                relation = relations[kind] if kind else "does not rhyme with"
                yield f"“{end_word}” {relation} {describe_end_word(view, index)}"
                return

    def _find_end_word_faults(self, text: str) -> Iterator[str]:
        line_context, end_word = self.line_context, get_last_word(text)
        view, line_index, lexicon = line_context.view, line_context.line_index, line_context.request_context.lexicon
        form = view.form
        if form.meters and lexicon.look_up_symbols([end_word]) & lexicon.dangling:
            yield f"a line cannot end on “{end_word}”"
        if end_word == get_last_word(self.source_text) or form.get_rhyme_index(line_index) is None:
            return
        opens_rhyme = not line_context.partners and bool(view.get_rhyme_partners(line_index))
        if opens_rhyme and not find_rhyme_gains(end_word, lexicon, allows_slant=False):
            yield f"no word rhymes with “{end_word}”"
        for index in view.get_context_lines(line_index):
            other_word = get_last_word(view.texts[index])
            if index in line_context.partners or form.get_refrain_source(index) == line_index:
                continue
            has_other_rhyme = opens_rhyme and form.get_rhyme_index(index) != form.get_rhyme_index(line_index)
            if end_word == other_word or (
                has_other_rhyme and classify_rhyme(end_word, other_word, lexicon.pronouncer) is RhymeKind.PERFECT
            ):
                yield f"“{end_word}” repeats the sound of {describe_end_word(view, index)}"
                return

    def _find_word_faults(self, spec: LineSpec, words: Sequence[str], has_generated_end: bool) -> Iterator[str]:
        """Check the generated `words`, and the parts of compounds, against every restriction of the vocabulary."""
        line_context, request_context = self.line_context, self.line_context.request_context
        user_words = extract_normalized_words(" ".join([self.source_text, *spec.required]))
        excluded_lemmas = set(map(get_lemma, self.excluded_words))
        restrictions = [
            constraint
            for constraint in line_context.build_constraints(spec)
            if isinstance(constraint, VocabularyConstraint | EndWordConstraint)
            and constraint is not line_context.end_word_constraint
        ]
        required_words = extract_normalized_words(" ".join(spec.required))
        for index, word in enumerate(words):
            if word in required_words or (word in user_words and is_offensive(word)):
                continue
            parts = {word, *(part.removesuffix("'s") for part in word.split("-"))}
            is_last = has_generated_end and index == len(words) - 1
            if any(not request_context.is_allowed_word(part) or get_lemma(part) in excluded_lemmas for part in parts):
                yield f"“{word}” must not be used"
            elif name := self._find_violated_restriction(restrictions, word, is_last):
                yield f"“{word}” is ruled out by {name}"

    def _find_violated_restriction(self, restrictions: Sequence[Constraint], word: str, is_last: bool) -> str:
        symbol = self.line_context.request_context.lexicon.look_up_symbols([word])
        for constraint in restrictions:
            is_allowlist = isinstance(constraint, EndWordConstraint)
            transitions = [
                transition
                for transition in constraint.get_transitions(constraint.initial_state)
                if not is_allowlist or constraint.is_accepting(transition.state) == is_last
            ]
            # A word outside the lexicon is on no list, so it passes only those that allow the rest of the symbols.
            if not any(transition.symbols & symbol if symbol else transition.symbols < 0 for transition in transitions):
                return constraint.name or "the instruction"
        return ""

    def _find_structure_faults(self, spec: LineSpec, text: str) -> Iterator[str]:
        line_context, lexicon = self.line_context, self.line_context.request_context.lexicon
        view, words = line_context.view, extract_normalized_words(text)
        if spec.template and not _accepts_literals(TemplateConstraint(spec.template, lexicon), [text]):
            yield f"does not have the grammar “{spec.template.description}”"
        for word in spec.required:
            if not _accepts_literals(RequiredWordConstraint(word, lexicon), [text]):
                yield f"lacks “{word}”"
        kept_words = extract_normalized_words(" ".join(spec.kept_texts))
        for article, word in pairwise(words):
            is_checked = article in ("a", "an") and word not in kept_words
            if is_checked and not _accepts_literals(PunctuationConstraint(lexicon, False), [article, f"{word}."]):
                yield f"“{article} {word}” has the wrong article"
        fixed_ending = spec.template.items[-1] if spec.template else spec.pattern[-1] or ""
        if line_context.must_end_sentence and not (has_sentence_end(text) or fixed_ending.endswith(PUNCTUATION)):
            yield "must end its sentence"
        for index in view.get_context_lines(line_context.line_index):
            is_refrain = view.form.get_refrain_source(index) == line_context.line_index
            if words == extract_normalized_words(view.texts[index]) and not is_refrain:
                yield f"repeats line {index + 1}"
