"""The settings that persist between launches, in window.ini."""

from enum import StrEnum
from pathlib import Path

from PySide6.QtCore import QSettings

from bard_desktop.common.paths import get_user_directory

_MAX_RECENT_FILES = 10


class SettingKey(StrEnum):
    """The keys of window.ini, except those of `get_option_key`. The values are persisted, so they must not change."""

    GEOMETRY = "geometry"
    PANEL_WIDTH = "panel_width"
    SIDE_PANEL_VISIBLE = "side_panel"
    LIBRARY_DIRECTORY = "library_directory"
    LIBRARY_VISIBLE = "library_visible"
    LIBRARY_WIDTH = "library_width"
    POET_NAME = "poet_name"
    THEME = "theme"
    ZOOM_PERCENT = "zoom"
    RECENT_FILES = "recent"
    SAMPLE_SHOWN = "welcomed"
    BRITISH_ACCENT = "british"
    SMART_PUNCTUATION = "smart_punctuation"
    SHOW_AUTHORSHIP = "authorship"
    SHOW_FEET = "feet"
    SHOW_ALLITERATION = "alliteration"
    SHOW_INTERNAL_RHYME = "internal_rhyme"
    SHOW_REPETITION = "repetition"
    GENERATION_ENABLED = "generation"
    QUICK_SEARCH = "quick"
    MODEL = "model"
    USER_MODELS = "models"
    DEVICE = "device"
    SPEECH_RATE = "speech_rate"
    SPEECH_VOICE = "speech_voice"
    LINE_PAUSE = "line_pause"
    SERVER_URL = "server/url"
    SERVER_MODEL = "server/model"
    CONFIRMED_SERVER = "server/confirmed"
    SERVER_REPAIR_ENABLED = "server/mend"


def get_option_key(option_name: str) -> str:
    """Return the key of the generation option that is stored as `option_name`."""
    return f"wishes/{option_name}"


class Settings(QSettings):
    def __init__(self) -> None:
        super().__init__(str(get_user_directory() / "window.ini"), QSettings.Format.IniFormat)

    def get_value[T](self, key: str, default: T) -> T:
        """Return the value of `key`, or `default` if it is missing or has a different type."""
        value = self.value(key, default, type(default)) if isinstance(default, bool | int | str) else self.value(key)
        return value if isinstance(value, type(default)) else default

    def get_recent_files(self) -> list[Path]:
        return [Path(name) for name in self.get_value(SettingKey.RECENT_FILES, "").split("\n") if name]

    def set_recent_files(self, paths: list[Path]) -> None:
        """Store the first `_MAX_RECENT_FILES` distinct `paths`."""
        self.setValue(SettingKey.RECENT_FILES, "\n".join(map(str, list(dict.fromkeys(paths))[:_MAX_RECENT_FILES])))
