"""Construction of the constraints of one line, from its line index and a `LineSpec`. Needs no model."""

from dataclasses import dataclass
from statistics import median

from bard_desktop.generation.config import FREE_VERSE
from bard_desktop.generation.constraints.automaton import Constraint, ProductAutomaton
from bard_desktop.generation.constraints.grammar import TemplateConstraint
from bard_desktop.generation.constraints.lexical import (
    GAP,
    EndWordConstraint,
    FinalMarkConstraint,
    FirstWordConstraint,
    KeepPattern,
    KeptTextConstraint,
    PunctuationConstraint,
    RequiredWordConstraint,
    VocabularyConstraint,
    get_last_word,
)
from bard_desktop.generation.constraints.meter import (
    LengthConstraint,
    MeterConstraint,
    build_beat_patterns,
    count_syllables,
    has_unstressed_ending,
)
from bard_desktop.generation.constraints.templates import Template
from bard_desktop.generation.lexicon import ALL_SYMBOLS, SymbolSet
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.punctuation import PUNCTUATION
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.scoring.theme import select_theme_words
from bard_desktop.prompts import format_end_word_hint
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.tokenizer import extract_normalized_words


@dataclass(frozen=True)
class LineSpec:
    """The requirements of a line in addition to those of the form, and its prompt guidance."""

    template: Template | None = None
    pattern: KeepPattern = (GAP,)
    allows_empty_gaps: bool = False
    required: tuple[str, ...] = ()
    end_words: SymbolSet = ALL_SYMBOLS
    lenient: bool = False
    """Whether the literals of `pattern` may violate the meter."""
    has_end_word_hint: bool = False
    """Whether the prompt names the end word, which is the last word of `pattern`."""
    notes: str = ""
    """Prompt rows that describe the edit."""
    vocabulary: SymbolSet = ALL_SYMBOLS
    """The words that may be generated."""
    first_words: SymbolSet = ALL_SYMBOLS
    final_marks: tuple[str, ...] = ()
    """If any, the marks that may end the line. The empty string stands for no mark."""
    is_exact_length: bool = False
    """Whether literals must not put an extra syllable into a foot."""
    syllable_count: int | None = None
    """If set, a length that replaces the meter."""

    @property
    def kept_texts(self) -> list[str]:
        """The literals of `pattern`."""
        return [literal for literal in self.pattern if literal]

    @property
    def prompt_suffix(self) -> str:
        """The notes and the end-word hint, which directly precede the line."""
        return self.notes + (format_end_word_hint(get_last_word(self.kept_texts[-1])) if self.has_end_word_hint else "")


