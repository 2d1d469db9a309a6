"""Controls for the poem's brief (theme, person, tone, summary and voice) and for blending voices."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from bard_desktop.common.errors import BardError
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.poem.model import Brief, Person
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.widgets.controls import (
    CollapsibleSection,
    FractionSlider,
    create_button,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)
from bard_desktop.ui.widgets.escaping import format_tooltip
from bard_desktop.voices.registry import DEFAULT_VOICE, THEMES, find_voice, list_voices

_PERSON_LABELS = {
    Person.ANY: "Any",
    Person.FIRST: "I",
    Person.FIRST_PLURAL: "We",
    Person.SECOND: "You",
    Person.THIRD: "He, she, they",
    Person.NONE: "No one",
}


class VoicePicker(QComboBox):
    """A combo box of all the voices. `none_label`, if given, labels a first entry that selects no voice."""

    def __init__(self, name: str, description: str, none_label: str = "") -> None:
        super().__init__(maxVisibleItems=20, minimumContentsLength=12)
        self._none_label = none_label
        set_accessible_text(self, name, description)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.reload_voices()

    @property
    def voice(self) -> str:
        return self.currentData() or ""

    def reload_voices(self) -> None:
        selected_voice = self.voice
        self.clear()
        if self._none_label:
            self.addItem(self._none_label, "")
        for voice in list_voices():
            self._add_voice(voice.name, voice.description)
        self.setCurrentIndex(max(self.findData(selected_voice), 0))

    def select_voice(self, name: str) -> None:
        """Select the voice `name`. An unknown name is added to the list, because the poem's file stores it."""
        try:
            name = find_voice(name).name
        except BardError:
            description = "This voice is not on this computer: choose another."
        else:
            description = ""
        if self.findData(name) < 0:
            self._add_voice(name, description)
        self.setCurrentIndex(self.findData(name))

    def _add_voice(self, name: str, description: str) -> None:
        self.addItem(name, name)
        self.setItemData(self.count() - 1, description, Qt.ItemDataRole.AccessibleDescriptionRole)
        self.setItemData(self.count() - 1, format_tooltip(description), Qt.ItemDataRole.ToolTipRole)


