"""Reusable controls and layout factories for the panels and dialogs."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from bard_desktop.ui.widgets.escaping import escape_menu_text, format_tooltip

_SLIDER_STEP_COUNT = 20
_SLIDER_STYLE_SHEET = """
QSlider { min-height: 18px; }
QSlider::groove { height: 4px; border-radius: 2px; background: palette(mid); }
QSlider::sub-page:enabled { border-radius: 2px; background: palette(link); }
QSlider::handle { width: 12px; margin: -5px 0; border-radius: 7px; }
QSlider::handle { border: 1px solid palette(link); background: palette(base); }
QSlider::handle:focus { background: palette(link); }
QSlider::handle:disabled { border-color: palette(mid); }
"""


class _SectionHeader(QAbstractButton):
    summary = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, palette, metrics = QPainter(self), self.palette(), self.fontMetrics()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(0, 0, self.width(), 1, palette.mid())
        color = (palette.link() if self.hasFocus() or self.underMouse() else palette.windowText()).color()
        text_rect, alignment = self.rect().adjusted(18, 4, 0, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(color)
        painter.drawText(text_rect, alignment, self.text())
        if self.hasFocus():
            baseline = text_rect.center().y() + metrics.height() / 2
            painter.fillRect(QRectF(text_rect.left(), baseline, metrics.horizontalAdvance(self.text()), 1), color)
        text_rect.adjust(metrics.horizontalAdvance(self.text()) + 10, 0, 0, 0)
        painter.setPen(palette.link().color())
        painter.drawText(
            text_rect, alignment, metrics.elidedText(self.summary, Qt.TextElideMode.ElideRight, text_rect.width())
        )
        painter.setPen(QPen(color, 1.4))
        painter.translate(6, text_rect.center().y() + 1)
        painter.rotate(90 * self.isChecked())
        painter.drawLine(-2, -4, 2, 0)
        painter.drawLine(2, 0, -2, 4)


class LinkButton(QPushButton):
    """A borderless button in the link color. Its text is elided if necessary, and has no mnemonic."""

    _PADDING = 3

    def __init__(self, text: str = "") -> None:
        super().__init__(autoDefault=False)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_plain_text(text)

    def set_plain_text(self, text: str) -> None:
        self.plain_text = text
        self.setText(escape_menu_text(text))

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.plain_text) + 2 * self._PADDING + 2, metrics.height() + 6)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(2 * self.fontMetrics().height(), self.sizeHint().height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, font = QPainter(self), self.font()
        font.setUnderline(self.hasFocus() or self.underMouse())
        painter.setFont(font)
        painter.setPen(self.palette().link().color())
        rect = self.rect().adjusted(self._PADDING, 0, -self._PADDING, 0)
        text = self.fontMetrics().elidedText(self.plain_text, Qt.TextElideMode.ElideRight, rect.width())
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class CollapsibleSection(QWidget):
    """A form under a toggle header. The header summarizes the settings, so they are visible when collapsed."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.header = _SectionHeader()
        self.header.setText(title)
        self.header.setAccessibleName(title)
        self.header.setCheckable(True)
        self.header.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.header.setFixedHeight(self.fontMetrics().height() + 12)
        body = QWidget(visible=False)
        self.form = create_form_layout(body)
        self.header.toggled.connect(body.setVisible)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.header)
        layout.addWidget(body)

    def set_summary(self, *parts: str) -> None:
        """Show the non-empty `parts` in the header, separated by commas."""
        self.header.summary = ", ".join(filter(None, parts))
        self.header.setAccessibleDescription(self.header.summary)
        self.header.update()


class FractionSlider(QSlider):
    """A horizontal slider whose `fraction` ranges from 0 to 1."""

    def __init__(self, name: str, description: str, fraction: float) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(_SLIDER_STEP_COUNT)
        self.setPageStep(_SLIDER_STEP_COUNT // 4)
        set_accessible_text(self, name, description)
        self.setStyleSheet(_SLIDER_STYLE_SHEET)
        self.set_fraction(fraction)

    @property
    def fraction(self) -> float:
        return self.value() / _SLIDER_STEP_COUNT

    def set_fraction(self, fraction: float) -> None:
        self.setValue(round(fraction * _SLIDER_STEP_COUNT))


def set_accessible_text(widget: QWidget, name: str, description: str = "") -> None:
    """Set the accessible `name` of `widget`, and `description` as its accessible description and tooltip."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(description)
    widget.setToolTip(format_tooltip(description) if description else "")


def create_action(parent: QObject, text: str, callback: Callable[[], object], *shortcuts: str) -> QAction:
    """Return an action, owned by `parent`, that calls `callback` with no arguments."""
    action = QAction(text, parent)
    action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
    action.triggered.connect(lambda: callback())
    return action


def create_button(text: str, callback: Callable[[], object], description: str = "") -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    set_accessible_text(button, text.rstrip("…").replace("&", ""), description)
    button.clicked.connect(lambda: callback())
    return button


def create_action_button(action: QAction, text: str, description: str) -> QPushButton:
    """Return a button that triggers `action` and mirrors its enabled state. The tooltip shows its shortcut."""
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    button = create_button(text, action.trigger, f"{description} ({keys})" if keys else description)
    action.enabledChanged.connect(button.setEnabled)
    return button


def create_plain_label(text: str = "") -> QLabel:
    """Return a word-wrapped label that never interprets its text as markup."""
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)


def create_muted_label(text: str = "") -> QLabel:
    label = create_plain_label(text)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    # A long path has no wrap point, and must not widen the panel.
    label.setMinimumWidth(1)
    return label


def create_row_layout(*widgets: QWidget, stretch: QWidget | None = None) -> QHBoxLayout:
    """Return a horizontal layout of `widgets`, in which `stretch` expands to the remaining width."""
    layout = QHBoxLayout()
    layout.setSpacing(6)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretch))
    return layout


def create_form_layout(parent: QWidget | None = None) -> QFormLayout:
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(6)
    form.setHorizontalSpacing(10)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form
