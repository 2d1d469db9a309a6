"""Runs the stages of a voice evaluation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.evaluation.metrics import (
    PAPER_ACCURACIES,
    AccuracyResult,
    AuthorClassifier,
    EvaluationCorpus,
    measure_discrimination,
)
from bard_desktop.inference.catalog import ModelSpec, find_model
lazy from bard_desktop.evaluation.ablation import AblatedEngine
lazy from bard_desktop.evaluation.sample_cache import GeneratorId, SampleCache


class EvaluationStage(StrEnum):
    CALIBRATE = "calibrate"
    GENERATE = "generate"
    COMPARE = "compare"
    ATTRIBUTE = "attribute"


@dataclass(frozen=True)
class EvaluationConfig:
    corpus_directory: Path
    cache_file: Path
    stages: frozenset[EvaluationStage]
    model_name: str
    uses_adapters: bool
    """If false, the base model is tested with no adapter and no diction."""
    uses_voice_adapters: bool
    uses_diction: bool
    uses_stanzas: bool
    """If false, every voice is sampled as free verse. Otherwise a poet who rhymes is searched in their stanzas."""
    classifier_name: str
    comparison_sample_count: int
    """Samples for each author in PAPER_ACCURACIES."""
    attribution_sample_count: int
    """Samples for each author in the corpus. 0 skips the attribution stage."""
    fold_count: int
    seed: int


@dataclass(frozen=True)
class EvaluationReport:
    """One measured accuracy. Text output adds `heading` and `note`, and JSON output adds `fields`."""

    result: AccuracyResult
    heading: str
    fields: dict[str, object]
    note: str = ""

    def __str__(self) -> str:
        return f"{self.heading}: {self.result}{self.note}"

    def to_dict(self) -> dict[str, object]:
        interval = [round(bound, 4) for bound in self.result.confidence_interval]
        return {
            **self.fields,
            "accuracy": round(self.result.accuracy, 4),
            "interval": interval,
            **self.result.to_dict(),
        }


class EvaluationRunner:
    """Runs `config.stages`. Calls `ensure_downloaded` before loading a model, and `notify_user` with progress."""

    def __init__(
        self,
        config: EvaluationConfig,
        ensure_downloaded: Callable[[ModelSpec], None],
        notify_user: Callable[[str], None],
    ) -> None:
        self._config, self._ensure_downloaded, self._notify_user = config, ensure_downloaded, notify_user
        self._corpus = EvaluationCorpus(config.corpus_directory)

    def run_stages(self) -> Iterator[EvaluationReport]:
        """Yield each report as soon as it is measured. Raises BardError for an invalid corpus, cache or model."""
        stages = self._config.stages
        if EvaluationStage.CALIBRATE in stages:
            yield self._calibrate_classifier()
        if EvaluationStage.GENERATE in stages:
            self._generate_samples()
        if EvaluationStage.COMPARE in stages:
            yield from self._compare_samples()
        if EvaluationStage.ATTRIBUTE in stages and self._config.attribution_sample_count:
            yield from self._attribute_samples()

    @cached_property
    def _spec(self) -> ModelSpec:
        spec = find_model(self._config.model_name)
        return spec if self._config.uses_adapters else replace(spec, adapter="")

    @property
    def _model_fields(self) -> dict[str, object]:
        config, is_tuned = self._config, bool(self._spec.adapter)
        return {
            "model": self._spec.name,
            "tuned": is_tuned,
            "voice_adapters": is_tuned and config.uses_voice_adapters,
            "diction": is_tuned and config.uses_diction,
            "stanzas": config.uses_stanzas,
        }

    @cached_property
    def _cache(self) -> SampleCache:
        config = self._config
        generator_id = GeneratorId.from_spec(self._spec, config.seed, config.uses_voice_adapters, config.uses_diction)
        return SampleCache(config.cache_file, generator_id, config.uses_stanzas)

    def _measure_discrimination(self, first: list[str], second: list[str]) -> AccuracyResult:
        spec = find_model(self._config.classifier_name)
        self._ensure_downloaded(spec)
        directory = spec.find_local_directory()
        if directory is None:
            raise BardError(f"{spec.name} lacks a tokenizer that Bard can load")
        self._notify_user(f"Fine-tuning {spec.name}")
        return measure_discrimination(
            directory, first, second, self._config.seed, self._config.fold_count, self._notify_user
        )

    def _calibrate_classifier(self) -> EvaluationReport:
        first, second = PAPER_ACCURACIES
        return EvaluationReport(
            self._measure_discrimination(self._corpus.originals[first], self._corpus.originals[second]),
            f"Calibration, {first} against {second}",
            {"test": "calibration", "classifier": self._config.classifier_name},
        )

    def _load_engine(self) -> AblatedEngine:
        self._ensure_downloaded(self._spec)
        return AblatedEngine(self._spec, self._config.uses_voice_adapters, self._config.uses_diction, self._notify_user)

    def _generate_samples(self) -> None:
        config, cache, engine = self._config, self._cache, None
        prompts = self._corpus.sample_prompts(config.seed)
        for author in self._corpus.originals:
            count = max(
                config.attribution_sample_count, config.comparison_sample_count if author in PAPER_ACCURACIES else 0
            )
            if len(cache.get_complete_samples(author)) < count:
                engine = engine or self._load_engine()
                cache.generate_samples(engine, author, count, prompts, self._notify_user)

    def _get_samples(self, author: str, count: int) -> list[str]:
        samples = self._cache.get_complete_samples(author)[:count]
        if len(samples) < count:
            message = f"{self._config.cache_file} has {len(samples)} of {count} poems as {author} by this model"
            if EvaluationStage.GENERATE not in self._config.stages:
                raise BardError(f"{message}: run the generate stage first")
            self._notify_user(f"{message}, and every prompt is used")
        return samples

    def _compare_samples(self) -> Iterator[EvaluationReport]:
        samples = {
            author: self._get_samples(author, self._config.comparison_sample_count) for author in PAPER_ACCURACIES
        }
        for author, paper_accuracy in PAPER_ACCURACIES.items():
            short_count = len(self._cache.get_all_samples(author)) - len(self._cache.get_complete_samples(author))
            yield EvaluationReport(
                self._measure_discrimination(self._corpus.originals[author], samples[author]),
                f"Generated against real {author}",
                {
                    "test": "imitation",
                    "author": author,
                    **self._model_fields,
                    "poems": len(samples[author]),
                    "too_short": short_count,
                    "papers_best": paper_accuracy,
                },
                f". Lower is better, and the paper's best is {paper_accuracy:.1%}. "
                f"{short_count} more poems ended too soon to judge.",
            )

    def _attribute_samples(self) -> Iterator[EvaluationReport]:
        originals = self._corpus.originals
        samples = {author: self._get_samples(author, self._config.attribution_sample_count) for author in originals}
        classifier = AuthorClassifier(originals, self._config.seed)
        for kind, poems, fields in (
            ("real", classifier.held_out_poems, {}),
            ("generated", samples, self._model_fields),
        ):
            results = classifier.score_poems(poems)
            if not results:
                raise BardError(f"no {kind} poem is long enough to judge")
            yield EvaluationReport(
                AccuracyResult(
                    sum(result.correct_count for result in results.values()),
                    sum(result.tested_count for result in results.values()),
                ),
                f"Author named rightly, {kind} poems",
                {
                    "test": "attribution",
                    "poems": kind,
                    **fields,
                    "authors": {author: result.to_dict() for author, result in results.items()},
                },
                "".join(
                    f"\n  {author}: {result.correct_count} of {result.tested_count}"
                    for author, result in results.items()
                ),
            )
