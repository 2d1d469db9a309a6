"""The prompts for instruction-following models, on a server or under constrained decoding.

Each function returns the description of a task. For verse, the caller appends the response format.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from bard_desktop.generation.config import PROMPT
from bard_desktop.generation.constraints.lexical import GAP
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.meter import get_base_pattern
from bard_desktop.generation.constraints.rhyme import describe_end_word
from bard_desktop.generation.editing.plan import EditKind, EditPlan
from bard_desktop.generation.plan_layout import PlanSection
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.generation.requests import NEW_TEMPLATE, GenerationOptions
from bard_desktop.generation.scoring.theme import find_excerpts
from bard_desktop.poem.model import Person
from bard_desktop.prompts import format_form_name, format_plan_number, normalize_typography
from bard_desktop.prosody.meter import Meter
from bard_desktop.voices.voice import Voice

MAX_DRAFT_LENGTH = 5000
"""In characters. It leaves tokens for the response in a context of 4096 tokens."""
_RHYME_EXAMPLE_COUNT = 16
_SLIDER_THRESHOLD = 0.5
_INTRODUCTION = "You are helping a poet with a draft."
_QUALITY_RULE = (
    "Write what a good poet would keep: exact, concrete and natural to say aloud, in ordinary word order, with no "
    "cliché, no filler and nothing put in only for the rhyme. Never quote an existing poem."
)
_PERSON_DESCRIPTIONS = {
    Person.FIRST: "the first person singular (“I”)",
    Person.SECOND: "the second person (“you”), with no “I”",
    Person.THIRD: "the third person (“he”, “she” or “they”), with no “I” or “we”",
    Person.FIRST_PLURAL: "the first person plural (“we”), with no “I”",
    Person.NONE: "impersonal, with no “I”, “we” or “you”",
}


def format_list(heading: str, items: Sequence[str]) -> str:
    return "\n".join([heading, *(f"- {item}" for item in items)])


def _describe_voice(voice: Voice, topic: str) -> str:
    if voice.is_bundled:
        return f"{voice.name}. {voice.description}"
    excerpts = find_excerpts(topic, voice.poems_file, PROMPT.untrained_voice_excerpt_count)
    return "\n\n".join(["that of these excerpts, which you must not copy.", *excerpts, ""])


def _format_header(request_context: RequestContext, view: PoemView) -> str:
    poem, (voice, *blended_voices) = request_context.poem, request_context.voices
    has_own_voice = not poem.brief.author and any(line.text.strip() and not line.model_spans for line in poem.lines)
    fields = {
        "Title": poem.title,
        "Form": format_form_name(view.form),
        "Theme": poem.brief.theme,
        "Subject": poem.brief.summary,
        "Person": _PERSON_DESCRIPTIONS.get(poem.brief.person, ""),
        "Tone": normalize_typography(poem.brief.tone),
        "Voice": "the poet's own, as in the draft" if has_own_voice else _describe_voice(voice, request_context.topic),
        "Blended with": "".join(_describe_voice(other, request_context.topic) for other in blended_voices),
        "Spelling and accent": "British" * poem.british,
    }
    rows = [f"{name}: {value}" for name, value in fields.items() if value.strip()]
    planned_sections = [section for section in view.plan_sections if section.item.strip()]
    if plan_rows := [f"{section.label}: {normalize_typography(section.item)}" for section in planned_sections]:
        rows.append(format_list("Plan, to follow and not to quote:", plan_rows))
    return "\n".join(rows)


def _format_draft(view: PoemView, marks: Mapping[int, str], target_indices: Sequence[int]) -> str:
    """Return the numbered lines, with `marks`. Lines far from the targets are omitted to fit `MAX_DRAFT_LENGTH`."""
    first_target, last_target = min(target_indices), max(target_indices)
    rows, length = {}, 0
    for index in sorted(range(len(view.lines)), key=lambda index: max(first_target - index, index - last_target)):
        text = " ".join(filter(None, [view.format_line(index), marks.get(index)])) or "[not written yet]"
        length += len(text) + 5
        if length > MAX_DRAFT_LENGTH and not first_target <= index <= last_target:
            break
        rows[index] = "\n" * view.is_stanza_start(index) + f"{index + 1}. {text}"
    return "Draft:\n" + "\n".join(rows[index] for index in sorted(rows)).lstrip("\n")


def _describe_meter(meter: Meter, options: GenerationOptions) -> str:
    pattern = get_base_pattern(meter)
    rhythm = " ".join("DUM" if beat == "1" else "da" for beat in pattern)
    licences = [
        *["It may add one unstressed syllable at the end."] * options.feminine_endings,
        *["It may open on a stressed syllable."] * (options.inversions and meter.foot == "iambic"),
    ]
    return " ".join([f"is in {meter.name}: {len(pattern)} syllables, stressed {rhythm}.", *licences])


def describe_rhyme(line_context: LineContext) -> str:
    """Return the rhyme rule for a line with an existing partner, listing the most frequent valid end words."""
    lexicon, constraint = line_context.request_context.lexicon, line_context.end_word_constraint
    symbols = np.flatnonzero(lexicon.unpack_mask(constraint.allowed & line_context.allowed_words))
    scores = lexicon.zipf + lexicon.concreteness + (0 if constraint.gain is None else constraint.gain)
    examples = [lexicon.spellings[symbol] for symbol in symbols[np.argsort(-scores[symbols])][:_RHYME_EXAMPLE_COUNT]]
    partners = " and ".join(describe_end_word(line_context.view, index) for index in line_context.partners)
    kind = "full or slant rhyme" if line_context.request_context.options.slant_rhymes else "rhyme"
    return f"ends on a {kind} for {partners}" + (f", such as: {', '.join(examples)}." if examples else ".")


def _list_banned_word_rules(options: GenerationOptions) -> list[str]:
    return [f"Never use these words, in any form: {', '.join(options.banned)}."] if options.banned else []


def _list_style_rules(options: GenerationOptions) -> list[str]:
    rules = {
        "Keep every word close to the theme.": options.theme_strength > _SLIDER_THRESHOLD,
        "Use alliteration.": options.alliteration >= _SLIDER_THRESHOLD,
        "Use a little alliteration.": 0 < options.alliteration < _SLIDER_THRESHOLD,
        "Use rhyme inside the line.": options.internal_rhyme > 0,
        "Prefer surprising words and images.": options.surprise > _SLIDER_THRESHOLD,
        "Avoid repeating the draft's nouns, verbs and adjectives.": options.repetition > GenerationOptions().repetition,
    }
    return [*_list_banned_word_rules(options), *(rule for rule, applies in rules.items() if applies), _QUALITY_RULE]


def _list_spec_rules(spec: LineSpec) -> list[str]:
    """Return the prompt rules for the template, end word and required words of `spec`."""
    rules = [f"contains “{word}”." for word in spec.required]
    if spec.template:
        rules.append(f"has exactly this grammar, one word for each item: {spec.template.description}")
    if len(spec.pattern) == 2 and spec.pattern[0] is GAP:
        rules.append(f"ends on “{spec.pattern[1]}”")
    return rules


def _list_line_rules(line_context: LineContext, spec: LineSpec, keeps_end_word: bool) -> list[str]:
    view, line_index, rules = line_context.view, line_context.line_index, []
    if line_context.meter and spec.syllable_count is None:
        rules.append(_describe_meter(line_context.meter, line_context.request_context.options))
    else:
        rules.append(f"has {line_context.build_constraints(spec)[0].name}.")
    if line_context.partners and not keeps_end_word:
        rules.append(describe_rhyme(line_context))
    elif view.get_rhyme_partners(line_index) and not keeps_end_word:
        rules.append("ends on a word that is easy to rhyme, and that rhymes with no other line so far.")
    links = [
        *[f"follows from line {line_index}"] * (line_index > 0 and view.is_written(line_index - 1)),
        *[f"leads into line {line_index + 2}"] * view.is_written(line_index + 1),
    ]
    if links:
        rules.append(f"{' and '.join(links)} in grammar, sense and punctuation: read them together.")
    if line_context.must_end_sentence:
        rules.append("ends its sentence.")
    return [f"The line {rule}" for rule in (*rules, *_list_spec_rules(spec))]


def _describe_edit(plan: EditPlan) -> str:
    line, source = f"line {plan.line_context.line_index + 1}", plan.source_text.strip()
    gapped_text = " ".join(literal or "___" for literal in plan.spec.pattern)
    match plan.kind:
        case EditKind.REPLACE:
            return (
                f"In {line}, put another word or phrase in place of “{plan.replaced_text}”, and change nothing else: "
                f"{gapped_text}\nOffer both near meanings and bolder choices."
            )
        case EditKind.FILL:
            return f"Complete {line} anew. Fill each gap, and keep the other words exactly: {gapped_text}"
        case EditKind.MEND:
            return f"The meter or rhyme of {line} is faulty. Mend it with a small change that keeps its meaning."
        case EditKind.RESHAPE:
            return f"Rewrite {line} with a clearly different opening and grammatical structure, to do the same work."
        case EditKind.SIMILAR:
            return f"Write {line} like this one, keeping either its first half or its second half exactly: {source}"
        case EditKind.NOTE | EditKind.REWORD if plan.instruction.text:
            return f"Rewrite {line}."
        case EditKind.NOTE:
            return f"The text of {line} is a rough note. Put it into verse, keeping its meaning."
        case EditKind.REWORD:
            return f"Say {line} in other words."
        case _:
            return f"Write {line}."


def _join_sections(plan: EditPlan, draft: str, task: str, rules: Sequence[str]) -> str:
    request_context, instruction = plan.line_context.request_context, plan.instruction
    header = _format_header(request_context, plan.line_context.view)
    task += f"\nThe poet's instruction, which you must follow and not quote: {instruction.text}" * bool(
        instruction.text
    )
    rules = [*rules, *_list_style_rules(request_context.options)]
    return "\n\n".join([_INTRODUCTION, header, draft, f"Task: {task}", format_list("Rules:", rules)])


def format_edit_prompt(plan: EditPlan) -> str:
    """Return the prompt for an edit of one line."""
    line_context = plan.line_context
    view, line_index = line_context.view, line_context.line_index
    draft = _format_draft(view, {line_index: "[this line]"}, [line_index])
    keeps_end_word = any(map(str.isalnum, plan.spec.pattern[-1] or ""))
    return _join_sections(plan, draft, _describe_edit(plan), _list_line_rules(line_context, plan.spec, keeps_end_word))


def format_pair_prompt(plan: EditPlan, partner_index: int) -> str:
    """Return the prompt for rewriting the line of `plan` together with line `partner_index`."""
    view, line_index, spec = plan.line_context.view, plan.line_context.line_index, plan.spec
    indices = sorted([line_index, partner_index])
    draft = _format_draft(view, dict.fromkeys(indices, "[rewrite this line]"), indices)
    rules = _list_meter_rules(view, indices, plan.request.options)
    other_partners = [index for index in view.get_rhyme_partners(line_index) if index != partner_index]
    end_words = [describe_end_word(view, index) for index in other_partners if view.is_written(index)]
    rules.append(f"The two lines rhyme with {' and '.join(['each other', *end_words])}, on different words.")
    rules.append("Each line fits the lines above and below it in grammar, sense and punctuation.")
    spec_rules = _list_spec_rules(spec)
    if spec.kept_texts:
        spec_rules.append(f"keeps these words exactly: {' '.join(literal or '___' for literal in spec.pattern)}")
    if plan.request.template.strip().lower() == NEW_TEMPLATE:
        spec_rules.append("has a clearly different opening and grammatical structure.")
    rules += [f"Line {line_index + 1} {rule}" for rule in spec_rules]
    return _join_sections(plan, draft, f"Rewrite lines {indices[0] + 1} and {indices[1] + 1} together.", rules)


def _list_meter_rules(view: PoemView, line_indices: Sequence[int], options: GenerationOptions) -> list[str]:
    numbers_by_meter: dict[Meter, list[str]] = {}
    for index in line_indices:
        if meter := view.form.get_meter(index):
            numbers_by_meter.setdefault(meter, []).append(str(index + 1))
    return [
        f"Each {'line' if len(numbers_by_meter) == 1 else f'of lines {", ".join(numbers)}'} "
        f"{_describe_meter(meter, options)}"
        for meter, numbers in numbers_by_meter.items()
    ]


def format_poem_prompt(
    request_context: RequestContext, view: PoemView, line_indices: Sequence[int], extra_rules: Sequence[str] = ()
) -> str:
    """Return the prompt for writing or finishing `line_indices`, which must not be empty."""
    form, marks = view.form, {}
    for index in line_indices:
        source_index, label = form.get_copy_source(index), form.get_rhyme_label(index)
        if source_index is not None and not view.texts[index]:
            marks[index] = f"[repeats {form.describe_requirement(index) or f'line {source_index + 1}'}]"
        else:
            action = "___ [finish this line" if view.texts[index] else "[write this line"
            requirement = f"rhyme {label}" if label else form.describe_requirement(index)
            marks[index] = f"{action}, {requirement}]" if requirement else f"{action}]"
    open_labels = set(map(form.get_rhyme_label, line_indices)) - {None}
    for index in range(len(view.lines)):
        if index not in marks and (label := form.get_rhyme_label(index)) in open_labels:
            marks[index] = f"[rhyme {label}]"
    rules = _list_meter_rules(view, line_indices, request_context.options)
    if open_labels:
        rules.append("Lines with the same rhyme letter rhyme, on different words. Each letter has its own sound.")
    if any(view.texts[index] for index in line_indices):
        rules.append("A line to finish starts with exactly the words that it has.")
    rules += [*extra_rules, *_list_style_rules(request_context.options)]
    task = "Task: Write the marked lines, so that the whole reads as one poem."
    header, draft = _format_header(request_context, view), _format_draft(view, marks, line_indices)
    return "\n\n".join([_INTRODUCTION, header, draft, task, format_list("Rules:", rules)])


def format_plan_prompt(
    request_context: RequestContext, view: PoemView, sections: Sequence[PlanSection], example_items: Sequence[str]
) -> str:
    """Return the prompt for drafting an item for each of `sections`, including the response format."""
    has_text = any(view.texts)
    labels = ", ".join(section.label.lower() for section in sections)
    task = f"Task: Plan the poem in {len(sections)} parts: {labels}."
    rules = [
        "Each part is one note of at most 12 words, in prose: what those lines do, and their concrete things.",
        "Each part adds something new, so that the poem ends somewhere other than where it began.",
        *["For lines that are already written, say what they do."] * has_text,
        *_list_banned_word_rules(request_context.options),
    ]
    example = "\n".join(f"{format_plan_number(index)} {item}" for index, item in enumerate(example_items))
    parts = [
        _INTRODUCTION,
        f"The plan of a different poem, as an example of the format:\n{example}",
        _format_header(request_context, view),
        *([_format_draft(view, {}, [0])] if has_text else []),
        task,
        format_list("Rules:", rules),
        f"Answer with {len(sections)} numbered rows, and nothing else.",
    ]
    return "\n\n".join(parts)
