import pytest

from bard_desktop.remote.client import ResponseChunk
from bard_desktop.remote.response_parser import MAX_RESPONSE_LENGTH, ResponseParser

LINE = "A gull is standing by the ticket booth,"


@pytest.mark.parametrize(
    "response",
    [
        LINE,
        f"- {LINE}\r\n",
        f"* **{LINE}**",
        f"**1.** {LINE} (10 syllables)",
        f"Line 3: “{LINE}”",
        f'[\n  "{LINE}",\n]',
        f"Sure! Here are some lines:\n\n```text\n{LINE}\n```\nLet me know if you need more.",
        f"These keep to the mood of your draft\n1) _{LINE}_\nAll of them end on a strong word",
        f"<think>\n- A first attempt that is not the response\n</think>\n- {LINE}",
        f"<think>one row</think>{LINE}",
        f"The template opened this block\n</think>\n{LINE}",
        f"- {LINE}\n<think>\n- An unclosed block",
    ],
)
@pytest.mark.parametrize("chunk_length", [1, 1000])
def test_parse_lines_extracts_only_verse(response, chunk_length):
    chunks = (ResponseChunk(response[start : start + chunk_length]) for start in range(0, len(response), chunk_length))
    assert [line.text for line in ResponseParser().parse_lines(chunks)] == [LINE]


def test_parse_lines_drops_truncated_last_row():
    chunks = [ResponseChunk(f"7. {LINE}\n8. A gull is sta"), ResponseChunk(is_truncated=True)]
    assert list(ResponseParser().parse_lines(chunks)) == [(LINE, 7)]


def test_parse_lines_stops_at_max_response_length():
    chunks = iter([ResponseChunk("la " * 1000)] * 100)
    assert list(ResponseParser().parse_lines(chunks)) == []
    assert len(list(chunks)) == 100 - MAX_RESPONSE_LENGTH // 3000