class LineContext:
    """The position of one line in a poem, and the constraints derived from that position."""

    def __init__(
        self,
        request_context: RequestContext,
        view: PoemView,
        line_index: int,
        must_end_sentence: bool,
        is_rhymed: bool = True,
        allows_slant: bool = False,
    ) -> None:
        """If `is_rhymed` is false, the rhyme scheme is ignored. `allows_slant` overrides the request's option."""
        self.request_context, self.view, self.line_index = request_context, view, line_index
        self.must_end_sentence = must_end_sentence
        self.meter = view.form.get_meter(line_index)
        builder = request_context.end_word_builder
        self.partners: list[int]
        """The indices of the written lines with which this line must rhyme, nearest first."""
        self.end_word_constraint, self.partners = (
            builder.build_constraint(view, line_index, allows_slant or request_context.options.slant_rhymes)
            if is_rhymed
            else (EndWordConstraint("", builder.valid_end_words), [])
        )
        self.required_end_word = view.get_required_end_word(line_index) if is_rhymed else ""
        self.context_symbols = request_context.lexicon.encode_words(" ".join(view.get_context_texts(line_index)))
        """The words of the context lines."""
        self._vocabulary_constraints = self._build_vocabulary_constraints()
        self.allowed_words = ALL_SYMBOLS
        """The words that the voice, the person and the banned words allow."""
        for constraint in (*self._vocabulary_constraints, *self._build_person_constraints(LineSpec())):
            if isinstance(constraint, VocabularyConstraint):
                self.allowed_words &= constraint.allowed
        self._meter_constraints: dict[tuple[bool, bool], MeterConstraint] = {}

    def build_constraints(self, spec: LineSpec) -> list[Constraint]:
        """Return all constraints of a line that satisfies `spec`. The first one bounds its length."""
        lexicon, end_word = self.request_context.lexicon, self.end_word_constraint
        if spec.end_words != ALL_SYMBOLS:
            allowed = end_word.allowed & spec.end_words
            end_word = EndWordConstraint(end_word.name, allowed, lambda text: False, end_word.gain)
        meter = self.meter if spec.syllable_count is None else None
        constraints: list[Constraint] = [
            self._get_meter_constraint(meter, spec) if meter else self._build_length_constraint(spec)
        ]
        if spec.vocabulary != ALL_SYMBOLS:
            constraints.append(VocabularyConstraint("", spec.vocabulary))
        if spec.first_words != ALL_SYMBOLS:
            constraints.append(FirstWordConstraint(spec.first_words))
        if spec.final_marks:
            constraints.append(FinalMarkConstraint(spec.final_marks, lexicon))
        if spec.template:
            constraints.append(TemplateConstraint(spec.template, lexicon))
        if spec.kept_texts:
            description = " … ".join(literal or "" for literal in spec.pattern).strip().replace("…  …", "…")
            name = f"the kept words “{description}”"
            constraints.append(KeptTextConstraint(name, spec.pattern, lexicon, spec.allows_empty_gaps))
        has_final_mark = spec.template is not None and spec.template.items[-1] in PUNCTUATION
        return [
            *constraints,
            end_word,
            *(RequiredWordConstraint(word, lexicon) for word in spec.required),
            *self._vocabulary_constraints,
            *self._build_person_constraints(spec),
            PunctuationConstraint(lexicon, self.must_end_sentence and not has_final_mark),
        ]

    def build_automaton(self, spec: LineSpec) -> ProductAutomaton:
        return ProductAutomaton(self.build_constraints(spec), self.request_context.lexicon)

    def is_feasible(self, spec: LineSpec) -> bool:
        """Return whether at least one line satisfies `spec` at this position."""
        return self.build_automaton(spec).is_satisfiable()

    def _get_meter_constraint(self, meter: Meter, spec: LineSpec) -> MeterConstraint:
        """Return a shared instance, so that specs reuse its cached scansions of literal text."""
        if (key := (spec.lenient, spec.is_exact_length)) not in self._meter_constraints:
            lexicon, options = self.request_context.lexicon, self.request_context.options
            # A feminine rhyme requires a feminine ending, regardless of `options.feminine_endings`.
            end_texts = filter(None, [self.required_end_word, *(self.view.texts[index] for index in self.partners)])
            has_feminine_rhyme = any(has_unstressed_ending(text, lexicon.pronouncer) for text in end_texts)
            patterns = build_beat_patterns(meter, options.feminine_endings or has_feminine_rhyme, options.inversions)
            corrections = self.view.lines[self.line_index].corrections
            self._meter_constraints[key] = MeterConstraint(meter, patterns, lexicon, corrections, *key)
        return self._meter_constraints[key]

    def _build_length_constraint(self, spec: LineSpec) -> LengthConstraint:
        """Allow 3/4 to 3/2 of the median length of the context lines, extended to fit the literals of `spec`."""
        lexicon = self.request_context.lexicon
        form_count = None if spec.lenient else self.view.form.get_syllable_count(self.line_index)
        if exact_count := spec.syllable_count or form_count:
            return LengthConstraint(exact_count, exact_count, lexicon)
        counts = [count_syllables(text, lexicon.pronouncer) for text in self.view.get_context_texts(self.line_index)]
        median_count = round(median(counts or [FREE_VERSE.default_syllable_count]))
        typical_count = min(median_count, FREE_VERSE.max_typical_syllable_count)
        literal_count = count_syllables(" ".join([*spec.kept_texts, *spec.required]), lexicon.pronouncer)
        min_count = 1 if spec.template else max(2, typical_count * 3 // 4)
        return LengthConstraint(min_count, max(typical_count * 3 // 2, literal_count + 6), lexicon)

    def _build_person_constraints(self, spec: LineSpec) -> list[Constraint]:
        """Exclude the pronouns of other persons, except those that `spec` or the form requires."""
        request_context = self.request_context
        if not request_context.excluded_pronouns:
            return []
        required_texts = [*spec.required, self.required_end_word, *(spec.template.items if spec.template else ())]
        pronouns = request_context.excluded_pronouns.difference(extract_normalized_words(" ".join(required_texts)))
        return [VocabularyConstraint("the chosen person", ~request_context.lexicon.look_up_symbols(pronouns))]

    def _build_vocabulary_constraints(self) -> list[Constraint]:
        """Return the constraints for archaic words, banned words and a `theme_strength` of 1."""
        request_context, constraints = self.request_context, list[Constraint]()
        lexicon, options = request_context.lexicon, request_context.options
        archaic_words = lexicon.pack_symbols(self.context_symbols) & lexicon.archaic & ~lexicon.look_up_symbols(["art"])
        if not (archaic_words or any(voice.archaic for voice in request_context.voices)):
            constraints.append(VocabularyConstraint("a modern voice", ~lexicon.archaic))
        if banned_symbols := lexicon.encode_words(" ".join(options.banned)):
            constraints.append(VocabularyConstraint("the banned words", ~lexicon.select_inflections(banned_symbols)))
        if options.theme_strength == 1 and request_context.theme_similarities is not None:
            allowed = select_theme_words(request_context.theme_similarities, lexicon)
            allowed |= lexicon.pack_mask(lexicon.is_content == 0)
            # As in the paper, an end word that completes a rhyme is exempt from the theme filter.
            completes_rhyme = any(map(self.view.is_written, self.view.get_rhyme_partners(self.line_index)))
            end_words = ALL_SYMBOLS if completes_rhyme else allowed
            constraints.append(EndWordConstraint("the theme at full strength", end_words, allowed_elsewhere=allowed))
        return constraints
