"""The features of a candidate from which the ranker predicts its quality label."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from bard_desktop.generation.config import LINE_SUGGESTION
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import compute_token_logprobs
from bard_desktop.generation.editing.plan import EditKind, EditPlan
from bard_desktop.generation.requests import Candidate, ScorePart
from bard_desktop.generation.scoring.critic import get_probe_prefixes, score_line
from bard_desktop.generation.scoring.theme import get_embeddings
from bard_desktop.prompts import normalize_typography
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.prosody.words.vocabulary import get_lemma, select_content_words

Features = dict[str, float]
"""By name. The part of a name before any colon is a key of `ranker.FEATURE_PARTS`."""


def measure_coverage(expected_words: Sequence[str], words: Sequence[str], embeddings_path: str) -> float:
    """Return the mean over `expected_words` of the squared similarity to the nearest of `words`, from 0 to 1."""
    embeddings, lemmas = get_embeddings(embeddings_path), set(map(get_lemma, words))

    def find_max_similarity(expected_word: str) -> float:
        if get_lemma(expected_word) in lemmas:
            return 1.0
        similarities = embeddings.compute_similarities(expected_word, words)
        return 0.0 if similarities is None else float(similarities.max(initial=0.0))

    return float(np.mean([find_max_similarity(word) ** 2 for word in expected_words])) if expected_words else 0.0


def count_changed_words(old_words: Sequence[str], new_words: Sequence[str]) -> int:
    opcodes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    return sum(
        max(old_end - old_start, new_end - new_start)
        for operation, old_start, old_end, new_start, new_end in opcodes
        if operation != "equal"
    )


def compute_request_features(plan: EditPlan, text: str) -> Features:
    """Return features that compare `text` with the source text and instruction of `plan`. Needs no model."""
    words, source_words = extract_normalized_words(text), extract_normalized_words(plan.source_text)[:40]
    kept_words = set(extract_normalized_words(" ".join([*plan.spec.kept_texts, *plan.spec.required])))
    new_words = [word for word in words if word not in kept_words]
    content_words, embeddings_path = select_content_words(new_words), plan.request.options.vectors
    kind = "instruction" if plan.instruction.text else plan.kind
    features = {f"kind:{kind}": 1.0}
    if plan.source_text:
        expected_words = select_content_words([word for word in source_words if word not in kept_words])
        features[f"meaning:{kind}"] = measure_coverage(expected_words, content_words, embeddings_path)
        copied_fraction = sum(word in source_words for word in new_words) / max(1, len(new_words))
        features[f"copying:{kind}"] = max(0.0, copied_fraction - LINE_SUGGESTION.free_copy_fraction)
        if plan.kind in (EditKind.MEND, EditKind.REPLACE) or plan.instruction.text:
            features[f"changes:{kind}"] = count_changed_words(source_words, words)
        if source_words[-1:] == words[-1:] and source_words[-1] not in kept_words:
            features["same end"] = 1.0
    if instructed_words := [word for word in plan.instruction.content_words if word not in source_words]:
        features["instruction"] = measure_coverage(instructed_words, content_words, embeddings_path) - 1
    if plan.instruction.is_simile:
        features["instruction"] = -float({"like", "as"}.isdisjoint(words))
    return features


def compute_model_features(
    context: GenerationContext, plan: EditPlan, candidates: Sequence[Candidate]
) -> list[Features]:
    """Score each of `candidates` with the notes of `plan`, and without any notes.

    The score with notes, from which the model can copy, measures similarity to the request. The score without notes
    measures coherence with the preceding and following lines.
    """
    model, builder, line_context = context.model, context.prompt_builder, plan.line_context
    view, line_index, next_index = line_context.view, line_context.line_index, line_context.line_index + 1
    plain_prompt = replace(builder, uses_notes=False, chat_prompt=None).build_prefix(view, line_index)
    noted_prompt = builder.build_prefix(view, line_index).append_tokens(
        model.tokenizer.encode(plan.notes * builder.uses_notes)
    )
    line_break = model.tokenizer.encode("\n")
    following_tokens = line_break
    if view.is_written(next_index):
        separator = model.tokenizer.encode(view.format_line_prefix(next_index, with_cues=False))
        next_tokens = model.tokenizer.encode(view.format_line(next_index))[: LINE_SUGGESTION.next_line_token_count]
        following_tokens = separator + next_tokens
    texts = [normalize_typography(candidate.text) for candidate in candidates]
    token_lists = model.tokenizer.encode_all(texts)
    # A continuation's last token is scored but not processed, so a second line break follows the first.
    prompts, noted_token_lists = (
        {"noted": noted_prompt, "plain": plain_prompt},
        [tokens + 2 * line_break for tokens in token_lists],
    )
    if plan.kind is EditKind.REPLACE:
        # The notes already contain the words after the gap, so only the plain prompt scores those.
        suffix = plan.source_text[plan.replace_span[1] :]
        heads = [normalize_typography(candidate.text.removesuffix(suffix)) for candidate in candidates]
        prompts["noted"], noted_token_lists = plain_prompt, model.tokenizer.encode_all(heads)
    # These references keep the probe outputs of the forward passes below.
    probes = [
        {name: get_probe_prefixes(model, prompt.append_tokens(tokens), text) for name, prompt in prompts.items()}
        for text, tokens in zip(texts, token_lists, strict=True)
    ]
    noted_logprobs = compute_token_logprobs(context.predictor, [(noted_prompt, tokens) for tokens in noted_token_lists])
    plain_logprobs = compute_token_logprobs(
        context.predictor, [(plain_prompt, tokens + line_break + following_tokens) for tokens in token_lists]
    )
    measurements = []
    for index, candidate in enumerate(candidates):
        length = len(token_lists[index]) + len(line_break)
        noted, plain, following = (
            noted_logprobs[index][:length],
            plain_logprobs[index][:length],
            plain_logprobs[index][length:],
        )
        features = {
            "logprob:noted": sum(noted),
            "logprob:plain": sum(plain),
            "min logprob:noted": min(noted),
            "min logprob:plain": min(plain),
            "ending logprob:noted": sum(noted[-4:]),
            "ending logprob:plain": sum(plain[-4:]),
            "next line": sum(following) * view.is_written(next_index),
        }
        if context.has_critic:
            for name, prefixes in probes[index].items():
                scores = score_line(model, prefixes)
                features |= {f"sense:{name}": scores.sense, f"quality:{name}": scores.quality}
        features |= {
            str(part): candidate.parts.get(part, 0.0) for part in (ScorePart.METER, ScorePart.RHYME, ScorePart.STYLE)
        }
        features |= compute_request_features(plan, candidate.text)
        measurements.append(features)
    return measurements
