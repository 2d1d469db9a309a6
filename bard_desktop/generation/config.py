"""The tuning parameters of generation, with one frozen instance of each group at the end of the module.

Weights, rewards, penalties and margins are in nats, the unit of the model's log-probabilities. A Zipf frequency is the
base-10 logarithm of a word's occurrences per billion words. Input limits are defined beside the code that enforces
them.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchConfig:
    """Parameters of the token-level beam search."""

    shortlist_size: int = 24
    """First tokens of a word, per branch, that are copied from the device and scored against the line so far."""
    gpu_beam_multiplier: int = 2
    """Scale of every beam count if `GenerationModel.has_spare_capacity`."""
    branching_factor: int = 6
    """Expansions kept per branch, after the first symbol of the line."""
    duplicate_penalty: float = 1.2
    """Applied to a beam once per higher-ranked beam with the same opening, or the same token at the same word index."""
    pruning_margin: float = 7.0
    """Maximum distance of a beam below the best hypothesis of a group that has enough hypotheses."""
    early_stop_beam_count: int = 9
    """The search may stop early when at most this many beams remain."""
    token_penalty: float = 2.0
    """Expected cost of each remaining token of a word. Without it, the first token of a long word scores too high."""
    min_temperature: float = 0.15
    """Scale of the Gumbel noise when `GenerationOptions.surprise` is 0."""
    temperature_range: float = 0.8
    """Added to that scale when `surprise` is 1."""
    diction_strength: float = 0.5
    """Scale of a voice's token bias. It is lower than in sampling, because a search exploits every positive bias."""


@dataclass(frozen=True)
class ScoringWeights:
    """Weights of the constraints' transition scores, and of the score parts that are added after the search."""

    syllable_reward: float = 1.9
    """The typical cost of a syllable. Beams advance by tokens, so this makes beams of unequal length comparable."""
    beat_cost_weight: float = 0.8
    """Scale of a word's scansion cost during the search."""
    literal_cost_margin: float = 1.5
    """Scansions of literal text within this cost of the best one are all searched."""
    required_word_reward: float = 7.0
    """Offsets the cost of a required word, so that beams do not defer it to the end of the line."""
    scansion_cost_weight: float = 0.5
    """Scale of a complete line's scansion cost."""
    extra_syllable_penalty: float = 6.0
    """Ranks a line with an extra syllable in a foot, which kept text can cause, below lines without one."""
    end_word_hint_penalty: float = 4.0
    """Replaces the cost of the end word for beams whose prompt names it, where that cost is near 0."""
    next_line_token_count: int = 3
    """Tokens of the following line that are scored after a candidate."""
    prose_word_count: int = 2
    """Final words of a candidate that are scored as prose."""
    prose_weight: float = 0.6
    """Scale of the log-probability of those words."""
    prose_logprob_threshold: float = -10.0
    """Below this log-probability an ending seldom makes sense, so the shortfall is also subtracted in full."""


@dataclass(frozen=True)
class StylePenalties:
    """Penalties for weak style. Those of single regular expressions are listed in `scoring.penalties`."""

    repeated_trigram: float = 2.5
    """Per trigram shared with a context line."""
    stock_phrase_weight: float = 1.5
    """Scale of the costs in the stock phrase table."""
    extra_punctuation: float = 1.0
    """Per punctuation mark inside the line, after the first."""
    repeated_opening: float = 1.2
    """For the same first word as an adjacent line, and again for the same first two words as any context line."""
    distant_opening_scale: float = 0.4
    """Scale of the first-word penalty for a line that is not adjacent."""


