"""The score parts that need no model, and construction of a `Candidate` from a validated line."""

from collections.abc import Sequence

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.lexical import get_last_word
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import get_base_pattern, has_unstressed_ending
from bard_desktop.generation.constraints.rhyme import describe_end_word
from bard_desktop.generation.constraints.validation import ValidatedLine
from bard_desktop.generation.requests import Candidate, ScorePart, ScoreParts
from bard_desktop.generation.scoring.penalties import compute_style_penalty
from bard_desktop.generation.scoring.word_bias import WordBias
from bard_desktop.prosody.rhyme.classification import RhymeKind


class LineScorer:
    """Scores lines at the position of `line_context`."""

    def __init__(self, line_context: LineContext) -> None:
        self._line_context = line_context
        self._word_biases: dict[tuple[int, ...], WordBias] = {}

    def get_word_bias(self, spec: LineSpec) -> WordBias:
        """Return the bias for `spec`. Specs with equal kept words share an instance, and thus their token masks."""
        request_context = self._line_context.request_context
        kept_symbols = tuple(request_context.lexicon.encode_words(" ".join(spec.kept_texts)))
        if kept_symbols not in self._word_biases:
            self._word_biases[kept_symbols] = WordBias(
                request_context.lexicon,
                request_context.options,
                request_context.bias_terms,
                self._line_context.context_symbols,
                kept_symbols,
            )
        return self._word_biases[kept_symbols]

    def compute_score_parts(self, spec: LineSpec, line: ValidatedLine, symbols: Sequence[int]) -> ScoreParts:
        """Return the word bias, meter, rhyme and style parts of `line`, whose generated symbols are `symbols`."""
        line_context, beats = self._line_context, line.scansion.beats
        parts = self.get_word_bias(spec).compute_score_parts(symbols)
        if not line_context.meter:
            parts[ScorePart.LENGTH] = SCORING.syllable_reward * len(beats)
        elif line.scansion.verdict.is_metrical:
            # "Memory" rhymes with "tree" only if its last syllable takes a beat.
            is_feminine = beats.endswith("0") and all(
                has_unstressed_ending(line_context.view.texts[index], line_context.request_context.pronouncer)
                for index, kind in line.rhyme_kinds.items()
                if kind is RhymeKind.HISTORICAL
            )
            has_extra_syllable = len(beats) > len(get_base_pattern(line_context.meter)) + is_feminine
            parts[ScorePart.METER] = (
                -SCORING.scansion_cost_weight * line.scansion.cost - SCORING.extra_syllable_penalty * has_extra_syllable
            )
        gain, lexicon = line_context.end_word_constraint.gain, line_context.request_context.lexicon
        if gain is not None and (end_symbol := lexicon.symbol_ids.get(get_last_word(line.text))):
            parts[ScorePart.RHYME] = float(gain[end_symbol])
        parts[ScorePart.STYLE] = -compute_style_penalty(line.text, line_context.view, line_context.line_index)
        return parts


def build_candidate(line_context: LineContext, spec: LineSpec, line: ValidatedLine, parts: ScoreParts) -> Candidate:
    """Return `line` as a candidate scored by `parts`, with the indent and apostrophe style of the poem."""
    view, line_index, text = line_context.view, line_context.line_index, line.text
    indent = "" if spec.pattern[0] and spec.pattern[0][0].isspace() else view.get_indent(line_index)
    if "'" not in "".join([*spec.kept_texts, *spec.required]):
        text = view.match_apostrophes(text, line_index)
    return Candidate(
        indent + text,
        sum(parts.values()),
        spec.template.pattern if spec.template else None,
        parts,
        line.scansion.explanation,
        "; ".join(f"{kind} rhyme with {describe_end_word(view, index)}" for index, kind in line.rhyme_kinds.items()),
    )
