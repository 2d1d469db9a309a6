"""Fit a model's ranker to the labelled suggestions in suggestion_marks.jsonl, and report its cross-validated accuracy.

    python -m tools.models.fit_ranker MODEL

Run it again after retraining the model's adapter or critic. models/README.md describes the labels and the method.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from bard_desktop.common.json_files import encode_json, read_json_lines
from bard_desktop.engine import GenerationEngine
from bard_desktop.generation.config import LINE_SUGGESTION
from bard_desktop.generation.editing.features import compute_model_features
from bard_desktop.generation.editing.plan import plan_edit
from bard_desktop.generation.editing.ranker import FEATURE_PARTS, RANKER_FILE, Ranker, load_ranker
from bard_desktop.generation.editing.selection import build_literal_candidate
from bard_desktop.generation.requests import ScorePart
from bard_desktop.inference.catalog import find_model
from bard_desktop.inference.environment import configure_environment
from benchmarks.suggestions import build_request, load_drafts

LABELS_FILE = Path(__file__).parents[1] / "data" / "suggestion_marks.jsonl"
NATS_PER_MARK = 30
RIDGE_PENALTY = 100
PENALTY_FEATURES = ("copying", "changes")
SELECTING_PARTS = (ScorePart.REQUEST, ScorePart.METER, ScorePart.RHYME, ScorePart.STYLE)
"""These selected the labelled lines, which hides their effect, so they keep a fraction of their default weights."""
MIN_DEFAULT_FRACTION = 0.4
GROUP_CENTERING_WEIGHT = 0.7
"""The fraction of each request's mean that is subtracted, since the score only orders one request's candidates."""
FOLD_COUNT = 4


class LabelledLine(NamedTuple):
    draft_index: int
    request_index: int
    features: dict
    marks: list


def measure_labelled_lines(engine):
    drafts, lines = load_drafts("tuning"), []
    for request_index, entry in enumerate(read_json_lines(LABELS_FILE)):
        draft = drafts[entry["draft"]]
        request = build_request(draft, next(item for item in draft["requests"] if item["kind"] == entry["kind"]))
        context = engine.create_context(request.poem, request.options, is_edit=True)
        plan = plan_edit(context.request_context, request)
        candidates = [candidate for text in entry["marks"] if (candidate := build_literal_candidate(plan, text))]
        for candidate, features in zip(candidates, compute_model_features(context, plan, candidates), strict=True):
            lines.append(LabelledLine(entry["draft"], request_index, features, entry["marks"][candidate.text]))
    return lines


def build_feature_table(lines, names):
    return np.array([[line.features.get(name, 0.0) for name in names] for line in lines])


def fit_score_weights(lines):
    """Return the weights of a ridge regression on the mean mark, in which each feature's direction is fixed."""
    default_weights = load_ranker(None).score_weights
    names = sorted({name for line in lines for name in line.features if not name.startswith("kind:")})
    values = build_feature_table(lines, names)
    is_selecting = np.array([FEATURE_PARTS[name.partition(":")[0]] in SELECTING_PARTS for name in names])
    prior = MIN_DEFAULT_FRACTION * is_selecting * [default_weights.get(name, 0.0) for name in names]
    scales = np.array([-1 if name.startswith(PENALTY_FEATURES) else 1 for name in names]) / (values.std(0) + 1e-6)
    targets = NATS_PER_MARK * np.array([np.mean(line.marks) for line in lines]) - values @ prior
    table, request_indices = (
        np.column_stack([values * scales, targets]),
        np.array([line.request_index for line in lines]),
    )
    table -= GROUP_CENTERING_WEIGHT * np.array([table[request_indices == index].mean(0) for index in request_indices])
    weights = prior + scales * Ridge(RIDGE_PENALTY, positive=True).fit(table[:, :-1], table[:, -1]).coef_
    # A feature that no labelled line has keeps its default weight.
    return default_weights | dict(zip(names, weights.round(3).tolist(), strict=True))


def fit_ranker(lines):
    """Return a ranker whose acceptability is a logistic regression on each mark being above 0."""
    names = sorted({name for line in lines for name in line.features})
    table = build_feature_table(lines, names).repeat([len(line.marks) for line in lines], 0)
    logistic = LogisticRegression(max_iter=2000).fit(table, [mark > 0 for line in lines for mark in line.marks])
    log_odds = dict(zip(names, logistic.coef_[0].round(3).tolist(), strict=True))
    score_weights = {name: weight for name, weight in fit_score_weights(lines).items() if weight}
    return Ranker(score_weights, log_odds, round(logistic.intercept_.item(), 3))


def print_cross_validation(lines):
    rankers = [
        fit_ranker([line for line in lines if line.draft_index % FOLD_COUNT != fold]) for fold in range(FOLD_COUNT)
    ]
    probabilities, is_sound = np.array(
        [
            (rankers[line.draft_index % FOLD_COUNT].predict_acceptability(line.features), mark > 0)
            for line in lines
            for mark in line.marks
        ]
    ).T
    is_shown = probabilities >= LINE_SUGGESTION.min_acceptability
    print(f"{len(lines)} lines, {is_sound.mean():.0%} sound; ROC area {roc_auc_score(is_sound, probabilities):.2f}")
    print(f"{is_shown.mean():.0%} shown, of which {is_sound[is_shown].mean():.0%} are sound")


def main(model_name):
    spec = find_model(model_name)
    lines = measure_labelled_lines(GenerationEngine(spec))
    print_cross_validation(lines)
    (spec.adapter_directory / RANKER_FILE).write_bytes(encode_json(fit_ranker(lines), indent=2) + b"\n")


if __name__ == "__main__":
    configure_environment()
    main(sys.argv[1])
