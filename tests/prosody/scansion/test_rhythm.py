import pytest

from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.rhythm import schedule_taps
from bard_desktop.prosody.scansion.scanner import scan_line


@pytest.mark.parametrize(
    ("text", "meter", "expected_onsets"),
    [
        ("the kitchen door", Meter("iambic", 2), [0, 3, 6, 9]),
        ("in the dark of the night", Meter("anapestic", 2), [0, 2, 4, 6, 8, 10]),
        ("the door, the floor", Meter("iambic", 2), [0, 3, 9, 12]),
    ],
)
def test_schedule_taps_uses_equal_beat_intervals_and_caesura_pause(text, meter, expected_onsets):
    taps = schedule_taps(scan_line(text, meter, Pronouncer()), 6)
    assert [tap.onset for tap in taps] == expected_onsets
    assert all((tap.strength > 0.5) == tap.syllable.beat for tap in taps)
