"""Random selection of bundled templates for a line."""

from dataclasses import replace

from bard_desktop.generation.constraints.infeasibility import explain_infeasibility
from bard_desktop.generation.constraints.line_context import LineContext, LineSpec
from bard_desktop.generation.constraints.templates import Template, load_bundled_templates
from bard_desktop.generation.punctuation import has_sentence_end


def sample_templates(line_context: LineContext, spec: LineSpec, count: int) -> list[LineSpec]:
    """Return up to `count` feasible copies of `spec` with random templates, preferring those for the line's position.

    Raises `InfeasibleRequestError` if no bundled template is feasible.
    """
    view, line_index = line_context.view, line_context.line_index
    is_opening = line_index == 0 or view.is_stanza_start(line_index) or has_sentence_end(view.texts[line_index - 1])
    is_closing = line_context.must_end_sentence or view.is_stanza_start(line_index + 1)
    position = "closing" if is_closing else "opening" if is_opening else "continuing"

    def compute_position_cost(template: Template) -> int:
        positions = template.stanza_positions
        return 2 * (position not in positions) + (is_opening and "opening" not in positions)

    templates = load_bundled_templates()
    shuffled = [templates[index] for index in line_context.request_context.rng.permutation(len(templates))]
    specs: list[LineSpec] = []
    for template in sorted(shuffled, key=compute_position_cost):
        if len(specs) < count and line_context.is_feasible(template_spec := replace(spec, template=template)):
            specs.append(template_spec)
    if not specs:
        failed_spec = replace(spec, template=shuffled[0]) if line_context.is_feasible(spec) else spec
        raise explain_infeasibility(line_context, failed_spec)
    return specs
