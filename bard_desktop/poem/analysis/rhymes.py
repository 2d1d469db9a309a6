"""Comparison of the detected rhymes with the rhymes that the form specifies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from bard_desktop.poem.analysis.repetitions import check_repetitions
from bard_desktop.poem.forms import Form
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_endings
from bard_desktop.prosody.rhyme.rimes import LineEnding
from bard_desktop.prosody.rhyme.scheme import format_rhyme_label

EMPTY_ENDING = LineEnding("")

_MAX_PARTNER_COUNT = 6
"""The maximum number of lines in the same rhyme group, in each direction, that a line is compared with."""


RhymeAnnotation = tuple[str | None, RhymeKind | None, str | None, bool, bool]
"""`(rhyme, rhyme_kind, expected_rhyme, missed_rhyme, missed_refrain)`, as in `RowAnalysis`."""


@dataclass(frozen=True)
class ObservedScheme:
    """The endings, rhyme links and meters detected in the verse lines, independently of any form."""

    endings: Sequence[LineEnding]
    links: Sequence[int]
    """For each line, the distance in lines to the previous line that it rhymes with, or 0 if there is none."""
    pronouncer: Pronouncer
    meters: Sequence[Meter | None] = ()
    stanza_starts: Sequence[int] = ()
    texts: Sequence[str] = ()


class _ExpectedScheme(NamedTuple):
    sounds: list[int | None]
    labels: list[str | None]
    rhyme_groups: list[list[int]]
    """The line indices of each rhyme sound."""


def annotate_rhymes(
    observed: ObservedScheme, form: Form, finished: Sequence[bool], is_form_explicit: bool
) -> Iterator[RhymeAnnotation]:
    """Return one annotation per line. `finished` is False for each incomplete line.

    Unless `is_form_explicit`, a line that rhymes with any other line is not marked as a missed rhyme.
    """
    line_count = len(finished)
    expected = _expand_scheme(form, line_count)
    group_ids = list(range(line_count))
    groups: dict[int, list[int]] = {}
    for line, distance in enumerate(observed.links):
        if distance:
            group_ids[line] = group_ids[line - distance]
            groups[group_ids[line]].append(line)
        else:
            groups[line] = [line]

    unmatched_lines: set[int] = set()
    for expected_group in expected.rhyme_groups:
        if groups[group_ids[expected_group[0]]] != expected_group:
            # Fast path for a pair that does not rhyme: inserting one line can create a thousand such pairs.
            if len(expected_group) == 2 and not _classify_line_pair(expected_group[0], expected_group[1], observed):
                if group_ids[expected_group[0]] != group_ids[expected_group[1]] and finished[expected_group[0]]:
                    unmatched_lines.add(expected_group[1])
                continue
            clusters = _cluster_lines(expected_group, group_ids, observed)
            for cluster in clusters:
                _merge_groups(cluster, group_ids, groups)
            # The cluster with the most finished lines defines the sound. Ties go to the first.
            main_cluster = max(clusters, key=lambda cluster: sum(finished[line] for line in cluster), default=[])
            unmatched_lines |= set(expected_group) - set(main_cluster)

    labels: list[str | None] = [None] * line_count
    kinds: list[RhymeKind | None] = [None] * line_count
    endings, pronouncer = observed.endings, observed.pronouncer
    for sound, group in _assign_group_sounds(
        [group for group in groups.values() if len(group) > 1], expected.sounds
    ).items():
        if len(group) == 2:
            first, second = group
            labels[first] = labels[second] = format_rhyme_label(sound)
            kinds[first] = kinds[second] = classify_endings(endings[first], endings[second], pronouncer)
        else:
            relative_endings = tuple([(line - group[0], endings[line]) for line in group])
            for line, kind in zip(group, _classify_group_rhymes(relative_endings, pronouncer), strict=True):
                labels[line], kinds[line] = format_rhyme_label(sound), kind

    missed_rhymes, missed_refrains = [False] * line_count, [False] * line_count
    for line in unmatched_lines:
        missed_rhymes[line] = finished[line] and (is_form_explicit or labels[line] is None)
    finished_endings = [
        ending if is_finished else EMPTY_ENDING for ending, is_finished in zip(endings, finished, strict=True)
    ]
    for line, is_repeated in check_repetitions(form, observed.texts, finished_endings, pronouncer).items():
        missed_refrains[line] = not is_repeated
    return zip(labels, kinds, expected.labels, missed_rhymes, missed_refrains, strict=True)


@lru_cache(maxsize=16)
def _expand_scheme(form: Form, line_count: int) -> _ExpectedScheme:
    sounds = [form.get_rhyme_index(line) for line in range(line_count)]
    rhyme_groups = defaultdict(list)
    for line, sound in enumerate(sounds):
        if sound is not None:
            rhyme_groups[sound].append(line)
    labels = [None if sound is None else format_rhyme_label(sound) for sound in sounds]
    return _ExpectedScheme(sounds, labels, list(rhyme_groups.values()))


def _cluster_lines(expected_group: list[int], group_ids: list[int], observed: ObservedScheme) -> list[list[int]]:
    """Partition the line indices in `expected_group` into clusters that rhyme."""
    clusters: list[list[int]] = []
    for line in expected_group:
        if not observed.endings[line].word:
            continue
        for cluster in clusters[:_MAX_PARTNER_COUNT]:
            if any(
                group_ids[other] == group_ids[line] or _classify_line_pair(other, line, observed)
                for other in cluster[-_MAX_PARTNER_COUNT:]
            ):
                cluster.append(line)
                break
        else:
            clusters.append([line])
    return clusters


def _merge_groups(lines: list[int], group_ids: list[int], groups: dict[int, list[int]]) -> None:
    """Merge the groups that contain `lines`, updating `group_ids` and `groups` in place."""
    first, *others = sorted({group_ids[line] for line in lines})
    for group_id in others:
        for line in groups[group_id]:
            group_ids[line] = first
        groups[first] = sorted(groups[first] + groups.pop(group_id))


def _assign_group_sounds(groups: list[list[int]], sounds: list[int | None]) -> dict[int, list[int]]:
    """Return `groups` keyed by each first line's entry in `sounds`, or by an unused index if None or a duplicate."""
    used_sounds = set(sounds)
    unused_sounds = (sound for sound in count() if sound not in used_sounds)
    groups_by_sound: dict[int, list[int]] = {}
    for group in groups:
        sound = sounds[group[0]]
        groups_by_sound[next(unused_sounds) if sound is None or sound in groups_by_sound else sound] = group
    return groups_by_sound


@lru_cache(maxsize=1 << 12)
def _classify_group_rhymes(group: tuple[tuple[int, LineEnding], ...], pronouncer: Pronouncer) -> list[RhymeKind | None]:
    """Return the rhyme kind of each `(line offset, ending)` in `group` with its nearest rhyming member."""
    kinds = []
    for index, (line, ending) in enumerate(group):
        others = group[max(0, index - _MAX_PARTNER_COUNT) : index] + group[index + 1 : index + 1 + _MAX_PARTNER_COUNT]
        nearest = sorted(others, key=lambda other: abs(other[0] - line))
        kinds.append(next(filter(None, (classify_endings(other, ending, pronouncer) for _, other in nearest)), None))
    return kinds


def _classify_line_pair(first_line: int, second_line: int, observed: ObservedScheme) -> RhymeKind | None:
    return classify_endings(observed.endings[first_line], observed.endings[second_line], observed.pronouncer)