class BriefFields(QWidget):
    """Edits the brief of `document`, and updates its fields when the brief changes."""

    user_voices_requested = Signal()

    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self.document = document
        self.theme_box = QComboBox(
            editable=True, maxVisibleItems=len(THEMES), insertPolicy=QComboBox.InsertPolicy.NoInsert
        )
        self.theme_box.addItems(sorted(THEMES))
        if completer := self.theme_box.completer():
            # Inline completion would turn the theme "Dream" into "Dreams".
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        if line_edit := self.theme_box.lineEdit():
            line_edit.setPlaceholderText("a word or a phrase")
        set_accessible_text(self.theme_box, "Theme", "Choose one, or type your own")
        self.person_box = QComboBox()
        self.person_box.addItems(list(_PERSON_LABELS.values()))
        set_accessible_text(self.person_box, "Person", "The grammatical person that Bard writes in")
        self.tone_field = QLineEdit(placeholderText="wry, elegiac, comic")
        set_accessible_text(self.tone_field, "Tone", "A word or two of your own")
        self.summary_field = QPlainTextEdit(
            placeholderText="what happens in the poem, in a sentence", tabChangesFocus=True
        )
        self.summary_field.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 12)
        self.summary_field.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        set_accessible_text(self.summary_field, "Summary")
        self.voice_picker = VoicePicker("Voice", "Whose manner Bard writes in")
        self.user_voices_button = create_button(
            "Your own…", self.user_voices_requested.emit, "Make a voice from a folder of poems"
        )
        self.description_label = create_muted_label()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for index, field in enumerate((self.theme_box, self.person_box, self.summary_field, self.voice_picker)):
            grid.addWidget(QLabel(field.accessibleName()), index, 0)
            if field is self.person_box:
                row_layout = create_row_layout(field, QLabel("Tone"), self.tone_field, stretch=self.tone_field)
                grid.addLayout(row_layout, index, 1, 1, 2)
            else:
                grid.addWidget(field, index, 1, 1, 1 if field is self.voice_picker else 2)
        grid.addWidget(self.user_voices_button, 3, 2)
        grid.addWidget(self.description_label, 4, 1, 1, 2)

        self._displayed_brief: Brief | None = None
        self._syncing = False
        self._sync_from_document()
        document.changed.connect(self._sync_from_document)
        self.theme_box.editTextChanged.connect(
            lambda text: self._apply_brief(replace(self.document.get_poem().brief, theme=text))
        )
        self.person_box.currentIndexChanged.connect(
            lambda index: self._apply_brief(replace(self.document.get_poem().brief, person=list(_PERSON_LABELS)[index]))
        )
        self.tone_field.textChanged.connect(
            lambda text: self._apply_brief(replace(self.document.get_poem().brief, tone=text))
        )
        self.summary_field.textChanged.connect(
            lambda: self._apply_brief(replace(self.document.get_poem().brief, summary=self.summary_field.toPlainText()))
        )
        self.voice_picker.currentIndexChanged.connect(self._apply_selected_voice)
        self.voice_picker.highlighted.connect(self._describe_voice)

    def reload_voices(self) -> None:
        self._syncing = True
        self.voice_picker.reload_voices()
        self._displayed_brief = None
        self._sync_from_document()

    def _apply_selected_voice(self) -> None:
        self._apply_brief(
            replace(
                self.document.get_poem().brief,
                author="" if self.voice_picker.voice == DEFAULT_VOICE else self.voice_picker.voice,
            )
        )

    def _describe_voice(self, index: int) -> None:
        self.description_label.setText(self.voice_picker.itemData(index, Qt.ItemDataRole.AccessibleDescriptionRole))

    def _apply_brief(self, brief: Brief) -> None:
        if not self._syncing:
            self._displayed_brief = replace(brief, plan=())
            self.document.set_brief(brief)
            self._describe_voice(self.voice_picker.currentIndex())

    def _sync_from_document(self) -> None:
        # The plan is ignored, because resetting the fields when a draft arrives would move their cursors.
        if (brief := replace(self.document.get_poem().brief, plan=())) != self._displayed_brief:
            self._syncing, self._displayed_brief = True, brief
            self.theme_box.setEditText(brief.theme)
            self.person_box.setCurrentText(_PERSON_LABELS[brief.person])
            self.tone_field.setText(brief.tone)
            self.summary_field.setPlainText(brief.summary)
            self.voice_picker.select_voice(brief.author)
            self._describe_voice(self.voice_picker.currentIndex())
            self._syncing = False


class BlendSection(CollapsibleSection):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Blend with a second voice")
        self.voice_picker = VoicePicker("Second voice", "A voice to blend with the first", none_label="None")
        self.slider = FractionSlider(
            "Second voice’s share", "From all the first voice to all the second", GenerationOptions.blend_share
        )
        self.form.addRow("Voice", self.voice_picker)
        self.form.addRow("Share", self.slider)
        self.voice_picker.currentIndexChanged.connect(self._update_summary)
        self.slider.valueChanged.connect(self._update_summary)
        self._update_summary()

    def apply_to_options(self, options: GenerationOptions) -> GenerationOptions:
        return replace(options, blend=self.voice_picker.voice, blend_share=self.slider.fraction)

    def clear_voice(self) -> None:
        self.voice_picker.setCurrentIndex(0)

    def _update_summary(self) -> None:
        self.slider.setEnabled(bool(self.voice_picker.voice))
        self.set_summary(self.voice_picker.voice and f"{self.slider.fraction:.0%} {self.voice_picker.voice}")
        self.changed.emit()
