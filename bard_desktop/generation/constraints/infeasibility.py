"""Error messages that explain why no line satisfies a `LineSpec`. Needs no model."""

from collections.abc import Sequence

from bard_desktop.generation.constraints.automaton import Constraint, ProductAutomaton
from bard_desktop.generation.constraints.grammar import TemplateConstraint
from bard_desktop.generation.constraints.lexical import GAP, get_last_word
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import count_syllables, get_base_pattern
from bard_desktop.generation.constraints.rhyme import describe_end_word
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.requests import InfeasibleRequestError


def explain_infeasibility(line_context: LineContext, spec: LineSpec) -> InfeasibleRequestError:
    """Return the error to raise for `spec`, which must be infeasible in `line_context`."""
    return InfeasibleRequestError(
        _describe_length_conflict(line_context, spec)
        or _describe_rhyme_conflict(line_context, spec)
        or _describe_minimal_conflict(line_context.build_constraints(spec), line_context.request_context.lexicon)
    )


def _describe_length_conflict(line_context: LineContext, spec: LineSpec) -> str | None:
    if not line_context.meter:
        return None
    lexicon, expected_count = line_context.request_context.lexicon, len(get_base_pattern(line_context.meter))
    if spec.template:
        min_count, max_count = TemplateConstraint(spec.template, lexicon).get_syllable_range()
        if not min_count <= expected_count <= max_count:
            bound = f"at most {max_count}" if max_count < expected_count else f"at least {min_count}"
            return f"this template has {bound} syllables; the line needs {expected_count}"
    kept_count = count_syllables(" ".join(spec.kept_texts), lexicon.pronouncer)
    if kept_count + spec.pattern.count(GAP) > expected_count + 1:
        return f"the kept words have {kept_count} syllables, too many for a line of {expected_count}: keep fewer words"
    return None


def _describe_rhyme_conflict(line_context: LineContext, spec: LineSpec) -> str | None:
    constraint, final_literal = line_context.end_word_constraint, spec.pattern[-1]
    end_words = [describe_end_word(line_context.view, index) for index in line_context.partners]
    if end_words and final_literal and not constraint.matches_text(final_literal):
        return (
            f"“{get_last_word(final_literal)}” does not rhyme with {' and '.join(end_words)}: "
            "choose another end word, or rewrite the pair together"
        )
    if end_words and not final_literal and not constraint.allowed:
        return (
            f"no vocabulary word rhymes with {end_words[0]}, even as a slant rhyme: "
            "change that word, choose an end word, or rewrite the pair together"
        )
    return None


def _describe_minimal_conflict(constraints: Sequence[Constraint], lexicon: Lexicon) -> str:
    """Describe a minimal unsatisfiable subset of `constraints`, always including the first, which bounds the length."""
    conflict = list(constraints)
    for constraint in constraints[1:]:
        others = [other for other in conflict if other is not constraint]
        if constraint.name and not ProductAutomaton(others, lexicon).is_satisfiable():
            conflict = others
    meter_name, *names = dict.fromkeys(constraint.name for constraint in conflict if constraint.name)
    if len(names) < 2:
        return f"no line of {meter_name} can be made with {names[0] if names else 'these words'}: change or remove it"
    return f"no line of {meter_name} can have both {' and '.join(names)}: change or remove one"