@dataclass(frozen=True)
class WordBiasWeights:
    """Per-word bias. A weight that is named after a slider of `GenerationOptions` applies when that slider is 1."""

    theme: float = 6.0
    """Per unit of cosine similarity to the topic."""
    max_theme_similarity: float = 0.6
    alliteration: float = 4.0
    internal_rhyme: float = 7.0
    poem_repetition: float = 5.0
    """Per occurrence of the lemma in the context lines."""
    max_counted_repetitions: int = 3
    line_repetition: float = 9.0
    surprise: float = 2.0
    """Per Zipf unit below `max_surprise_zipf`, down to `min_surprise_zipf`."""
    min_surprise_zipf: float = 3.3
    max_surprise_zipf: float = 5.5
    concreteness: float = 0.9
    long_word_penalties: tuple[float, ...] = (0, 0, 1.0, 3.0, 5.5, 8.0)
    """Indexed by syllable count. A long word fills much of a line in one choice, so likelihood alone overuses them."""
    function_word_scale: float = 0.12
    """Scale of the repetition penalties for a function word."""
    frequent_word_scale: float = 0.4
    """Further scale of the repetition penalties for a word above `frequent_word_zipf`."""
    frequent_word_zipf: float = 5.9


@dataclass(frozen=True)
class RhymeConfig:
    """Selection and scoring of end words."""

    min_rhyme_count: int = 4
    """With fewer rhyming words, the constraint is relaxed to slant rhymes, and then to the nearest partner only."""
    common_word_zipf: float = 3.5
    """Minimum frequency of a slant rhyme, and of a word that counts as an available rhyme."""
    historical_penalty: float = 1.0
    slant_penalty: float = 2.5
    pair_reward: float = 0.5
    """Scale of log(1 + n), for a rhyme pair that n corpus poems use."""
    max_pair_count: int = 12
    """Upper bound of that n."""
    filler_word_zipf: float = 5.5
    """From this frequency, a word fits almost any sentence, and is a weak rhyme."""
    filler_word_penalty: float = 1.2
    overused_word_penalty: float = 1.5
    ambiguous_word_penalty: float = 3.0
    """For a content word whose pronunciations have different rimes."""
    rhymability_weight: float = 1.6
    """Scale of log(n / maximum), for an end word whose rime ends n bundled lines on other words."""
    rhymability_range: tuple[int, int] = (4, 100)
    """Bounds of that n. Without the upper bound, every poem would use the same few rimes."""


@dataclass(frozen=True)
class CriticConfig:
    """Conversion of critic scores to score parts."""

    probe_weights: tuple[float, ...] = (0.5, 0.25, 0.25)
    """Weight of each of `critic.PROBE_POSITIONS`."""
    fluency_weight: float = 0.5
    """Scale of a line's log-probability when a critic is used."""
    sense_threshold: float = 2.0
    """The lowest sense score of a line that makes sense."""
    sense_weight: float = 12.0
    """Per point of sense above the threshold."""
    low_sense_multiplier: float = 1.5
    """Scale of `sense_weight` below the threshold, because one senseless line ruins a stanza."""
    baseline_quality: float = 3.0
    quality_weight: float = 3.0
    """Per point of quality above the baseline."""
    revision_threshold: float = 1.75
    """A stanza's last rhyme pair is regenerated if either line has a lower sense score."""
    line_revision_threshold: float = 1.9
    """A line of a finished draft is written again if it has a lower sense score."""


@dataclass(frozen=True)
class DiversityConfig:
    """Selection of mutually different results."""

    min_end_word_count: int = 3
    """Distinct end words that a selection has, if the items allow."""
    max_same_end_fraction: float = 1 / 3
    opening_word_count: int = 3
    """Words that are compared to detect equal openings."""
    overlap_penalty: float = 9.0
    """Scale of the squared fraction of words shared with the most similar selected item."""
    same_end_penalty: float = 2.0
    """Per selected item with the same end words."""
    same_rime_penalty: float = 4.0
    """Per open rime shared with a selected item."""


