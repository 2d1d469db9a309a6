import random

from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.poem.rows import find_changed_range


def test_find_changed_range_returns_smallest_slices():
    rng = random.Random(0)
    for _ in range(200):
        old = rng.choices("ab", k=rng.choice([0, 1, 5, 512, 1100]))
        start = rng.randint(0, len(old))
        new = old[:start] + rng.choices("abc", k=rng.randint(0, 3)) + old[start + rng.randint(0, 3) :]
        first, old_stop, new_stop = find_changed_range(old, new)
        assert old[:first] + new[first:new_stop] + old[old_stop:] == new
        if first < min(old_stop, new_stop):
            assert old[first] != new[first] and old[old_stop - 1] != new[new_stop - 1]


def test_splice_lines_updates_cached_properties():
    rng, poem = random.Random(0), Poem()
    choices = [Line(), Line(" "), Line("rain"), Line("II", kind=RowKind.HEADING)]
    for _ in range(200):
        start = rng.randint(0, len(poem.lines))
        stop = min(start + rng.randint(0, 2), len(poem.lines))
        poem = poem.splice_lines(start, stop, tuple(rng.choices(choices, k=rng.randint(0, 3))))
        expected = Poem(lines=poem.lines)
        assert (poem.texts, poem.verse_texts) == (expected.texts, expected.verse_texts)
        assert poem.written_rows == expected.written_rows
