"""Generates evaluation samples in each author's voice, and caches them in a JSON Lines file."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import decode_json, format_json
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, InfeasibleRequestError
from bard_desktop.generation.tasks.free_verse import FreeVerseSampler, advance_samplers
from bard_desktop.generation.tasks.voice_forms import apply_voice_form
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.poem.model import Brief, Line, Poem
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.preprocessing import PASSAGE_WORD_COUNT, split_into_passages
from bard_desktop.voices.voice import load_bundled_voices, match_voices
lazy from bard_desktop.engine import GenerationEngine

_FORMAT_VERSION = 1
# A larger batch would amortize weight reads further, but attention cost grows with the batch's total token count.
_BATCH_SIZE = 16
_MAX_TOKEN_COUNT = 5 * PASSAGE_WORD_COUNT
"""The token limit per sample, including rejected lines. An untuned model can otherwise sample thousands."""


@dataclass(frozen=True)
class GeneratorId:
    """The cache key of a sample. Samples from a different model, adapter or seed are never reused."""

    model: str
    adapter: str
    """The CRC-32 of the adapter weights and diction table that are in use, or empty for the untuned model."""
    seed: int

    def to_dict(self) -> dict[str, object]:
        return {"model": self.model, "adapter": self.adapter, "seed": self.seed}

    @classmethod
    def from_spec(cls, spec: ModelSpec, seed: int, uses_voice_adapters: bool, uses_diction: bool) -> GeneratorId:
        if spec.adapter_directory is None:
            return cls(spec.name, "", seed)
        directory = spec.adapter_directory
        files = [
            directory / "adapter_model.safetensors",
            *(directory.glob("diction.safetensors") if uses_diction else ()),
            *(sorted(directory.glob("voices/*/*.safetensors")) if uses_voice_adapters else ()),
        ]
        try:
            weights = b"".join(file.read_bytes() for file in files)
        except OSError as error:
            raise BardError(f"{spec.adapter_directory}: the adapter cannot be read ({error.strerror})") from error
        return cls(spec.name, f"{zlib.crc32(weights):08x}", seed)


class SampleCache:
    """The samples of one `GeneratorId`, in an append-only JSON Lines file."""

    def __init__(self, path: Path, generator_id: GeneratorId, uses_stanzas: bool = False) -> None:
        """If `uses_stanzas`, voices that have stanza forms use constrained beam search instead of token sampling."""
        self._path, self._generator_id, self._uses_stanzas = path, generator_id, uses_stanzas
        self._texts: dict[str, dict[int, str]] = {}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            rows = path.read_bytes().splitlines() if path.exists() else []
        except OSError as error:
            raise BardError(f"{path}: {error.strerror}") from error
        if rows and not any(row.startswith(b'{"imitation"') for row in rows):
            raise BardError(f"{path} is not a file of generated poems, so Bard will not add to it")
        for row in rows:
            try:
                entry = decode_json(row)
                if (
                    entry["imitation"] == _FORMAT_VERSION
                    and entry["hand"] == generator_id.to_dict()
                    and entry.get("stanzas", False) == self._uses_beam_search(entry["author"])
                ):
                    self._texts.setdefault(entry["author"], {})[entry["prompt"]] = entry["text"]
            except ValueError, KeyError, TypeError, AttributeError:
                # A killed run may leave a truncated row. That sample is generated again.
                continue

    def _uses_beam_search(self, author: str) -> bool:
        return self._uses_stanzas and any(voice.stanza_counts for voice in match_voices(author, load_bundled_voices()))

    def get_all_samples(self, author: str) -> dict[int, str]:
        """Return all sample texts for `author`, keyed by prompt index, including those too short to classify."""
        return dict(sorted(self._texts.get(author, {}).items()))

    def get_complete_samples(self, author: str) -> list[str]:
        return [text for text in self.get_all_samples(author).values() if split_into_passages(text)]

    def _append_sample(self, author: str, prompt_index: int, prompt: PoemRecord, text: str) -> None:
        self._texts.setdefault(author, {})[prompt_index] = text
        entry = {
            "hand": self._generator_id.to_dict(),
            "author": author,
            "prompt": prompt_index,
            "title": prompt.title,
            "text": text,
            **({"stanzas": True} if self._uses_beam_search(author) else {}),
        }
        try:
            with self._path.open("a", encoding="utf-8") as file:
                # The leading newline terminates any truncated row.
                file.write("\n" + format_json({"imitation": _FORMAT_VERSION, **entry}))
        except OSError as error:
            raise BardError(f"{self._path}: {error.strerror}") from error

    def generate_samples(
        self,
        engine: GenerationEngine,
        author: str,
        count: int,
        prompts: Sequence[PoemRecord],
        notify_user: Callable[[str], None],
    ) -> None:
        """Generate one sample per unused prompt, until `author` has `count` complete samples or none is unused."""
        pending_indices = [
            prompt_index for prompt_index in range(len(prompts)) if prompt_index not in self.get_all_samples(author)
        ]
        samplers: dict[int, FreeVerseSampler] = {}
        token_counts = Counter[int]()
        missing_count = count - len(self.get_complete_samples(author))
        while self._uses_beam_search(author) and pending_indices and missing_count > 0:
            prompt_index = pending_indices.pop(0)
            text = _search_sample(engine, self._build_request(author, prompt_index, prompts[prompt_index]))
            self._append_sample(author, prompt_index, prompts[prompt_index], text)
            missing_count -= bool(split_into_passages(text))
            notify_user(f"{author}: {count - missing_count} of {count} poems")
        while samplers or (pending_indices and missing_count > 0):
            while pending_indices and len(samplers) < min(missing_count, _BATCH_SIZE):
                prompt_index = pending_indices.pop(0)
                samplers[prompt_index] = _create_sampler(
                    engine, self._build_request(author, prompt_index, prompts[prompt_index])
                )
            line_counts = {prompt_index: len(sampler.lines) for prompt_index, sampler in samplers.items()}
            advance_samplers(list(samplers.values()))
            token_counts.update(samplers.keys())
            for prompt_index, line_count in line_counts.items():
                sampler = samplers[prompt_index]
                is_complete = len(sampler.lines) > line_count and bool(
                    split_into_passages(_get_generated_text(sampler))
                )
                if is_complete or sampler.is_done or token_counts[prompt_index] == _MAX_TOKEN_COUNT:
                    self._append_sample(
                        author, prompt_index, prompts[prompt_index], _get_generated_text(samplers.pop(prompt_index))
                    )
                    missing_count -= is_complete
                    notify_user(f"{author}: {count - missing_count} of {count} poems")

    def _build_request(self, author: str, prompt_index: int, prompt: PoemRecord) -> ContinueRequest:
        poem = Poem(prompt.authorial_title, form="free", brief=Brief(prompt.theme, prompt.summary, author))
        seed = zlib.crc32(f"{self._generator_id.seed} {author} {prompt_index}".encode())
        return ContinueRequest(poem, options=GenerationOptions(seed=seed))


def _create_sampler(engine: GenerationEngine, request: ContinueRequest) -> FreeVerseSampler:
    context = engine.create_context(request.poem, request.options)
    view = PoemView.from_poem(request.poem, 0, context.request_context.pronouncer)
    return FreeVerseSampler(context, view, 0, "poem", allows_end_token=False)


def _search_sample(engine: GenerationEngine, request: ContinueRequest) -> str:
    """Return a poem for `request` in a stanza form of its voice, extended to the classifier's passage length.

    The text is shorter only if the search fails.
    """
    request = apply_voice_form(request)
    poem = request.poem
    with suppress(InfeasibleRequestError):
        while True:
            for line in engine.continue_poem(request):
                poem = line.apply_to_poem(poem)
                if split_into_passages("\n".join(poem.texts)):
                    return "\n".join(poem.texts)
            poem = replace(poem, lines=(*poem.lines, Line(), Line()))
            request = replace(request, poem=poem, row=len(poem.lines) - 1, extent="stanza")
    return "\n".join(poem.texts).rstrip()


def _get_generated_text(sampler: FreeVerseSampler) -> str:
    rows = {line.row: line.text for line in sampler.lines}
    return "\n".join(rows.get(row, "") for row in range(max(rows, default=-1) + 1))
