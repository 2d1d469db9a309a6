"""The panel of generation options, which apply to every suggestion and continuation."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from bard_desktop.common.formatting import split_word_list
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.ui.panels.base import BasePanel, PanelContext
from bard_desktop.ui.settings import get_option_key
from bard_desktop.ui.widgets.controls import (
    CollapsibleSection,
    FractionSlider,
    create_button,
    create_form_layout,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)

_DEFAULT_OPTIONS = GenerationOptions().to_dict()
# Settings key: (label, label of the minimum, label of the maximum, tooltip).
_SLIDER_LABELS = {
    "theme_strength": ("Theme", "loose", "strict", "How near the theme words stay. The far end bars all others."),
    "surprise": ("Surprise", "safe", "wild", "How far Bard strays from the likeliest words."),
    "alliteration": ("Alliteration", "none", "much", "Favours words that open on the same sound."),
    "internal_rhyme": ("Internal rhyme", "none", "much", "Favours rhymes inside a line."),
    "repetition": ("Repeated words", "allow", "avoid", "How hard Bard avoids words that the poem already has."),
}
_CHECKBOX_LABELS = {
    "slant_rhymes": "Slant rhymes, as “stone” and “gone”",
    "feminine_endings": "Feminine endings, as “…in the morning”",
    "inversions": "Opening inversions, as “Under the…”",
}


class OptionsPanel(BasePanel):
    changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setAccessibleName("Options panel")
        self.sliders: dict[str, FractionSlider] = {}
        self.checkboxes = {name: QCheckBox(label) for name, label in _CHECKBOX_LABELS.items()}
        self.banned_field = QLineEdit(placeholderText="words, such as heart, soul")
        set_accessible_text(
            self.banned_field, "Banned words", "Bard suggests no form of these. Your own words are never filtered."
        )
        self.vectors_field = QLineEdit(placeholderText="Bard’s own", clearButtonEnabled=True)
        set_accessible_text(
            self.vectors_field, "Word vectors", "A fastText .vec or .bin file, to judge which words are near the theme"
        )
        self.reset_button = create_button("Reset", self._reset_controls, "Reset the sliders and allowances")
        self._vectors_section = CollapsibleSection("Word vectors")
        self._build_layout()
        self._load_settings()
        for slider in self.sliders.values():
            slider.valueChanged.connect(self._save_settings)
        for checkbox in self.checkboxes.values():
            checkbox.toggled.connect(self._save_settings)
        for field in (self.banned_field, self.vectors_field):
            field.textChanged.connect(self._save_settings)
        self.setFocusProxy(self.sliders["theme_strength"])

    def get_options(self) -> GenerationOptions:
        values: dict[str, Any] = {name: slider.fraction for name, slider in self.sliders.items()}
        values |= {name: checkbox.isChecked() for name, checkbox in self.checkboxes.items()}
        return GenerationOptions.from_dict(
            values | {"banned": split_word_list(self.banned_field.text()), "vectors": self.vectors_field.text().strip()}
        )

    def _build_layout(self) -> None:
        form = create_form_layout()
        form.setVerticalSpacing(10)
        for name, (label, min_label, max_label, description) in _SLIDER_LABELS.items():
            slider = self.sliders[name] = FractionSlider(label, description, _DEFAULT_OPTIONS[name])
            range_labels = create_muted_label(min_label), create_muted_label(max_label)
            for range_label in range_labels:
                range_label.setFixedWidth(self.fontMetrics().horizontalAdvance("avoid "))
            range_labels[0].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            form.addRow(label, create_row_layout(range_labels[0], slider, range_labels[1], stretch=slider))
        self.content_layout.addWidget(create_muted_label("These steer both the Line and the Continue panel."))
        self.content_layout.addLayout(form)
        self.content_layout.addSpacing(6)
        self.content_layout.addWidget(create_muted_label("Bard may also use"))
        for checkbox in self.checkboxes.values():
            set_accessible_text(checkbox, checkbox.text())
            self.content_layout.addWidget(checkbox)
        self.content_layout.addWidget(self.reset_button, alignment=Qt.AlignmentFlag.AlignRight)
        banned_layout = create_form_layout()
        banned_layout.addRow("Never use", self.banned_field)
        self.content_layout.addSpacing(6)
        self.content_layout.addLayout(banned_layout)
        choose_button = create_button("Choose…", self._choose_vectors, "Choose a fastText file")
        self._vectors_section.form.addRow(
            "fastText file", create_row_layout(self.vectors_field, choose_button, stretch=self.vectors_field)
        )
        self.content_layout.addSpacing(6)
        self.content_layout.addWidget(self._vectors_section)
        self.content_layout.addStretch()

    def _load_settings(self) -> None:
        settings = self.context.settings
        for name, slider in self.sliders.items():
            slider.set_fraction(
                min(max(settings.get_value(get_option_key(name), round(100 * slider.fraction)), 0), 100) / 100
            )
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(settings.get_value(get_option_key(name), _DEFAULT_OPTIONS[name]))
        self.banned_field.setText(settings.get_value(get_option_key("banned"), ""))
        self.vectors_field.setText(settings.get_value(get_option_key("vectors"), ""))
        self._vectors_section.set_summary(Path(self.vectors_field.text()).name)

    def _save_settings(self) -> None:
        """Store only non-default values, so that future changes to the defaults apply to the other options."""
        options, settings = self.get_options(), self.context.settings
        values: dict[str, object] = {name: round(100 * slider.fraction) for name, slider in self.sliders.items()}
        values |= {name: checkbox.isChecked() for name, checkbox in self.checkboxes.items()}
        values |= {"banned": self.banned_field.text(), "vectors": self.vectors_field.text()}
        for name, value in values.items():
            if options.to_dict()[name] == _DEFAULT_OPTIONS[name]:
                settings.remove(get_option_key(name))
            else:
                settings.setValue(get_option_key(name), value)
        self._vectors_section.set_summary(Path(options.vectors).name)
        self.changed.emit()

    def _reset_controls(self) -> None:
        for name, slider in self.sliders.items():
            slider.set_fraction(_DEFAULT_OPTIONS[name])
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(_DEFAULT_OPTIONS[name])

    def _choose_vectors(self) -> None:
        dialog = QFileDialog(self, "Choose Word Vectors", filter="fastText (*.vec *.bin *.vec.gz);;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.vectors_field.setText)
        dialog.open()
