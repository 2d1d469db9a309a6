import itertools
from dataclasses import replace

from bard_desktop.generation.requests import ContinueRequest, GenerationOptions, LineRequest
from bard_desktop.poem.model import Line, Poem


def test_engine_uses_seed_source_when_request_has_no_seed(engine, sonnet):
    poem = Poem(lines=tuple(map(Line, sonnet[:2])), form="shakespearean")
    line_request, continue_request = LineRequest(poem, 1, count=2), ContinueRequest(poem, 2, "line", quick=True)
    engine.set_seed_source(itertools.count(5).__next__)
    candidates, lines = engine.suggest_lines(line_request), list(engine.continue_poem(continue_request))

    seeded_candidates = engine.suggest_lines(replace(line_request, options=GenerationOptions(seed=5)))
    assert [candidate.text for candidate in candidates] == [candidate.text for candidate in seeded_candidates]
    assert lines == list(engine.continue_poem(replace(continue_request, options=GenerationOptions(seed=6))))


def test_engine_doubles_beam_count_if_model_has_spare_capacity(engine, monkeypatch):
    prefix_counts, predict = {False: [], True: []}, engine.model.predict

    def record_prefix_count(prefixes):
        prefix_counts[engine.model.has_spare_capacity].append(len(set(prefixes)))
        return predict(prefixes)

    monkeypatch.setattr(engine.model, "predict", record_prefix_count)
    for has_spare_capacity in prefix_counts:
        monkeypatch.setattr(engine.model, "has_spare_capacity", has_spare_capacity)
        engine.prefetch_request(LineRequest(Poem(), 0), 2)
    assert prefix_counts[True][-1] == 2 * prefix_counts[False][-1]
