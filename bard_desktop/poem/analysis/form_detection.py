"""Detection of the verse form that best matches an `ObservedScheme`."""

from collections import Counter
from collections.abc import Sequence

from bard_desktop.poem.analysis.repetitions import check_repetitions
from bard_desktop.poem.analysis.rhymes import ObservedScheme, annotate_rhymes
from bard_desktop.poem.forms import (
    UNRHYMED,
    Form,
    create_custom_form,
    format_scheme,
    get_form,
    load_builtin_forms,
    override_meters,
    override_scheme,
)
from bard_desktop.prosody.meter import PENTAMETER, Meter
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_endings
from bard_desktop.prosody.rhyme.rimes import LineEnding
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET

SAMPLE_LINE_COUNT = 96
"""Form detection reads at most this many lines."""

# Costs are relative to one missing rhyme, which costs 1.
_MAX_COST_PER_LINE = 0.22
_SLANT_RHYME_COST = 0.5
_REUSED_SOUND_COST = 0.4
_UNEXPECTED_RHYME_COST = 1.0
_UNLINKED_RHYME_COST = 0.1
_MAX_VARIATION_COST = 2.0
_REPETITION_COST = -0.3  # A repetition that the form predicts is evidence for it.

_MAX_LENGTH_RATIO = 1.1
_MIN_DOMINANT_METER_FRACTION = 0.7
_METER_MISMATCH_COST = 0.1
_MAX_STANZA_LENGTH = 18
_MAX_SCHEME_LENGTH = 40
_MIN_RHYMED_SONNET_LINES = 10
# A rhyme is optional if one stanza in two omits it, or at least two stanzas and one in four.
_MIN_OMISSION_FRACTION, _MIN_REPEATED_OMISSION_FRACTION = 0.5, 0.25


def select_scheme_variant(form: Form, observed: ObservedScheme) -> Form:
    """Return `form` with the scheme variant that has the lowest mismatch cost for `observed`."""
    return (
        min(form.scheme_alternatives, key=lambda variant: _compute_mismatch_cost(variant, observed))
        if form.variants
        else form
    )


def match_builtin_form(observed: ObservedScheme, is_fragment: bool = False) -> Form | None:
    """Return the built-in form that best matches `observed`, or None if all exceed `_MAX_COST_PER_LINE`.

    With `is_fragment`, the poem may be shorter than the form.
    """
    line_count = len(observed.endings)
    written_count = sum(bool(ending.word) for ending in observed.endings)
    costs: dict[Form, float] = {}
    for form in load_builtin_forms():
        if not form.detectable or form.syllable_counts or line_count < form.min_line_count:
            continue
        meters = (
            _infer_meter_cycle(observed.meters, len(form.meters))
            if form.scheme != UNRHYMED
            else _find_dominant_meter(observed)
        )
        if form.repeats:
            has_valid_length = written_count == line_count and (
                is_fragment or line_count >= form.period * (1 + form.chained)
            )
        else:
            has_valid_length = (
                is_fragment or line_count >= form.period - form.envoi_length
            ) and line_count <= form.period * _MAX_LENGTH_RATIO
        if not has_valid_length or form.name != form.kind or not _has_compatible_meters(form, meters):
            continue
        variant = select_scheme_variant(form, observed)
        cost = _compute_mismatch_cost(variant, observed) + max(0, line_count - (form.length or line_count))
        if form.repeats and not (form.chained or is_fragment) and line_count % form.period:
            cost += 1
        if cost > _MAX_COST_PER_LINE * written_count:
            continue
        adjusted_form = _apply_observed_scheme(variant, observed)
        if adjusted_form is variant or cost < _MAX_VARIATION_COST:
            if adjusted_form.repeats and adjusted_form.scheme != form.scheme:
                adjusted_form = override_scheme(form, adjusted_form.scheme)
            variant = override_meters(adjusted_form, meters)
            mismatch_count = sum(
                meter != variant.get_meter(line) for line, meter in enumerate(observed.meters) if meter
            )
            costs.setdefault(variant, cost + _METER_MISMATCH_COST * mismatch_count)
    return min(costs, key=costs.__getitem__, default=None)


