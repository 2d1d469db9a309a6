"""The immutable requests that the UI and the CLI send to the engine, and their results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, Self

from bard_desktop.common.errors import BardError
from bard_desktop.generation.config import PLANNING
from bard_desktop.poem.authorship import attribute_text
from bard_desktop.poem.model import Line, Poem

MAX_CANDIDATES = 40
MAX_INSTRUCTION_LENGTH = 300
MAX_PAPER_SEARCH_SIZE = 16
NEW_TEMPLATE = "new"
SLIDER_FIELDS = ("theme_strength", "alliteration", "internal_rhyme", "repetition", "surprise", "blend_share")
Extent = Literal["line", "stanza", "poem"]


class InfeasibleRequestError(BardError):
    """No line satisfies the request. The message names the constraint to relax."""


@dataclass(frozen=True)
class GenerationOptions:
    """Options of every request. Construction raises `BardError` if one of `SLIDER_FIELDS` is outside [0, 1]."""

    theme_strength: float = 0.3
    alliteration: float = 0.0
    internal_rhyme: float = 0.0
    repetition: float = 0.6
    """Strength of the penalty for repeated words."""
    surprise: float = 0.3
    slant_rhymes: bool = False
    feminine_endings: bool = False
    inversions: bool = False
    banned: tuple[str, ...] = ()
    blend: str = ""
    """Name of a second voice to interpolate with the poem's voice."""
    blend_share: float = 0.5
    vectors: str = ""
    """Path of a fastText file that replaces the bundled embeddings."""
    seed: int | None = None

    def __post_init__(self) -> None:
        values = self.to_dict()
        for key in SLIDER_FIELDS:
            if not 0 <= values[key] <= 1:
                raise BardError(f"{key.replace('_', ' ')} must be between 0 and 1, not {values[key]}")

    def to_dict(self) -> dict[str, Any]:
        """Return the values by external key, from which settings keys and slider options are derived."""
        return {
            "theme_strength": self.theme_strength,
            "alliteration": self.alliteration,
            "internal_rhyme": self.internal_rhyme,
            "repetition": self.repetition,
            "surprise": self.surprise,
            "slant_rhymes": self.slant_rhymes,
            "feminine_endings": self.feminine_endings,
            "inversions": self.inversions,
            "banned": self.banned,
            "blend": self.blend,
            "blend_share": self.blend_share,
            "vectors": self.vectors,
            "seed": self.seed,
        }

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Invert `to_dict`. A key missing from `values` takes its default, and an unknown key raises KeyError."""
        defaults = cls().to_dict()
        if unknown_keys := values.keys() - defaults.keys():
            raise KeyError(", ".join(sorted(unknown_keys)))
        merged = defaults | dict(values)
        return cls(
            theme_strength=merged["theme_strength"],
            alliteration=merged["alliteration"],
            internal_rhyme=merged["internal_rhyme"],
            repetition=merged["repetition"],
            surprise=merged["surprise"],
            slant_rhymes=merged["slant_rhymes"],
            feminine_endings=merged["feminine_endings"],
            inversions=merged["inversions"],
            banned=merged["banned"],
            blend=merged["blend"],
            blend_share=merged["blend_share"],
            vectors=merged["vectors"],
            seed=merged["seed"],
        )

    @property
    def voice_weights(self) -> tuple[float, ...]:
        """The weight of the poem's voice, followed by that of `blend` if it is set."""
        return (1 - self.blend_share, self.blend_share) if self.blend else (1.0,)


@dataclass(frozen=True)
class LineRequest:
    """A request for `count` candidates for `row` of `poem`. Construction raises `BardError` for conflicting fields."""

    poem: Poem
    row: int
    options: GenerationOptions = GenerationOptions()
    count: int = 8
    template: str = ""
    """A template pattern, `NEW_TEMPLATE` for a different grammar, or empty for no grammar constraint."""
    keep: str = ""
    """Literal text that every candidate contains, with "..." for each gap."""
    end_word: str = ""
    required: tuple[str, ...] = ()
    mend: bool = False
    """Repair the meter and rhyme of the existing line with few changed words."""
    pair: bool = False
    """Regenerate the row together with its rhyme partner."""
    like: str = ""
    """A line whose opening or ending the candidates keep."""
    seen: tuple[str, ...] = ()
    """Texts of earlier candidates, which are excluded."""
    instruction: str = ""
    """What the line should do, in the user's words."""
    replace_span: tuple[int, int] | None = None
    """The half-open range of the row's characters to replace. The rest of the row is unchanged."""

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MAX_CANDIDATES:
            raise BardError(f"candidate count must be between 1 and {MAX_CANDIDATES}, not {self.count}")
        if sum(map(bool, (self.keep.strip(), self.mend, self.like, self.replace_span))) > 1:
            raise BardError(
                "kept words, a phrase to replace, mending and “more like this” are mutually exclusive: use one of them"
            )
        if self.pair and (self.mend or self.like or self.replace_span):
            raise BardError(
                "rewriting a pair cannot be combined with a phrase to replace, mending or “more like this”: "
                "use one of them"
            )
        if len(self.instruction) > MAX_INSTRUCTION_LENGTH:
            raise BardError(
                f"an instruction can have at most {MAX_INSTRUCTION_LENGTH} characters, not {len(self.instruction)}"
            )

    @property
    def is_edit(self) -> bool:
        """Whether the prompt has the notes of an edit. It is false for a pair request without an instruction."""
        return not self.pair or bool(self.instruction.strip())


