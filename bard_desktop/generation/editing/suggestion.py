"""Generation of candidates for one line: rounds of search and ranking, whose results are streamed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import ceil

from bard_desktop.generation.chat_prompts import format_edit_prompt
from bard_desktop.generation.config import LINE_SUGGESTION
from bard_desktop.generation.constraints.lexical import GAP
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.rhyme import describe_end_word
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.editing.features import compute_model_features, compute_request_features
from bard_desktop.generation.editing.instructions import Instruction
from bard_desktop.generation.editing.pairs import suggest_pairs
from bard_desktop.generation.editing.plan import EditKind, EditPlan, create_line_context, plan_edit
from bard_desktop.generation.editing.ranker import load_ranker
from bard_desktop.generation.editing.rounds import (
    SearchRound,
    build_prompted_spec,
    generate_fallback_rounds,
    generate_rounds,
)
from bard_desktop.generation.editing.selection import (
    describe_candidate,
    differs_enough,
    restore_surrounding_text,
    select_distinct_candidates,
    sort_candidates,
    splits_source_word,
)
from bard_desktop.generation.requests import Candidate, InfeasibleRequestError, LineRequest
from bard_desktop.generation.scoring.candidates import SearchRequest, generate_proposals
from bard_desktop.prosody.tokenizer import extract_normalized_words, split_words


def suggest_lines(
    context: GenerationContext, request: LineRequest, notify_user: Callable[[str], None]
) -> Iterator[list[Candidate]]:
    """Yield batches of distinct candidates, up to `request.count` in all, and any that also change the partner.

    Raises `InfeasibleRequestError` if there are none.
    """
    plan = plan_edit(context.request_context, request)
    if plan.kind is EditKind.PAIR:
        yield suggest_pairs(context, plan)
        return
    beam_count = max(LINE_SUGGESTION.beam_count, 2 * request.count + len(request.seen) // 2)
    ranked: list[Candidate] = []
    shown: list[Candidate] = []
    for search_round in generate_rounds(context, plan, beam_count):
        is_first_round = not ranked
        ranked += run_round(context, plan, search_round, beam_count, ranked)
        if is_first_round:
            early = select_distinct_candidates(plan, ranked, int(LINE_SUGGESTION.early_fraction * request.count))
            if shown := [describe_candidate(plan, candidate) for candidate in early if not candidate.is_weak]:
                yield shown

    def select_remaining_candidates() -> list[Candidate]:
        return select_distinct_candidates(plan, ranked, request.count - len(shown), shown)

    fallback_rounds = generate_fallback_rounds(context, plan, 2 * beam_count)
    while len(shown) + len(select_remaining_candidates()) < request.count and (
        fallback_round := next(fallback_rounds, None)
    ):
        ranked += run_round(context, plan, fallback_round, 2 * beam_count, ranked)
    if not ranked:
        raise InfeasibleRequestError(
            f"no {'further ' * bool(request.seen)}candidate passed validation: relax a constraint"
        )
    needs_rhyme_fallback = _needs_rhyming_end_word(plan) and all(candidate.is_weak for candidate in ranked)
    if needs_rhyme_fallback:
        ranked += _suggest_slant_rhymes(context, plan, ranked)
    yield [describe_candidate(plan, candidate) for candidate in sort_candidates(select_remaining_candidates())]
    if needs_rhyme_fallback:
        end_word = describe_end_word(plan.line_context.view, plan.line_context.partners[0])
        notify_user(
            f"Bard found no good line with a full rhyme for {end_word}. Try a slant rhyme, or change that word."
        )
        if alternatives := _suggest_partner_changes(context, plan):
            yield [describe_candidate(plan, candidate) for candidate in alternatives]


def run_round(
    context: GenerationContext,
    plan: EditPlan,
    search_round: SearchRound,
    beam_count: int,
    earlier: Sequence[Candidate] = (),
) -> list[Candidate]:
    """Run one search and return its reranked candidates that differ from `earlier`. Literals are ranked separately."""
    request, view = plan.request, plan.line_context.view
    context = context.use_chat_prompt(lambda: format_edit_prompt(plan), is_single_line=True)
    # A fitted ranker has seen only candidates that the default one selected, so it cannot replace that selection.
    ranker, default_ranker = load_ranker(context.model.adapter_directory), load_ranker(None)
    excluded = set(
        map(extract_normalized_words, (*request.seen, request.like, view.texts[plan.line_context.line_index]))
    )
    # The proposals keep their tokens in the KV cache until the top candidates are reranked.
    is_feasible = any(item.line_context.is_feasible(spec) for item in search_round.requests for spec in item.specs)
    proposals = []
    if is_feasible:
        proposals = generate_proposals(context, search_round.requests, beam_count, 4 * beam_count)
    searched = [proposal.candidate for proposal in proposals]
    if plan.kind is EditKind.REPLACE:
        searched = [restore_surrounding_text(plan, candidate) for candidate in searched]
    reranked_count = ceil(LINE_SUGGESTION.reranked_count * beam_count / LINE_SUGGESTION.beam_count)
    top_candidates: list[Candidate] = []
    for candidates in (search_round.literals, searched):
        eligible = [
            replace(
                candidate,
                score=candidate.score
                + sum(default_ranker.compute_parts(compute_request_features(plan, candidate.text)).values()),
            )
            for candidate in candidates
            if extract_normalized_words(candidate.text) not in excluded
            and differs_enough(plan, candidate.text)
            and not splits_source_word(plan, candidate.text)
        ]
        top_candidates += select_distinct_candidates(plan, eligible, reranked_count, [*earlier, *top_candidates])
    measurements = compute_model_features(context, plan, top_candidates) if top_candidates else []
    return [
        ranker.score_candidate(candidate, features)
        for candidate, features in zip(top_candidates, measurements, strict=True)
    ]


def _needs_rhyming_end_word(plan: EditPlan) -> bool:
    """Return whether the line must rhyme with an existing line and has no specified or already rhyming end word."""
    line_context = plan.line_context
    if not line_context.partners or plan.spec.pattern[-1] or plan.kind in (EditKind.REPLACE, EditKind.SIMILAR):
        return False
    return not (plan.source_text and line_context.end_word_constraint.matches_text(plan.source_text))


def _suggest_slant_rhymes(context: GenerationContext, plan: EditPlan, earlier: Sequence[Candidate]) -> list[Candidate]:
    """Return the acceptable candidates whose end word is a slant rhyme."""
    full_context = plan.line_context
    line_context = create_line_context(
        context.request_context, full_context.view, full_context.line_index, allows_slant=True
    )
    slant_words = line_context.end_word_constraint.allowed & ~full_context.end_word_constraint.allowed
    slant_plan = replace(plan, line_context=line_context)
    spec = replace(build_prompted_spec(context, plan), end_words=slant_words)
    beam_count = LINE_SUGGESTION.fallback_beam_count
    candidates = run_round(
        context, slant_plan, SearchRound([SearchRequest(line_context, [spec], beam_count)]), beam_count, earlier
    )
    return [candidate for candidate in candidates if not candidate.is_weak]


def _suggest_partner_changes(context: GenerationContext, plan: EditPlan) -> list[Candidate]:
    """Replace the end word of the only rhyme partner, and return acceptable candidates with the new `partner`."""
    request_context, line_index = context.request_context, plan.line_context.line_index
    view, (partner_index, *other_partners) = plan.line_context.view, plan.line_context.partners
    if other_partners or view.lines[partner_index].locked:
        return []
    partner_text, beam_count = view.texts[partner_index], LINE_SUGGESTION.fallback_beam_count
    end_word = split_words(partner_text)[-1]
    before, after = partner_text[: end_word.start].strip(), partner_text[end_word.end :].strip()
    # With this line empty, the partner's end word is free, but must have enough rhymes.
    partner_context = LineContext(request_context, view.replace_texts({line_index: ""}), partner_index, False)
    spec = LineSpec(pattern=tuple(item for item in (before, GAP, after) if item != ""), is_exact_length=True)
    partner_request = LineRequest(plan.request.poem, view.rows[partner_index], plan.request.options)
    span = (end_word.start, end_word.end)
    partner_plan = EditPlan(partner_request, EditKind.REPLACE, partner_context, spec, partner_text, Instruction(), span)
    near_round = next(generate_rounds(context, partner_plan, beam_count))
    partners = sort_candidates(run_round(context, partner_plan, near_round, beam_count))
    if not partners or partners[0].is_weak:
        return []
    changed_view = view.replace_texts({partner_index: partners[0].text})
    changed_plan = replace(plan, line_context=create_line_context(request_context, changed_view, line_index))
    changed_spec = build_prompted_spec(context, changed_plan)
    search_round = SearchRound([SearchRequest(changed_plan.line_context, [changed_spec], beam_count)])
    candidates = sort_candidates(run_round(context, changed_plan, search_round, beam_count))
    partner = (view.rows[partner_index], partners[0].text)
    return [replace(candidate, partner=partner) for candidate in candidates[:2] if not candidate.is_weak]
