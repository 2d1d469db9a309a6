"""Model-free filtering, postprocessing and selection of the lines that a search proposes for an edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from bard_desktop.generation.config import LINE_SUGGESTION
from bard_desktop.generation.constraints.meter import count_min_syllables, get_base_pattern, has_unstressed_ending
from bard_desktop.generation.constraints.templates import extract_template
from bard_desktop.generation.constraints.validation import validate_line
from bard_desktop.generation.editing.features import compute_request_features, count_changed_words
from bard_desktop.generation.editing.plan import EditKind, EditPlan
from bard_desktop.generation.poem_view import has_optional_capital
from bard_desktop.generation.punctuation import PUNCTUATION, has_sentence_end
from bard_desktop.generation.requests import Candidate
from bard_desktop.generation.scoring.diversity import select_diverse_items
from bard_desktop.generation.scoring.line_scorer import LineScorer, build_candidate
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words
from bard_desktop.prosody.words.pos_tagger import tag_words
from bard_desktop.prosody.words.vocabulary import get_lemma, load_vocabulary, select_content_words

_MIN_NEAR_COVERAGE = 0.2
_MAX_LISTED_CHANGE_COUNT = 3
_MIN_REWORDING_CHANGE_COUNT = 2


def build_literal_candidate(plan: EditPlan, text: str) -> Candidate | None:
    """Return `text` as a candidate with its model-free score parts, or None if it violates the meter or rhyme."""
    line_context, spec = plan.line_context, plan.spec
    if not (line := validate_line(line_context, spec, text.strip())):
        return None
    lexicon = line_context.request_context.lexicon
    kept_counts = Counter(lexicon.encode_words(" ".join(spec.kept_texts)))
    symbols = list((Counter(lexicon.encode_words(text)) - kept_counts).elements())
    return build_candidate(line_context, spec, line, LineScorer(line_context).compute_score_parts(spec, line, symbols))


def build_literal_edits(plan: EditPlan, edited_texts: Iterable[str]) -> Iterator[Candidate]:
    """Yield the `edited_texts`, which are variants of the source text, that satisfy the rhyme and the exact meter."""
    line_context, text = plan.line_context, plan.source_text.strip()
    request_context, vocabulary = line_context.request_context, load_vocabulary()
    if not line_context.meter or plan.spec.template or plan.spec.required or plan.spec.kept_texts:
        return
    source_words, pronouncer = set(extract_normalized_words(text)), request_context.pronouncer
    known_words = source_words.union(plan.instruction.content_words)
    length = len(get_base_pattern(line_context.meter))
    max_length = length + has_unstressed_ending(text, pronouncer)
    for edited_text in dict.fromkeys(edited_texts):
        words = set(extract_normalized_words(edited_text))
        if (
            length - 1 <= count_min_syllables(edited_text, pronouncer) <= max_length
            and len(scan_line(edited_text, line_context.meter, pronouncer).beats) >= length
            and all(word in known_words or word in vocabulary for word in words)
            and plan.allows_text(" ".join(words if plan.instruction.text else words - source_words))
        ):
            capitalized_text = edited_text[0].upper() + edited_text[1:] if text[0].isupper() else edited_text
            if candidate := build_literal_candidate(plan, capitalized_text):
                yield candidate


def restore_surrounding_text(plan: EditPlan, candidate: Candidate) -> Candidate:
    """Return `candidate` with exactly the source text's characters around the replaced phrase."""
    start, end = plan.replace_span
    before, after = plan.source_text[:start], plan.source_text[end:]
    words = split_words(candidate.text)[len(split_words(before)) :]
    words = words[: len(words) - len(split_words(after))]
    if not words:
        return replace(candidate, text=plan.source_text)
    phrase = candidate.text[words[0].start : words[-1].end]
    if not split_words(before) and has_optional_capital(phrase) is not None:
        phrase = (phrase[0].lower() if plan.replaced_text[0].islower() else phrase[0].upper()) + phrase[1:]
    return replace(candidate, text=before + phrase + after)


def has_consistent_ending(plan: EditPlan, text: str) -> bool:
    """Return whether `text`, which no search has constrained, ends a sentence if and only if `plan` requires it."""
    marks, has_fixed_mark = plan.spec.final_marks, (plan.spec.pattern[-1] or "").endswith(PUNCTUATION)
    is_exempt = not marks or has_fixed_mark or bool(plan.instruction.final_mark)
    return is_exempt or has_sentence_end(text) == ("" not in marks)


