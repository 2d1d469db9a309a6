"""The entry point to generation for the UI and the CLI: a loaded model, its adapters and the CPU fallback."""

import gc
import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.generation.context import GenerationContext, create_generation_context
from bard_desktop.generation.editing.prefetch import prefetch_search_steps
from bard_desktop.generation.editing.selection import sort_candidates
from bard_desktop.generation.editing.suggestion import suggest_lines
from bard_desktop.generation.protocols import TokenPrefix
from bard_desktop.generation.request_context import load_request_context
from bard_desktop.generation.requests import (
    Candidate,
    ContinueRequest,
    GeneratedLine,
    GenerationOptions,
    InfeasibleRequestError,
    LineRequest,
    PlanRequest,
)
from bard_desktop.generation.tasks.continuation import continue_poem, validate_continue_request
from bard_desktop.generation.tasks.planning import draft_plan
from bard_desktop.generation.tasks.voice_forms import apply_voice_form
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.inference.device import Device, is_out_of_memory, release_gpu_memory, select_cpu_device, select_device
from bard_desktop.inference.language_model import LanguageModel
from bard_desktop.inference.resources import format_fallback_message, is_gpu_error, require_free_memory
from bard_desktop.inference.weight_files import get_weights_size
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.words.embeddings import load_default_embeddings
from bard_desktop.voices.registry import find_voice_adapter
from bard_desktop.voices.voice import Voice

logger = logging.getLogger(__name__)

_WORKING_MEMORY_BYTES = 700_000_000


def generate_random_seed() -> int:
    return random.SystemRandom().getrandbits(63)


