"""The objects that a generation task needs in order to run one request on one model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bard_desktop.generation.config import PROMPT, SEARCH
from bard_desktop.generation.decoding.beam_search import BeamSearch
from bard_desktop.generation.decoding.predictors import create_voice_predictor
from bard_desktop.generation.decoding.token_trie import get_tries
from bard_desktop.generation.prompt_builder import ChatPrompt, PromptBuilder
from bard_desktop.generation.protocols import GenerationModel, Predictor
from bard_desktop.generation.request_context import RequestContext
from bard_desktop.voices.registry import find_voice_adapter


@dataclass(frozen=True)
class GenerationContext:
    request_context: RequestContext
    model: GenerationModel
    predictor: Predictor
    """`model`, interpolated between the request's voices and biased towards their diction."""
    prompt_builder: PromptBuilder
    search: BeamSearch
    has_critic: bool
    follows_instructions: bool = False
    """Whether the model has a chat template, and no adapter that was trained on Bard's own prompt format."""

    def use_chat_prompt(self, format_task: Callable[[], str], is_single_line: bool = False) -> GenerationContext:
        """Return a context that prompts with the result of `format_task`, if `follows_instructions`."""
        if not self.follows_instructions:
            return self
        chat_prompt = ChatPrompt(format_task(), is_single_line)
        return replace(self, prompt_builder=replace(self.prompt_builder, chat_prompt=chat_prompt))


def create_generation_context(
    model: GenerationModel, request_context: RequestContext, uses_paper_procedure: bool, is_edit: bool
) -> GenerationContext:
    """Bind `request_context` to `model`.

    `uses_paper_procedure` disables the critic and the wider search of a GPU, and adds a theme excerpt to the prompt.
    If `is_edit`, the prompts of a tuned model have notes.
    """
    options, lexicon = request_context.options, request_context.lexicon
    predictor = create_voice_predictor(model, request_context.voice_weights, SEARCH.diction_strength)
    temperature = SEARCH.min_temperature + SEARCH.temperature_range * options.surprise
    uses_excerpt = uses_paper_procedure or not model.tuned or options.theme_strength >= PROMPT.priming_theme_strength
    has_adapter = model.tuned or any(find_voice_adapter(voice, model.name, None) for voice in request_context.voices)
    beam_multiplier = SEARCH.gpu_beam_multiplier if model.has_spare_capacity and not uses_paper_procedure else 1
    tries = get_tries(lexicon, model)
    return GenerationContext(
        request_context,
        model,
        predictor,
        PromptBuilder(model, request_context, uses_excerpt, uses_notes=is_edit and model.tuned),
        BeamSearch(predictor, model, lexicon, tries, request_context.rng, temperature, beam_multiplier),
        has_critic=model.critic_offsets is not None and not uses_paper_procedure,
        follows_instructions=not (has_adapter or uses_paper_procedure) and model.tokenizer.has_chat_template,
    )
