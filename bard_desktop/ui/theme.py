"""Loads the light and dark themes from resources/themes, and applies them to the palette and the style sheet."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import RESOURCES_DIRECTORY

THEME_LABELS = {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}
COLOR_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}

_Role = QPalette.ColorRole
_PALETTE_ROLES = {
    "chrome": (_Role.Window,),
    "field": (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.Light),
    "current": (_Role.AlternateBase,),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    "muted": (_Role.PlaceholderText,),
    "selection": (_Role.Highlight,),
    "accent": (_Role.Link, _Role.LinkVisited, _Role.Accent),
    "rule": (_Role.Mid, _Role.Midlight, _Role.Dark, _Role.Shadow),
    "fault": (_Role.BrightText,),
}


@dataclass(frozen=True, eq=False)
class Theme:
    paper: QColor
    chrome: QColor
    field: QColor
    rule: QColor
    ink: QColor
    muted: QColor
    faint: QColor
    accent: QColor
    fault: QColor
    varied: QColor
    selection: QColor
    current: QColor
    model: QColor
    rhymes: tuple[QColor, ...]

    def to_dict(self) -> dict[str, QColor]:
        """Return the scalar colors by their keys in the theme files and in window.qss."""
        return {
            "paper": self.paper,
            "chrome": self.chrome,
            "field": self.field,
            "rule": self.rule,
            "ink": self.ink,
            "muted": self.muted,
            "faint": self.faint,
            "accent": self.accent,
            "fault": self.fault,
            "varied": self.varied,
            "selection": self.selection,
            "current": self.current,
            "model": self.model,
        }

    def get_rhyme_color(self, label: str) -> QColor:
        """Return the highlight color of the rhyme `label`. Consecutive letters have different colors."""
        return self.rhymes[(sum(ord(letter) for letter in label.lower() if letter.isalpha()) - 1) % len(self.rhymes)]


@cache
def load_theme(theme_name: str) -> Theme:
    colors = read_json(RESOURCES_DIRECTORY / "themes" / f"{theme_name}.json")
    return Theme(
        paper=QColor(colors["paper"]),
        chrome=QColor(colors["chrome"]),
        field=QColor(colors["field"]),
        rule=QColor(colors["rule"]),
        ink=QColor(colors["ink"]),
        muted=QColor(colors["muted"]),
        faint=QColor(colors["faint"]),
        accent=QColor(colors["accent"]),
        fault=QColor(colors["fault"]),
        varied=QColor(colors["varied"]),
        selection=QColor(colors["selection"]),
        current=QColor(colors["current"]),
        model=QColor(colors["model"]),
        rhymes=tuple(map(QColor, colors["rhymes"])),
    )


def resolve_theme(theme_name: str) -> Theme:
    """Return the theme called `theme_name`. Any name except "light" or "dark" selects the system's color scheme."""
    if theme_name not in COLOR_SCHEMES:
        theme_name = "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    return load_theme(theme_name)


def apply_theme(theme: Theme, window: QWidget) -> None:
    """Set the application's palette and the style sheet of `window` from `theme`."""
    palette, colors = QPalette(), theme.to_dict()
    for name, roles in _PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(role, colors[name])
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, theme.faint)
    QApplication.setPalette(palette)
    color_names = {name: color.name() for name, color in colors.items()}
    directory = RESOURCES_DIRECTORY / "themes"
    template = Template((directory / "window.qss").read_text("utf-8"))
    window.setStyleSheet(template.substitute(color_names | {"folder": directory.as_posix()}))
