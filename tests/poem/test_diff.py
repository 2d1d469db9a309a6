import random

import pytest

from bard_desktop.poem import diff
from bard_desktop.poem.diff import diff_lines

REFRAIN = "and the river runs away"
FIRST = ["A heron waits beside the weir", "with winter on its back", REFRAIN]
SECOND = ["Two children throw their crusts", "to ducks that never come", REFRAIN]
THIRD = ["My mother calls from somewhere", "behind a kitchen door", REFRAIN]


def test_diff_lines_pairs_similar_lines():
    rows = diff_lines(["the tide goes out", "the end"], ["a new opening", "the tide comes out", "the end"])
    assert [row.kind for row in rows] == ["added", "changed", "same"]
    assert rows[1].changed_spans == (((9, 13),), ((9, 14),))


@pytest.mark.parametrize(
    ("old", "new"), [("the heron waits", "a kettle sings"), ("and in the morning", "and in the cellar door")]
)
def test_diff_lines_does_not_pair_unrelated_lines(old, new):
    assert [row.kind for row in diff_lines([old, "end"], [new, "end"])] == ["removed", "added", "same"]


@pytest.mark.parametrize("is_downward", [True, False])
def test_diff_lines_reports_moved_stanza_with_its_refrain_and_edits(is_downward):
    edited = [FIRST[0], "with summer on its back", REFRAIN]
    versions = [*FIRST, "", *SECOND, "", *THIRD], [*SECOND, "", *THIRD, "", *edited]
    rows = [row for row in diff_lines(*versions[:: 1 if is_downward else -1]) if row.old or row.new]
    assert [row.kind for row in rows] == ["moved"] * 3 + ["same"] * 6 + ["moved"] * 3
    assert {row.move.is_downward for row in rows if row.move} == {is_downward}
    assert [row.changed_spans[0] for row in rows[:3]] == [(), ((5, 11),), ()]


def test_diff_lines_aligns_stanza_breaks_between_rewritten_stanzas():
    rows = diff_lines(["one", "", "two"], ["three", "", "four"])
    assert [row.kind for row in rows] == ["removed", "added", "same", "removed", "added"]


def test_diff_lines_includes_all_lines_in_order():
    rng = random.Random(3)
    for _ in range(300):
        old, new = (
            [" ".join(rng.choices("abcde*", k=rng.randrange(4))) for _ in range(rng.randrange(12))] for _ in "12"
        )
        rows = diff_lines(old, new)
        assert [row.old for row in rows if row.old is not None] == old
        assert [row.new for row in rows if row.new is not None] == new
        assert {row.kind for row in diff_lines(old, old)} <= {"same"}


def test_diff_lines_compares_bounded_number_of_pairs_per_line(monkeypatch):
    comparisons, compute_similarity = [], diff._compute_similarity
    monkeypatch.setattr(diff, "_compute_similarity", lambda *sets: comparisons.append(1) or compute_similarity(*sets))
    old = [f"grey stone number {index % 50}" for index in range(2000)]
    rows = diff_lines(old, [f"{text} again" for text in old])
    assert {row.kind for row in rows} == {"changed"}
    assert len(comparisons) < 25 * len(old)


def test_diff_lines_reports_one_deletion_among_repeated_lines():
    old = [*FIRST, ""] * 200
    assert [row.kind for row in diff_lines(old, old[:400] + old[440:]) if row.kind != "same"] == ["removed"] * 40
