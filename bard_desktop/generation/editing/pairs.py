"""Generation of a line together with its rhyme partner."""

from dataclasses import replace

from bard_desktop.generation.chat_prompts import format_pair_prompt
from bard_desktop.generation.config import LINE_SUGGESTION, SearchBudget
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.template_sampling import sample_templates
from bard_desktop.generation.context import GenerationContext
from bard_desktop.generation.editing.plan import EditPlan, create_line_context
from bard_desktop.generation.requests import NEW_TEMPLATE, Candidate, InfeasibleRequestError, ScorePart
from bard_desktop.generation.tasks.stanza_search import StanzaHypothesis, extend_hypotheses
from bard_desktop.prompts import EditNote, format_note
from bard_desktop.prosody.tokenizer import extract_normalized_words

_SPARE_PAIR_COUNT = 2
_TEMPLATE_COUNT = 4


def _expand_spec(plan: EditPlan, line_context: LineContext, notes: str) -> list[LineSpec]:
    spec = replace(plan.spec, notes=notes)
    is_new_template = plan.request.template.strip().lower() == NEW_TEMPLATE
    return sample_templates(line_context, spec, _TEMPLATE_COUNT) if is_new_template else [spec]


def find_pair_partner(plan: EditPlan) -> int:
    """Return the index of the nearest unlocked rhyme partner. Raises `InfeasibleRequestError` if there is none."""
    view, line_index = plan.line_context.view, plan.line_context.line_index
    partners = [index for index in view.get_rhyme_partners(line_index) if index < len(view.lines)]
    if not partners:
        raise InfeasibleRequestError("this line has no rhyme partner in the poem's form")
    partner_index = next((index for index in partners if not view.lines[index].locked), None)
    if partner_index is None:
        raise InfeasibleRequestError("this line's rhyme partner is locked: unlock it, or rewrite the line alone")
    return partner_index


def suggest_pairs(context: GenerationContext, plan: EditPlan) -> list[Candidate]:
    """Regenerate the line of `plan` and its nearest unlocked rhyme partner, to which the constraints do not apply."""
    request, spec, view, line_index = plan.request, plan.spec, plan.line_context.view, plan.line_context.line_index
    notes = format_note(EditNote.INSTRUCTION, plan.instruction.text) if context.prompt_builder.uses_notes else ""
    partner_index = find_pair_partner(plan)
    context = context.use_chat_prompt(lambda: format_pair_prompt(plan, partner_index))
    hypotheses = [StanzaHypothesis(view.replace_texts({line_index: "", partner_index: ""}))]
    budget = SearchBudget(request.count + _SPARE_PAIR_COUNT, 2 * LINE_SUGGESTION.beam_count)
    # A fixed end word determines the rhyme, so its line is generated first.
    for index in [line_index, partner_index] if spec.pattern[-1] else sorted([line_index, partner_index]):
        line_contexts = [
            create_line_context(context.request_context, hypothesis.view, index) for hypothesis in hypotheses
        ]
        specs = _expand_spec(plan, line_contexts[0], notes) if index == line_index else [LineSpec()]
        hypotheses = extend_hypotheses(context, hypotheses, line_contexts, specs, budget)
    excluded = set(map(extract_normalized_words, request.seen))
    candidates = []
    for hypothesis in hypotheses:
        candidate, partner = hypothesis.candidates[line_index], hypothesis.candidates[partner_index]
        if extract_normalized_words(candidate.text) not in excluded:
            candidates.append(
                replace(
                    candidate,
                    score=hypothesis.score,
                    parts=candidate.parts | {ScorePart.PARTNER_LINE: partner.score},
                    rhyme=candidate.rhyme or partner.rhyme,
                    partner=(view.rows[partner_index], partner.text),
                )
            )
    if not candidates:
        raise InfeasibleRequestError("no pair of lines passed validation: relax a constraint")
    return sorted(candidates[: request.count], key=lambda candidate: -candidate.score)
