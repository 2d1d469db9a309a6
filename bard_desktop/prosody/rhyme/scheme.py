"""Rhyme scheme detection for a poem of any length, which is decoded in blocks of lines."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.rimes import LineEnding
from bard_desktop.prosody.rhyme.scheme_decoder import build_evidence_table, compute_evidence, decode_schemes
from bard_desktop.prosody.rhyme.similarity import Similarity
from bard_desktop.prosody.rhyme.statistics import load_rhyme_statistics

SONNET_LINE_COUNT = 14
MAX_BLOCK_LINES = 20
_MIN_SPLIT_INDEX = 8
_MAX_CROSS_BLOCK_DISTANCE = 4
"""Maximum line distance of a link between consecutive blocks."""

EndingBlock = tuple[LineEnding, ...]


@cache
def format_rhyme_label(rhyme_index: int) -> str:
    """Return the label of the zero-based `rhyme_index`: a to z, then a2 to z2, and so on."""
    cycle, letter_index = divmod(rhyme_index, 26)
    return chr(ord("a") + letter_index) + (str(cycle + 1) if cycle else "")


def detect_rhyme_scheme(
    endings: Sequence[LineEnding], stanza_starts: Sequence[int], pronouncer: Pronouncer
) -> list[int]:
    """Return, for each of `endings`, the distance in lines to the previous member of its rhyme group, or 0.

    `stanza_starts` contains the line index of each stanza after the first.
    """
    links: list[int] = []
    previous_block: EndingBlock = ()
    for block in _split_blocks(tuple(endings), stanza_starts, pronouncer):
        links += _link_blocks(previous_block, block, pronouncer)
        previous_block = block
    return links


def _split_blocks(endings: EndingBlock, stanza_starts: Sequence[int], pronouncer: Pronouncer) -> Iterator[EndingBlock]:
    """Yield stanzas, split to at most MAX_BLOCK_LINES lines. A sonnet is one block, regardless of stanza breaks."""
    for start, end in pairwise([0, *(stanza_starts if len(endings) != SONNET_LINE_COUNT else ()), len(endings)]):
        while end - start > MAX_BLOCK_LINES:
            split_index = start + _find_best_split(endings[start : start + MAX_BLOCK_LINES + 1], pronouncer)
            yield endings[start:split_index]
            start = split_index
        yield endings[start:end]


@lru_cache(maxsize=1 << 13)
def _find_best_split(endings: EndingBlock, pronouncer: Pronouncer) -> int:
    """Return the index in `endings` at which a split separates the fewest rhymes.

    Ties are broken by a hash of the word, so that an edit moves only the nearby splits.
    """

    def compute_split_cost(split_index: int) -> tuple[float, int]:
        crossing_evidence = (
            compute_evidence(endings[earlier_index], endings[later_index], pronouncer, load_rhyme_statistics())
            for earlier_index in range(split_index - _MAX_CROSS_BLOCK_DISTANCE, split_index)
            for later_index in range(split_index, earlier_index + _MAX_CROSS_BLOCK_DISTANCE + 1)
        )
        loss = sum(1 / (1 + evidence.similarity) for evidence in crossing_evidence if evidence)
        return loss, zlib.crc32(endings[split_index].word.encode(errors="replace"))

    return min(range(_MIN_SPLIT_INDEX, len(endings) - _MAX_CROSS_BLOCK_DISTANCE + 1), key=compute_split_cost)


@lru_cache(maxsize=1 << 14)
def _decode_block(block: EndingBlock, pronouncer: Pronouncer) -> tuple[int, ...]:
    statistics = load_rhyme_statistics()
    return tuple(map(int, decode_schemes(build_evidence_table(block, pronouncer, statistics), statistics)[0]))


@lru_cache(maxsize=1 << 14)
def _link_blocks(previous_block: EndingBlock, block: EndingBlock, pronouncer: Pronouncer) -> tuple[int, ...]:
    """Return the links of `block`, adding full rhymes with `previous_block` where either line has no other rhyme."""
    links = [*_decode_block(previous_block, pronouncer), *_decode_block(block, pronouncer)]
    endings = previous_block + block
    linked_indices = {line_index - distance for line_index, distance in enumerate(links) if distance}
    for line_index in range(len(previous_block), min(len(previous_block) + _MAX_CROSS_BLOCK_DISTANCE, len(links))):
        for earlier_index in range(len(previous_block) - 1, max(line_index - _MAX_CROSS_BLOCK_DISTANCE, 0) - 1, -1):
            if (
                links[line_index]
                or earlier_index in linked_indices
                or (links[earlier_index] and line_index in linked_indices)
            ):
                continue
            evidence = compute_evidence(
                endings[earlier_index], endings[line_index], pronouncer, load_rhyme_statistics()
            )
            if evidence and evidence.similarity <= Similarity.SAME_SOUND:
                links[line_index] = line_index - earlier_index
                linked_indices.add(earlier_index)
    return tuple(links[len(previous_block) :])
