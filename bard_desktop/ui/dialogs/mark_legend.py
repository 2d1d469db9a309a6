"""The legend of scansion marks. Each sample is rendered with the editor's painter classes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from bard_desktop.poem.model import Line
from bard_desktop.prosody import sound_patterns
from bard_desktop.prosody.rhyme.classification import RhymeKind
from bard_desktop.prosody.scansion.scanner import Foot, Scansion, Syllable
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.editor.margin_painter import MarginPainter
from bard_desktop.ui.editor.mark_painter import MarkPainter, RowGeometry
from bard_desktop.ui.editor.row_renderer import FONT_SIZE, create_editor_font
from bard_desktop.ui.theme import Theme
from bard_desktop.ui.widgets.controls import create_plain_label

type DrawMarks = Callable[[MarkPainter, MarginPainter], object]

_SCALE = 1.2
_SAMPLE_WIDTH, _SAMPLE_HEIGHT, _TEXT_LEFT, _BASELINE = 170, 48, 24, 35  # in pixels


class MarkSample(QWidget):
    """Shows `text` with the marks that `draw_marks` paints beneath it."""

    def __init__(self, text: str, draw_marks: DrawMarks, theme: Theme) -> None:
        super().__init__()
        self.setFixedSize(_SAMPLE_WIDTH, _SAMPLE_HEIGHT)
        self._geometry = RowGeometry.from_text(text, create_editor_font(FONT_SIZE * _SCALE))
        self._draw_marks, self._theme = draw_marks, theme

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, font = self._geometry.layout, self.font()
        font.setPixelSize(round(12 * _SCALE))
        line = layout.lineAt(0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.fillRect(self.rect(), self._theme.paper)
            painter.translate(_TEXT_LEFT, _BASELINE - line.ascent())
            column = QRectF(0, 0, line.naturalTextWidth(), 0)
            self._draw_marks(
                MarkPainter(painter, self._geometry, self._theme, _SCALE),
                MarginPainter(painter, self._theme, _SCALE, column, self.width(), line.ascent()),
            )
            painter.setPen(self._theme.ink)
            layout.draw(painter, QPointF())


class MarkLegend(QWidget):
    """A two-column grid of samples and their descriptions. `samples` maps each description to its sample."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        entries = _list_entries()
        self.samples = {description: MarkSample(text, draw_marks, theme) for text, description, draw_marks in entries}
        grid, row_count = QGridLayout(self), (len(entries) + 1) // 2
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(4)
        for index, (description, sample) in enumerate(self.samples.items()):
            column, row = divmod(index, row_count)
            sample.setAccessibleName(f"Sample: {description}")
            grid.addWidget(sample, row, 2 * column)
            grid.addWidget(create_plain_label(description), row, 2 * column + 1)
            grid.setColumnStretch(2 * column + 1, 1)


def _list_entries() -> list[tuple[str, str, DrawMarks]]:
    """Return (sample text, description, painter callback) for each mark."""

    def create_stress_entry(
        text: str, description: str, *syllables: Syllable, corrected: tuple[int, ...] = (), guessed: bool = False
    ) -> tuple[str, str, DrawMarks]:
        scansion = Scansion(text, None, syllables, guessed_word_indices=(0,) * guessed)
        return text, description, lambda marks, _: marks.draw_stress_marks(scansion, corrected)

    def draw_feet(caesura: int | None, marks: MarkPainter, _: MarginPainter) -> None:
        syllables = tuple(Syllable(3 * index, 3 * index + 2, index, index % 2 == 1, False) for index in range(4))
        feet = Foot(0, 2, "iamb"), Foot(2, 4, "iamb")
        scansion = Scansion(marks.geometry.text, None, syllables, feet=feet, caesura=caesura)
        marks.draw_stress_marks(scansion)
        marks.draw_foot_boundaries(scansion)

    def draw_rhyme(kind: RhymeKind | None, missed: bool, marks: MarkPainter, margin: MarginPainter) -> None:
        marks.draw_end_word(0, len(marks.geometry.text), "a", missed)
        margin.draw_rhyme_label("a", kind, detected=not missed, missed=missed)

    def draw_pattern(kind: str, marks: MarkPainter, _: MarginPainter) -> None:
        for word in split_words(marks.geometry.text):
            marks.draw_sound_pattern(kind, word.start, word.end)

    return [
        create_stress_entry("stone", "A stressed syllable", Syllable(0, 5, 0, True, True)),
        create_stress_entry("the", "An unstressed syllable", Syllable(0, 3, 0, False, False)),
        create_stress_entry("of", "A beat that is felt, not said", Syllable(0, 2, 0, False, True)),
        create_stress_entry("you", "A stress that you set", Syllable(0, 3, 0, True, True), corrected=(0,)),
        create_stress_entry("glarn", "A guess at a word’s sound", Syllable(0, 5, 0, True, True), guessed=True),
        create_stress_entry("wide", "A syllable that breaks the meter", Syllable(0, 4, 0, True, False, fault=True)),
        ("to be or go", "The boundary between two feet", partial(draw_feet, None)),
        ("to be—to go", "A caesura, or pause", partial(draw_feet, 2)),
        ("lantern", "The model’s words", lambda marks, _: marks.draw_model_span(0, 7)),
        ("line", "A locked line", lambda _, margin: margin.draw_status_icon(Line(locked=True))),
        ("door", "A rhyme", partial(draw_rhyme, None, False)),
        ("dear", "A slant, eye or old rhyme", partial(draw_rhyme, RhymeKind.SLANT, False)),
        ("adore", "The same sound again", partial(draw_rhyme, RhymeKind.IDENTICAL, False)),
        ("mat", "A missed rhyme", partial(draw_rhyme, None, True)),
        ("…", "The rhyme that the form expects", lambda _, margin: margin.draw_rhyme_label("a")),
        ("slow sea", "Alliteration", partial(draw_pattern, sound_patterns.ALLITERATION)),
        ("cold, gold", "An internal rhyme", partial(draw_pattern, sound_patterns.INTERNAL_RHYME)),
        ("rain, rain", "A repeated word", partial(draw_pattern, sound_patterns.REPETITION)),
        (
            "line",
            "A line with starred suggestions",
            lambda _, margin: margin.draw_status_icon(Line(starred=(Line().current_version,))),
        ),
        ("line", "A line with a private note", _draw_note_icon),
    ]


def _draw_note_icon(_: MarkPainter, margin: MarginPainter) -> None:
    margin.left += 33 * _SCALE  # the sample has no line number between the icon and the text
    margin.draw_note_icon()
