from functools import partial
from itertools import product

import pytest

from bard_desktop.common.errors import BardError
from bard_desktop.evaluation import sample_cache
from bard_desktop.evaluation.sample_cache import GeneratorId, SampleCache
from bard_desktop.generation.requests import ContinueRequest
from bard_desktop.inference.catalog import find_model
from bard_desktop.prosody.meter import PENTAMETER
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.preprocessing import split_into_passages

PROMPTS = [
    PoemRecord("", theme="Nature", summary=f"A poem about the {subject}.") for subject in ("sea", "snow", "road", "sun")
]
WHITMAN = "Walt Whitman"


def test_generate_samples_resumes_after_interruption(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(sample_cache, "split_into_passages", partial(split_into_passages, word_count=10))
    cache_file, generator_id = tmp_path / "poems.jsonl", GeneratorId("small", "", 0)

    def raise_interrupt(message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        SampleCache(cache_file, generator_id).generate_samples(engine, WHITMAN, 2, PROMPTS, raise_interrupt)
    initial_attempts = SampleCache(cache_file, generator_id).get_all_samples(WHITMAN)
    assert len(initial_attempts) == 1
    with cache_file.open("a") as file:
        file.write('\n{"imitation": 1, "ha')

    SampleCache(cache_file, generator_id).generate_samples(engine, WHITMAN, 2, PROMPTS, lambda message: None)
    reloaded = SampleCache(cache_file, generator_id)
    assert initial_attempts.items() < reloaded.get_all_samples(WHITMAN).items()
    assert len(reloaded.get_complete_samples(WHITMAN)) == 2
    assert not any(split_into_passages(text.rpartition("\n")[0], 10) for text in reloaded.get_complete_samples(WHITMAN))
    assert SampleCache(cache_file, GeneratorId("small", "another adapter", 0)).get_all_samples(WHITMAN) == {}


def test_sample_cache_rejects_unrelated_file(tmp_path):
    (path := tmp_path / "mine.jsonl").write_text('{"text": "My poem."}\n')
    with pytest.raises(BardError, match="will not add"):
        SampleCache(path, GeneratorId("small", "", 0))


def test_generate_samples_searches_stanzas_of_rhyming_poet(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(sample_cache, "split_into_passages", partial(split_into_passages, word_count=5))
    monkeypatch.setattr(sample_cache, "ContinueRequest", partial(ContinueRequest, quick=True))
    cache_file, generator_id, author = tmp_path / "poems.jsonl", GeneratorId("small", "", 0), "William Shakespeare"
    SampleCache(cache_file, generator_id, True).generate_samples(engine, author, 1, PROMPTS, lambda message: None)
    (text,) = SampleCache(cache_file, generator_id, True).get_complete_samples(author)
    assert scan_line(text.splitlines()[0], PENTAMETER, Pronouncer()).verdict.is_metrical
    assert SampleCache(cache_file, generator_id, False).get_all_samples(author) == {}


def test_generator_id_differs_for_each_ablation():
    spec = find_model("SmolLM2-360M")
    assert len({GeneratorId.from_spec(spec, 0, *flags) for flags in product((True, False), repeat=2)}) == 4
