"""Score parts that need extra forward passes, and are therefore computed only for the best proposals."""

from collections.abc import Sequence

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.line_context import LineContext
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.decoding.predictors import PrefixContinuation, compute_token_logprobs
from bard_desktop.generation.protocols import GenerationModel
from bard_desktop.generation.punctuation import has_sentence_end
from bard_desktop.generation.requests import ScorePart
from bard_desktop.generation.scoring.candidates import Proposal
from bard_desktop.generation.scoring.critic import get_probe_prefixes, score_line
from bard_desktop.prompts import normalize_typography
from bard_desktop.prosody.tokenizer import split_words


def _build_prose_continuation(
    model: GenerationModel, line_context: LineContext, text: str, max_word_count: int
) -> PrefixContinuation:
    """Return the last words of `text` after a prefix of the preceding words, without line breaks or partners."""
    text = normalize_typography(text)
    previous_index = line_context.line_index - 1
    if previous_index >= 0 and previous_index not in line_context.partners:
        previous_text = line_context.view.format_line(previous_index)
        is_mid_sentence = previous_text and not has_sentence_end(previous_text)
        if is_mid_sentence and not text.startswith(("I ", "I'")):
            text = text[0].lower() + text[1:]
        text = f"{previous_text} {text}"
    words = split_words(text)[-max_word_count:]
    split_offset = len(text[: words[-SCORING.prose_word_count :][0].start].rstrip())
    ending = text[split_offset : words[-1].end] + "." * has_sentence_end(text)
    return model.create_prefix("\n" + text[words[0].start : split_offset]), model.tokenizer.encode(ending)


def add_prose_scores(model: GenerationModel, proposals: Sequence[Proposal], max_word_count: int) -> list[Proposal]:
    """Score the ending of each rhyming proposal as prose, in a window of `max_word_count` words.

    With a verse prompt, the model assigns a high probability to a rhyming end word even if it is incoherent.
    """
    if not proposals or not proposals[0].line_context.partners:
        return list(proposals)
    continuations = [
        _build_prose_continuation(model, proposal.line_context, proposal.candidate.text, max_word_count)
        for proposal in proposals
    ]
    gains = (
        SCORING.prose_weight * logprob + min(0.0, logprob - SCORING.prose_logprob_threshold)
        for logprob in map(sum, compute_token_logprobs(model, continuations))
    )
    return [
        proposal.update_score({ScorePart.UNFORCED_RHYME: gain}) for proposal, gain in zip(proposals, gains, strict=True)
    ]


def rerank_candidates(context: GenerationContext, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return `proposals`, in the same order, with the next-line score and the critic's scores at all positions."""
    if not context.has_critic:
        return _add_next_line_scores(context, proposals)
    # These prefixes are created first, so that the forward pass for the next line also computes their probe outputs.
    probes = [get_probe_prefixes(context.model, hypothesis.prefix, hypothesis.text) for _, hypothesis, _ in proposals]
    proposals = _add_next_line_scores(context, proposals)
    context.predictor.predict([prefixes[-1] for prefixes in probes if prefixes[-1].probe_outputs is None])
    return [
        proposal.update_score(score_line(context.model, prefixes).parts)
        for proposal, prefixes in zip(proposals, probes, strict=True)
    ]


def _add_next_line_scores(context: GenerationContext, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Score the first tokens of the following line after each of `proposals`, relative to the best one."""
    # With notes, the prompt already contains the following line, so its probability would only measure copying.
    if context.prompt_builder.uses_notes or not proposals:
        return list(proposals)
    model, view, next_index = context.model, proposals[0].line_context.view, proposals[0].line_context.line_index + 1
    if not view.is_written(next_index):
        return list(proposals)
    next_tokens = model.tokenizer.encode(view.format_line(next_index))[: SCORING.next_line_token_count]
    separator = model.tokenizer.encode("\n") + model.tokenizer.encode(
        view.format_line_prefix(next_index, with_cues=False)
    )
    continuations = [(proposal.hypothesis.prefix.append_tokens(separator), next_tokens) for proposal in proposals]
    logprobs = list(map(sum, compute_token_logprobs(context.predictor, continuations)))
    return [
        proposal.update_score({ScorePart.NEXT_LINE: logprob - max(logprobs)})
        for proposal, logprob in zip(proposals, logprobs, strict=True)
    ]