class GenerationEngine:
    """Runs requests on one model. It is not thread-safe, so one worker thread must own it."""

    def __init__(
        self,
        spec: ModelSpec,
        raise_if_cancelled: Callable[[], None] = lambda: None,
        notify_user: Callable[[str], None] = lambda message: None,
        device_name: str = "auto",
        seed_source: Callable[[], int] = generate_random_seed,
    ) -> None:
        """Load the model of `spec`. Raises `BardError` if it is not downloaded or does not fit in memory.

        `raise_if_cancelled` is called many times per second, and raises to abort the current call. `notify_user`
        receives warnings. `seed_source` supplies the seed of each request whose options have none.
        """
        self.spec, self._raise_if_cancelled, self._notify_user = spec, raise_if_cancelled, notify_user
        self._prefetched_prefixes: list[TokenPrefix] = []
        self.set_seed_source(seed_source)
        # Loaded here so that the first request does not wait for them.
        load_default_embeddings()
        device = None
        try:
            device = select_device(device_name)
            if device_name not in ("auto", device.name):
                notify_user(f"No {device_name.upper()} device is available, so Bard is using the CPU.")
            self._load_model(device)
        except Exception as error:
            self._fall_back_to_cpu(error, device)
        self.model.trimmer.trim_heap()

    @property
    def model_name(self) -> str:
        return self.spec.name

    def set_seed_source(self, seed_source: Callable[[], int]) -> None:
        """Use `seed_source` for all further requests that have no seed."""
        self._seed_source = seed_source
        # Generated in advance, so that a prefetch runs the same search steps as the request that follows it.
        self._next_seed = seed_source()

    def _load_model(self, device: Device) -> None:
        spec, directory = self.spec, self.spec.find_local_directory()
        if directory is None:
            raise BardError(f"{spec.name} is not downloaded")
        required_bytes = get_weights_size(directory) * device.weight_size_ratio + _WORKING_MEMORY_BYTES
        require_free_memory(device, required_bytes, spec.name)
        self.model = LanguageModel(
            spec.name, directory, spec.adapter_directory, device, self._raise_if_cancelled, spec.converted_directory
        )
        logger.info("Loaded a model on %s", device.name)
        # The unconverted weights are in a reference cycle, so only a collection frees them.
        gc.collect()
        self._prefetched_prefixes.clear()
        # This loads the lexicon and the tries before the first request.
        self.create_context(Poem(), GenerationOptions())

    def _fall_back_to_cpu(self, error: Exception, device: Device | None) -> None:
        """Reload on the CPU if `error` is a GPU error, and raise otherwise. `device` is None if selection failed."""
        if is_gpu_error(error, device):
            logger.warning("Falling back to the CPU after %s", type(error).__name__)
            self._notify_user(format_fallback_message(error))
            try:
                self._load_model(select_cpu_device())
            except Exception as cpu_error:
                self._fall_back_to_cpu(cpu_error, select_cpu_device())
        elif isinstance(error, MemoryError | RuntimeError) and is_out_of_memory(error):
            raise BardError(f"there is too little memory for {self.spec.name}: choose a smaller model") from error
        else:
            raise error

    def _find_voice_adapter(self, voice: Voice) -> Path | None:
        return find_voice_adapter(voice, self.spec.name, self.spec.adapter_directory)

    def create_context(
        self, poem: Poem, options: GenerationOptions, uses_paper_procedure: bool = False, is_edit: bool = False
    ) -> GenerationContext:
        """Activate the adapters of the selected voices and return a context, which is valid until the next call.

        If `is_edit`, the prompts of a tuned model have the notes that describe an edit.
        """
        if self.model.device.name == "cpu":
            # After a CPU fallback, the GPU's model is referenced until the failed request has ended.
            release_gpu_memory()
        request_context = load_request_context(poem, options)
        adapter_weights: dict[Path, float] = defaultdict(float)
        for voice, weight in zip(request_context.voices, options.voice_weights, strict=True):
            if weight and (adapter_directory := self._find_voice_adapter(voice)):
                adapter_weights[adapter_directory] += weight
        self.model.set_adapters(adapter_weights)
        return create_generation_context(self.model, request_context, uses_paper_procedure, is_edit)

    @contextmanager
    def _open_context(
        self, poem: Poem, options: GenerationOptions, uses_paper_procedure: bool = False, is_edit: bool = False
    ) -> Iterator[GenerationContext]:
        """Yield a context. A GPU error in the block is suppressed after the model is reloaded on the CPU."""
        try:
            context = self.create_context(poem, options, uses_paper_procedure, is_edit)
            if warning := context.request_context.theme_warning:
                self._notify_user(warning)
            yield context
        except Exception as error:
            self._fall_back_to_cpu(error, self.model.device)

    def _assign_seed(self, options: GenerationOptions) -> GenerationOptions:
        """Return `options` with the next seed, unless it already has one."""
        return replace(options, seed=self._next_seed) if options.seed is None else options

    def prefetch_request(self, request: LineRequest, step_count: int = 0) -> None:
        """Cache the prompt of `request` and its first `step_count` search steps, replacing the previous prefetch."""
        request = replace(request, options=self._assign_seed(request.options))
        previous_count = len(self._prefetched_prefixes)
        try:
            context = self.create_context(request.poem, request.options, is_edit=request.is_edit)
            prefetch_search_steps(context, request, step_count, self._prefetched_prefixes)
        except Exception as error:
            # The next request performs the CPU fallback, so that the user sees its message.
            if not is_gpu_error(error, self.model.device):
                raise
        finally:
            if len(self._prefetched_prefixes) > previous_count:
                del self._prefetched_prefixes[:previous_count]

    def suggest_lines(
        self, request: LineRequest, on_candidates: Callable[[list[Candidate]], object] = lambda candidates: None
    ) -> list[Candidate]:
        """Return the candidates for `request`, best first. Raises `InfeasibleRequestError` if there are none.

        `on_candidates` receives each candidate once, in batches, as soon as it is final.
        """
        candidates: list[Candidate] = []
        options, self._next_seed = self._assign_seed(request.options), self._seed_source()
        with self._open_context(request.poem, options, is_edit=request.is_edit) as context:
            for batch in suggest_lines(context, replace(request, options=options), self._notify_user):
                candidates += batch
                on_candidates(batch)
            return sort_candidates(candidates)
        # Reached only after a CPU fallback.
        seen = (*request.seen, *(candidate.text for candidate in candidates))
        remaining_request = replace(request, count=max(1, request.count - len(candidates)), seen=seen)
        return sort_candidates(candidates + self.suggest_lines(remaining_request, on_candidates))

    def draft_plan(self, request: PlanRequest) -> tuple[str, ...]:
        """Return the items of a new plan for the poem of `request`. Raises `InfeasibleRequestError`."""
        request = request.remove_unused_fields()
        options, self._next_seed = self._assign_seed(request.options), self._seed_source()
        self._prefetched_prefixes.clear()
        with self._open_context(request.poem, options) as context:
            return draft_plan(context)
        # Reached only after a CPU fallback.
        return self.draft_plan(request)

    def continue_poem(self, request: ContinueRequest) -> Iterator[GeneratedLine]:
        """Yield each line for `request` as soon as it is final. Raises `InfeasibleRequestError`."""
        options, self._next_seed = self._assign_seed(request.options), self._seed_source()
        request = apply_voice_form(replace(request, options=options))
        poem = request.poem
        self._prefetched_prefixes.clear()
        with self._open_context(poem, options, uses_paper_procedure=request.paper is not None) as context:
            for line in continue_poem(context, request):
                poem = line.apply_to_poem(poem)
                yield line
            return
        # Reached only after a CPU fallback.
        remaining_request = replace(request, poem=poem)
        try:
            validate_continue_request(remaining_request)
        except InfeasibleRequestError:
            # Every line was generated, so the error was in the optional revision.
            if poem is not request.poem:
                return
        yield from self.continue_poem(remaining_request)
