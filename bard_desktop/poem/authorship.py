"""Tracking of the model-generated and italic characters of a line through edits and suggestions."""

from collections import defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from bard_desktop.poem.model import Line, LineVersion, Spans
from bard_desktop.poem.spans import is_covered, normalize_spans, shift_spans
from bard_desktop.prosody.tokenizer import WordSpan, normalize_word, split_words


def slice_version(version: LineVersion, start: int, end: int | None = None) -> LineVersion:
    """Return `version.text[start:end]` with its model and italic spans."""
    text = version.text[start:end]
    return LineVersion(
        text,
        normalize_spans(shift_spans(version.model_spans, -start), len(text)),
        normalize_spans(shift_spans(version.italic_spans, -start), len(text)),
    )


def concatenate_versions(*versions: LineVersion) -> LineVersion:
    """Return the joined text of `versions` with their model and italic spans."""
    text, model_spans, italic_spans = "", [], []
    for version in versions:
        model_spans += shift_spans(version.model_spans, len(text))
        italic_spans += shift_spans(version.italic_spans, len(text))
        text += version.text
    return LineVersion(text, normalize_spans(model_spans), normalize_spans(italic_spans))


def replace_range(
    version: LineVersion, start: int, end: int, replacement: str, from_model: bool = False
) -> LineVersion:
    """Replace `start:end` of `version` with `replacement`, which is attributed to the model only if `from_model`.

    The authorship of other characters is preserved. `replacement` is italic if all of `start:end` is.
    """
    whole = normalize_spans([(0, len(replacement))])
    is_italic = is_covered(version.italic_spans, start, end)
    inserted = LineVersion(replacement, whole if from_model else (), whole if is_italic else ())
    return concatenate_versions(slice_version(version, 0, start), inserted, slice_version(version, end))


def attribute_text(previous: LineVersion, text: str, from_model: bool = True) -> LineVersion:
    """Return `text` with model and italic spans, as the replacement of `previous`.

    The authorship and italics of words in `previous` are preserved, even if the words are moved. New words are
    attributed to the model if `from_model`, and are italic if the words that they replace are.
    """
    old_words, new_words = split_words(previous.text), split_words(text)
    old_keys, new_keys = ([normalize_word(word.text) for word in words] for words in (old_words, new_words))
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    sources = _match_words(matcher, old_keys, new_keys)
    model_spans: list[tuple[int, int]] = []
    italic_spans: list[tuple[int, int]] = []
    for index, word in enumerate(new_words):
        if index not in sources:
            if from_model:
                model_spans.append((word.start, word.end))
            continue
        source = old_words[sources[index]]
        inherited = slice_version(previous, source.start, source.end)
        model_spans += normalize_spans(shift_spans(inherited.model_spans, word.start), word.end)
        italic_spans += normalize_spans(shift_spans(inherited.italic_spans, word.start), word.end)
    for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes() if previous.italic_spans else ():
        # An insertion replaces no word, so it follows the words on both sides of it.
        reference_words = old_words[old_start:old_stop] or old_words[max(old_start - 1, 0) : old_stop + 1]
        is_at_edge = old_start == old_stop and len(reference_words) < 2
        if not is_at_edge and all(is_covered(previous.italic_spans, word.start, word.end) for word in reference_words):
            indices = (index for index in range(new_start, new_stop) if index not in sources)
            italic_spans += [(new_words[index].start, new_words[index].end) for index in indices]
    if old_words and is_covered(previous.italic_spans, old_words[0].start, old_words[-1].end):
        italic_spans = [(0, len(text))]
    return LineVersion(text, _merge_phrase_spans(model_spans, text), _merge_phrase_spans(italic_spans, text))


def find_model_words(line: Line | LineVersion) -> list[WordSpan]:
    """Return the words of `line` that overlap a model span, so that a partly retyped word still counts as generated."""
    if not line.model_spans:
        return []
    return [
        word
        for word in split_words(line.text)
        if any(start < word.end and word.start < end for start, end in line.model_spans)
    ]


def _match_words(matcher: SequenceMatcher[str], old_keys: Sequence[str], new_keys: Sequence[str]) -> dict[int, int]:
    """Map indices in `new_keys` to indices of equal words in `old_keys`: ordered runs first, then moved words."""
    blocks = matcher.get_matching_blocks()
    sources = {block.b + offset: block.a + offset for block in blocks for offset in range(block.size)}
    unmatched_indices: defaultdict[str, deque[int]] = defaultdict(deque)
    for old_index in sorted(set(range(len(old_keys))) - set(sources.values())):
        unmatched_indices[old_keys[old_index]].append(old_index)
    for index, word in enumerate(new_keys):
        if index not in sources and unmatched_indices[word]:
            sources[index] = unmatched_indices[word].popleft()
    return sources


def _merge_phrase_spans(spans: Sequence[tuple[int, int]], text: str) -> Spans:
    """Merge spans that are separated only by whitespace and punctuation in `text`."""
    spans = normalize_spans(spans)
    gaps = [(end, start) for (_, end), (start, _) in pairwise(spans)]
    return normalize_spans([*spans, *(gap for gap in gaps if not any(map(str.isalnum, text[slice(*gap)])))])