@dataclass(frozen=True)
class PaperProcedure:
    """Parameters of the Mechanical Bard's search (Agnew et al., section 3.5)."""

    template_count: int = 5
    beam_width: int = 5
    threshold: float = -4.5
    """Minimum log-probability per syllable of an accepted line."""
    max_attempts: int = 3

    def __post_init__(self) -> None:
        for name, value in (("template count", self.template_count), ("beam width", self.beam_width)):
            if not 1 <= value <= MAX_PAPER_SEARCH_SIZE:
                raise BardError(f"{name} must be between 1 and {MAX_PAPER_SEARCH_SIZE}, not {value}")


@dataclass(frozen=True)
class ContinueRequest:
    """A request to complete the empty and unfinished lines of `poem`, from `row` to the end of `extent`."""

    poem: Poem
    row: int = 0
    extent: Extent = "poem"
    options: GenerationOptions = GenerationOptions()
    quick: bool = False
    rewrite: bool = False
    """Regenerate every unlocked line."""
    paper: PaperProcedure | None = None

    @property
    def needs_default_plan(self) -> bool:
        """Whether the caller should draft a plan first, although the user did not request one."""
        is_new_poem = self.extent == "poem" and not self.poem.written_rows
        return PLANNING.drafts_by_default and is_new_poem and not (self.poem.brief.plan or self.paper)


@dataclass(frozen=True)
class PlanRequest:
    """A request for a new plan for `poem`, from its brief and its written lines."""

    poem: Poem
    options: GenerationOptions = GenerationOptions()

    def remove_unused_fields(self) -> PlanRequest:
        """Return the request without the existing plan and the voices, whose adapters were not trained on plans."""
        brief = replace(self.poem.brief, author="", plan=())
        return PlanRequest(replace(self.poem, brief=brief), replace(self.options, blend=""))


class ScorePart(StrEnum):
    """A term of a candidate's score. The values are shown in the UI and are keys of the CLI's JSON output."""

    FLUENCY = "fluency"
    SENSE = "sense"
    POETRY = "poetry"
    IMAGERY = "imagery"
    PLAINNESS = "plainness"
    SURPRISE = "surprise"
    THEME = "theme"
    REPETITION = "repetition"
    ALLITERATION = "alliteration"
    INTERNAL_RHYME = "internal rhyme"
    LENGTH = "length"
    METER = "meter"
    RHYME = "rhyme"
    STYLE = "habits"
    UNFORCED_RHYME = "unforced rhyme"
    NEXT_LINE = "next line"
    REQUEST = "request"
    PARTNER_LINE = "partner line"


ScoreParts = dict[ScorePart, float]


@dataclass(frozen=True)
class Candidate:
    """A validated, scored line."""

    text: str
    score: float
    template: str | None = None
    parts: ScoreParts = field(default_factory=dict)
    """The terms whose sum is `score`."""
    scansion: str = ""
    rhyme: str = ""
    partner: tuple[int, str] | None = None
    """The row index and new text of the rhyme partner, if the candidate changes both lines."""
    is_weak: bool = False
    """Whether the ranker predicts that the line is faulty or does not fulfil the request."""
    summary: str = ""
    """What distinguishes the candidate, as one sentence for the user."""

    @property
    def reasons(self) -> list[str]:
        """Display lines that describe the scansion, rhyme, template and score."""
        parts = ", ".join(f"{part} {gain:+.1f}" for part, gain in self.parts.items() if abs(gain) >= 0.05)
        return [
            self.scansion,
            *([f"{self.rhyme[0].upper()}{self.rhyme[1:]}."] if self.rhyme else []),
            f"Template: {self.template or 'any grammar'}",
            f"Score {self.score:.1f}: {parts}.",
        ]

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that `bard line` prints."""
        return {
            "text": self.text,
            "score": self.score,
            "template": self.template,
            "parts": {str(part): gain for part, gain in self.parts.items()},
            "scansion": self.scansion,
            "rhyme": self.rhyme,
            "partner": self.partner,
            "weak": self.is_weak,
            "summary": self.summary,
        }


@dataclass(frozen=True)
class GeneratedLine:
    """The new text of one row."""

    row: int
    text: str
    note: str = ""
    """A warning for the user, such as a constraint that the typed words violate."""
    is_revision: bool = False
    """Whether `text` replaces a line that the same request has already generated."""

    def apply_to_poem(self, poem: Poem) -> Poem:
        """Return `poem` with `text` in `row`. A `row` beyond the last one is preceded by empty rows."""
        lines = [*poem.lines, *[Line()] * (self.row + 1 - len(poem.lines))]
        lines[self.row] = lines[self.row].replace_version(attribute_text(lines[self.row].current_version, self.text))
        return replace(poem, lines=tuple(lines))