@dataclass(frozen=True)
class PromptConfig:
    """Construction of prompts."""

    window_stride: int = 8
    """The first context line is a multiple of this, so that most requests in a long poem reuse the KV cache."""
    reserved_token_count: int = 150
    """Part of the model's context that is left free for generation."""
    priming_theme_strength: float = 0.6
    """From this `theme_strength`, a tuned model is also given an excerpt."""
    excerpt_line_count: int = 4
    max_excerpt_length: int = 400
    """Exclusive, in characters."""
    untrained_voice_excerpt_count: int = 3
    """Excerpts for a user voice that has no adapter for the model."""
    min_user_line_count: int = 4
    """With this many user-written lines and no chosen voice, the header names no author."""
    top_line_count: int = 2
    """Lines at the top of a poem for which the following lines replace a missing summary."""
    summary_line_count: int = 3
    """Following lines that are used as that summary."""


@dataclass(frozen=True)
class ThemeConfig:
    """The hard vocabulary filter of the Mechanical Bard paper."""

    similarity_threshold: float = 0.5
    """The paper's minimum cosine similarity."""
    min_word_count: int = 2000
    """The threshold is lowered to admit this many words: few reach it in a space where unrelated words score 0."""
    min_end_word_count: int = 150
    """The same, for the thematic end words of the paper's procedure."""


@dataclass(frozen=True)
class SearchBudget:
    """The size of a stanza search."""

    hypothesis_count: int
    """Stanza hypotheses that are kept after each line."""
    beam_count: int
    """Beams per forward pass, over all hypotheses."""
    rhyme_beam_multiplier: int = 1
    """Scale of `beam_count` for a line that must rhyme with a written line."""


@dataclass(frozen=True)
class ContinuationConfig:
    """Generation of several lines in a form."""

    open_form_line_count: int = 12
    """A form without a fixed length is continued to the end of the stanza that contains this line number."""
    default_stanza_length: int = 4
    """Lines per search for a form without stanzas."""
    max_revision_count: int = 2
    """Rhyme pairs that are regenerated per request."""
    max_line_revision_count: int = 2
    """Lines that are written again after the draft is finished."""
    revision_margin: float = 2.0
    """The gain in score for which a line of the draft is replaced."""
    max_next_line_loss: float = 0.25
    """The largest decrease of the next-line score part with which a line of the draft is replaced."""
    max_completion_count: int = 4
    """Completions that are searched for a partly typed last word."""
    proposals_per_hypothesis: int = 16
    """Validated lines per stanza hypothesis."""
    reranked_per_hypothesis: int = 4
    """Of those, lines that are reranked."""
    prose_scored_per_hypothesis: float = 2.5
    """Of those, lines that are scored as prose."""
    prose_context_word_count: int = 30
    """Words of context for the prose score: about two lines."""


@dataclass(frozen=True)
class LineSuggestionConfig:
    """Generation of alternatives for one line."""

    beam_count: int = 20
    """Beams of each search round."""
    fallback_beam_count: int = 12
    """Beams of each search for a slant rhyme or a changed partner."""
    reranked_count: int = 8
    """Lines of each round that the ranker reads."""
    early_fraction: float = 0.4
    """The largest fraction of the requested count that is streamed before the last round."""
    end_word_count: int = 4
    """End words for which the second round has a beam group."""
    end_word_shortlist_size: int = 10
    """End words that are chosen by their first token, and then scored in full."""
    excluded_opening_count: int = 3
    """Most probable first words that the second round excludes, so that it finds other lines."""
    near_word_count: int = 120
    """Words near in meaning to a replaced phrase, from which the first round chooses."""
    repair_pattern_count: int = 8
    """Gap patterns after which no larger repair is added to a round."""
    next_line_token_count: int = 4
    """Tokens of the following line that are scored after a reranked candidate."""
    max_same_end_fraction: float = 0.6
    """Higher than the default, because many rhymes have only one word that makes sense."""
    max_grammar_similarity: float = 0.7
    """Upper bound of the fraction of tags that a line in a new template shares, in order, with the existing line."""
    free_copy_fraction: float = 0.45
    """Fraction of a rewording's words that may come from the existing line without a penalty."""
    min_acceptability: float = 0.6
    """A candidate is weak if the predicted probability that it is sound is lower."""