def has_different_tag_sequence(plan: EditPlan, text: str) -> bool:
    """Return whether the parts of speech of `text` differ from those of the source text by a threshold."""
    source_tags, tags = (tag_words(extract_normalized_words(line)[:40]) for line in (plan.source_text, text))
    return SequenceMatcher(None, source_tags, tags).ratio() <= LINE_SUGGESTION.max_grammar_similarity


def splits_source_word(plan: EditPlan, text: str) -> bool:
    """Return whether `text` writes a word of the source text as two, such as "a way" for "away"."""
    source_words = extract_normalized_words(plan.source_text)
    new_pairs = set(pairwise(extract_normalized_words(text))) - set(pairwise(source_words))
    return any(first + second in source_words for first, second in new_pairs)


def differs_enough(plan: EditPlan, text: str) -> bool:
    """Return whether `text` departs from the source text as far as a new grammar or a plain rewording must."""
    if plan.kind is EditKind.RESHAPE:
        return has_different_tag_sequence(plan, text)
    if plan.kind is not EditKind.REWORD or plan.instruction.text or plan.spec.kept_texts or plan.spec.required:
        return True
    source_words, words = map(extract_normalized_words, (plan.source_text, text))
    has_new_content = bool(select_content_words([word for word in words if word not in source_words]))
    return has_new_content and count_changed_words(source_words, words) >= _MIN_REWORDING_CHANGE_COUNT


def get_variant_key(plan: EditPlan, text: str) -> tuple[str, ...]:
    """Return a deduplication key that ignores inflection, and also the last word if other words can vary."""
    words = tuple(map(get_lemma, extract_normalized_words(text)))
    kept_count = len(extract_normalized_words(" ".join(plan.spec.kept_texts)))
    return words if kept_count >= len(words) - 1 else words[:-1]


def sort_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return `candidates` sorted by `is_weak`, false first, and then by descending score."""
    return sorted(candidates, key=lambda candidate: (candidate.is_weak, -candidate.score))


def select_distinct_candidates(
    plan: EditPlan, candidates: Sequence[Candidate], count: int, earlier: Sequence[Candidate] = ()
) -> list[Candidate]:
    """Return up to `count` high-scoring `candidates` that differ from each other and from `earlier`."""
    best_by_key: dict[tuple[str, ...], Candidate] = {}
    for candidate in sort_candidates(candidates):
        best_by_key.setdefault(get_variant_key(plan, candidate.text), candidate)
    for candidate in earlier:
        best_by_key.pop(get_variant_key(plan, candidate.text), None)
    selected: list[Candidate] = []
    for is_weak in (False, True):
        selected += select_diverse_items(
            [candidate for candidate in best_by_key.values() if candidate.is_weak == is_weak],
            count - len(selected),
            lambda candidate: candidate.score,
            lambda candidate: [candidate.text],
            max_same_end_fraction=1.0 if plan.source_text else LINE_SUGGESTION.max_same_end_fraction,
        )
    return selected


def describe_candidate(plan: EditPlan, candidate: Candidate) -> Candidate:
    """Return `candidate` with its `summary` and, for a new template, its `template`."""
    words, source_words = map(extract_normalized_words, (candidate.text, plan.source_text))
    remarks = []
    if plan.kind is EditKind.REPLACE:
        coverage = compute_request_features(plan, candidate.text).get("meaning:replace")
        if coverage is not None:
            remarks.append("near your meaning" if coverage >= _MIN_NEAR_COVERAGE else "further from your meaning")
    elif source_words and len(words) > len(source_words) and words[: len(source_words)] == source_words:
        remarks.append("finishes your line")
    elif source_words and (change_count := count_changed_words(source_words, words)) <= _MAX_LISTED_CHANGE_COUNT:
        remarks.append(f"changes {('no word', 'one word', 'two words', 'three words')[change_count]}")
    elif source_words[-1:] == words[-1:]:
        remarks.append("keeps your end word")
    if candidate.partner:
        remarks.append(f"the other line then ends on “{extract_normalized_words(candidate.partner[1])[-1]}”")
    elif candidate.rhyme and source_words[-1:] != words[-1:]:
        remarks.append(candidate.rhyme)
    if candidate.is_weak:
        remarks.append("may not make sense here")
    summary = "; ".join(remarks)
    template = extract_template(candidate.text).pattern if plan.kind is EditKind.RESHAPE else candidate.template
    return replace(candidate, summary=summary and f"{summary[0].upper()}{summary[1:]}.", template=template)