def match_irregular_sonnet(observed: ObservedScheme, best_form: Form | None) -> Form | None:
    """Return a sonnet form with the observed scheme for 14 rhymed pentameters, unless `best_form` matches equally."""
    sonnet = get_form("irregular-sonnet")
    if len(observed.endings) != sonnet.length or _find_dominant_meter(observed) != [PENTAMETER]:
        return None
    missed_count = len(_find_missing_rhyme_lines(best_form, observed)) if best_form else 0
    if best_form and missed_count <= (best_form.length == sonnet.length) * 2 and best_form.kind != "quatrains":
        return None
    scheme = _format_links(observed.links, list(filter(sonnet.is_stanza_start, range(sonnet.period))))
    if sonnet.period - scheme.count(UNRHYMED) < _MIN_RHYMED_SONNET_LINES:
        return None
    return override_scheme(sonnet, scheme) if _find_missing_rhyme_lines(sonnet, observed) else sonnet


def drop_optional_rhymes(form: Form, observed: ObservedScheme) -> Form:
    """Return the repeating `form` without the rhymes that `observed` frequently omits, such as a ballad's a-rhyme."""
    if not form.repeats or form.chained or form.period < 3:
        return form
    stanza_count = max(len(observed.endings) // form.period, 1)
    miss_counts = Counter(line % form.period for line in _find_missing_rhyme_lines(form, observed))
    optional_offsets = {
        offset
        for offset, count in miss_counts.items()
        if count >= stanza_count * (_MIN_REPEATED_OMISSION_FRACTION if count > 1 else _MIN_OMISSION_FRACTION)
        or (form.kind == "common-measure" and offset % 2 == 0)
    }
    sounds = [None if offset in optional_offsets else form.get_rhyme_index(offset) for offset in range(form.period)]
    scheme = format_scheme([sound if sounds.count(sound) > 1 else None for sound in sounds])
    if not optional_offsets or set(scheme) == {UNRHYMED}:
        return form
    ballad = get_form("ballad")
    if scheme == ballad.scheme and _has_compatible_meters(ballad, form.meters):
        return override_meters(ballad, form.meters)
    return create_custom_form(scheme, form.meters, repeats=True)


def _find_missing_rhyme_lines(form: Form, observed: ObservedScheme) -> list[int]:
    annotations = annotate_rhymes(observed, form, [True] * len(observed.endings), is_form_explicit=True)
    return [line for line, (_, _, _, is_missed, _) in enumerate(annotations) if is_missed]


def infer_custom_form(observed: ObservedScheme) -> Form:
    """Return a form built from `observed`: a repeating stanza if there is one, otherwise the whole scheme."""
    line_count = len(observed.endings)
    for size in range(2, min(line_count // 2, _MAX_STANZA_LENGTH) + 1):
        if (line_count % size and line_count < SAMPLE_LINE_COUNT) or any(
            start % size for start in observed.stanza_starts
        ):
            continue
        stanzas = Counter(
            _format_links(observed.links[stanza_start : stanza_start + size])
            for stanza_start in range(0, line_count - size + 1, size)
        )
        form = create_custom_form(stanzas.most_common(1)[0][0], _infer_meter_cycle(observed.meters, size), repeats=True)
        if _compute_mismatch_cost(form, observed) <= _MAX_COST_PER_LINE * line_count / 2:
            return form
    if line_count > _MAX_SCHEME_LENGTH:
        meters = _find_dominant_meter(observed)
        return override_meters(get_form("any-rhyme"), meters) if meters else get_form("free")
    return create_custom_form(
        _format_links(observed.links, observed.stanza_starts), _infer_meter_cycle(observed.meters, line_count)
    )


def _compute_mismatch_cost(form: Form, observed: ObservedScheme) -> float:
    """Return the weighted count of missing rhymes, missing refrains and rhymes that `form` does not specify."""
    repetitions = check_repetitions(form, observed.texts, observed.endings, observed.pronouncer)
    cost = sum((_REPETITION_COST if is_repeated else 1 for is_repeated in repetitions.values()), 0.0)
    sounds = [form.get_rhyme_index(line) for line in range(len(observed.endings))]
    endings_by_sound: dict[int | None, list[LineEnding]] = {}
    for line, (ending, sound, distance) in enumerate(zip(observed.endings, sounds, observed.links, strict=True)):
        if not ending.word:
            continue
        partners = endings_by_sound.setdefault(sound, [])
        kinds = {classify_endings(other, ending, observed.pronouncer) for other in partners[-2:] if sound is not None}
        is_expected_link = distance and sound is not None and sounds[line - distance] == sound
        if kinds and not is_expected_link:
            cost += (
                _UNLINKED_RHYME_COST
                if kinds - {None, RhymeKind.SLANT}
                else _SLANT_RHYME_COST
                if RhymeKind.SLANT in kinds
                else 1
            )
        if distance and not is_expected_link and not repetitions.get(line):
            cost += _UNEXPECTED_RHYME_COST if sound is None else _REUSED_SOUND_COST
        partners.append(ending)
    return cost


def _apply_observed_scheme(form: Form, observed: ObservedScheme) -> Form:
    """Return `form` with the observed scheme if every line rhymes but the schemes differ, otherwise `form` itself."""
    lines = range(len(observed.endings))
    if len(lines) != form.length or any(form.get_refrain_source(line) is not None for line in lines):
        return form
    scheme = _format_links(observed.links, [line for line in lines if form.is_stanza_start(line)])
    return (
        override_scheme(form, scheme) if UNRHYMED not in scheme and _find_missing_rhyme_lines(form, observed) else form
    )


def _has_compatible_meters(form: Form, meters: Sequence[Meter]) -> bool:
    """Return whether `meters` have long and short lines where `form` does.

    The foot type is compared only for common measure and the four-line limerick. Blank verse and free verse differ only
    in whether `meters` is empty.
    """
    if form.kind == "common-measure":
        return tuple(meters) == form.meters
    if len(form.meters) > 1:
        if not meters or (form.kind == "lear-limerick" and meters[0].foot not in TRIPLE_FEET):
            return False
        lengths = [meter.foot_count for meter in form.meters]
        longest = meters[lengths.index(max(lengths)) % len(meters)]
        return longest.foot_count > min(meter.foot_count for meter in meters)
    if form.scheme == UNRHYMED:
        return bool(form.meters) == bool(meters)
    return True


def _find_dominant_meter(observed: ObservedScheme) -> list[Meter]:
    """Return a list of the meter of at least `_MIN_DOMINANT_METER_FRACTION` of the lines, or [] for free verse."""
    most_common = Counter(filter(None, observed.meters)).most_common(1)
    return [meter for meter, lines in most_common if lines >= _MIN_DOMINANT_METER_FRACTION * len(observed.meters)]


def _infer_meter_cycle(meters: Sequence[Meter | None], period: int) -> list[Meter]:
    """Return the most frequent meter at each index modulo `period`, reduced to the shortest equivalent cycle."""
    period = max(period, 1)
    counts_by_position = [
        Counter(filter(None, meters[position::period])) for position in range(min(period, len(meters)))
    ]
    total_counts = Counter(filter(None, meters))
    meter_cycle = [(counts or total_counts).most_common(1)[0][0] for counts in counts_by_position if total_counts]
    size = next(
        (size for size in range(1, len(meter_cycle)) if meter_cycle[size:] == meter_cycle[:-size]), len(meter_cycle)
    )
    return meter_cycle[:size] if size and len(meter_cycle) % size == 0 else meter_cycle


def _format_links(links: Sequence[int], stanza_starts: Sequence[int] = ()) -> str:
    group_ids: list[int] = []
    for line, distance in enumerate(links):
        group_ids.append(group_ids[line - distance] if 0 < distance <= line else line)
    group_sizes = Counter(group_ids)
    return format_scheme([group_id if group_sizes[group_id] > 1 else None for group_id in group_ids], stanza_starts)