@dataclass(frozen=True)
class FreeVerseConfig:
    """Sampling of free verse, and the length of searched lines that have no meter."""

    min_line_count: int = 8
    """The end token is masked until the poem has this many lines."""
    target_word_count: int = 120
    """Above this count, the poem ends at a stanza break that follows a sentence end."""
    max_word_count: int = 260
    """Above this count, the poem ends with the current line."""
    sentence_stop_fraction: float = 0.7
    """Above this fraction of `max_word_count`, the poem ends at any sentence end."""
    min_probability_ratio: float = 0.004
    """Min-p sampling: the minimum probability of a token, relative to the most probable one."""
    min_temperature: float = 0.75
    temperature_range: float = 0.5
    """Added to the temperature when `GenerationOptions.surprise` is 1."""
    retry_temperature: float = 0.05
    """Added to the temperature per rejected attempt."""
    diction_strength: float = 0.7
    """Scale of a voice's token bias."""
    max_line_token_count: int = 70
    max_attempts: int = 12
    """Per line."""
    min_proper_noun_zipf: float = 4.3
    """Minimum frequency of a capitalized word that is in neither the vocabulary nor the poem."""
    default_syllable_count: int = 10
    """The typical length of a searched line when there are no context lines."""
    max_typical_syllable_count: int = 24


@dataclass(frozen=True)
class PlanningConfig:
    """Drafting of a poem's plan."""

    drafts_by_default: bool = False
    """Whether a plan is drafted before a whole poem is written on an empty page that has none."""
    default_item_count: int = 3
    """For a form without stanzas."""
    batch_size: int = 8
    """Samples of one item that share each forward pass."""
    candidate_count: int = 6
    """Valid samples after which the batch stops, so that it does not wait for its longest rows."""
    scored_word_count: int = 4
    """Content words of an item that add to its score."""
    concreteness_weight: float = 1.0
    theme_weight: float = 3.0
    """Per unit of cosine similarity to the topic."""
    written_word_reward: float = 3.0
    """Per word that the item shares with the written lines of its section."""
    repeated_opening_penalty: float = 2.0
    """Per earlier item with the same first two words."""
    max_attempts: int = 3
    """Batches per item, or responses from a server."""
    max_token_count: int = 32
    """Per item. A longer sample is rejected."""
    min_probability_ratio: float = 0.03
    """Min-p sampling: the minimum probability of a token, relative to the most probable one."""
    min_temperature: float = 0.6
    temperature_range: float = 0.5
    """Added to the temperature when `GenerationOptions.surprise` is 1."""
    retry_temperature: float = 0.1
    """Added to the temperature per rejected batch."""
    max_item_overlap: float = 0.6
    """An item is a repetition if the Jaccard index of its words with an earlier item's, or the summary's, is higher."""
    max_written_length: int = 400
    """Characters of the written lines that the prompt includes."""
    max_extra_line_count: int = 2
    """Lines by which a section of free verse may exceed its length in order to end a sentence."""


SEARCH = SearchConfig()
SCORING = ScoringWeights()
STYLE_PENALTIES = StylePenalties()
WORD_BIAS = WordBiasWeights()
RHYME = RhymeConfig()
CRITIC = CriticConfig()
DIVERSITY = DiversityConfig()
PROMPT = PromptConfig()
THEME = ThemeConfig()
CONTINUATION = ContinuationConfig()
LINE_SUGGESTION = LineSuggestionConfig()
FREE_VERSE = FreeVerseConfig()
PLANNING = PlanningConfig()
DEFAULT_BUDGET = SearchBudget(hypothesis_count=10, beam_count=30, rhyme_beam_multiplier=3)
REVISION_BUDGET = SearchBudget(hypothesis_count=8, beam_count=20, rhyme_beam_multiplier=3)
QUICK_BUDGET = SearchBudget(hypothesis_count=3, beam_count=16)
