"""The combo box that selects the poem's form."""

from functools import cached_property

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy
lazy from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionComboBox, QStylePainter

from bard_desktop.poem.forms import get_form, load_builtin_forms
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.widgets.escaping import format_tooltip
lazy from bard_desktop.ui.dialogs.custom_form import CustomFormDialog

_MAX_TEXT_WIDTH, _MIN_TEXT_WIDTH, _FRAME_WIDTH = 280, 80, 44  # in pixels; the frame includes the padding and the arrow


class FormPicker(QComboBox):
    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self.setObjectName("form")
        self.document = document
        self.setAccessibleName("Form")
        self.setMaxVisibleItems(24)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.currentIndexChanged.connect(self.updateGeometry)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for form in load_builtin_forms():
            self.addItem(form.label, form.name)
        self.addItem("Your own scheme…")
        self.activated.connect(self._apply_selected_form)
        document.changed.connect(self._sync_form)
        self._sync_form()

    @cached_property
    def _item_delegate(self) -> QStyledItemDelegate:
        """The popup's item delegate. Qt's default delegate ignores the style sheet's spacing."""
        return QStyledItemDelegate(self)

    def sizeHint(self) -> QSize:
        """Return the size that fits the current label, up to `_MAX_TEXT_WIDTH`."""
        text_width = min(self.fontMetrics().horizontalAdvance(self.currentText()), _MAX_TEXT_WIDTH)
        return QSize(text_width + _FRAME_WIDTH, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        size = self.sizeHint()
        return size.boundedTo(QSize(_MIN_TEXT_WIDTH + _FRAME_WIDTH, size.height()))

    def get_displayed_text(self) -> str:
        """Return the current label, elided if it is wider than the box."""
        available_width = self.width() - _FRAME_WIDTH + 2
        return self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, available_width)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.get_displayed_text() == self.currentText():  # avoids importing QStyle, which takes 15 ms
            super().paintEvent(event)
            return
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.get_displayed_text()
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.setItemDelegate(self._item_delegate)
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 16, 520))
        super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Open the popup on a key press, so that a stray key or wheel event cannot change the form."""
        if event.text().isalnum() or event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space):
            self.showPopup()
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _sync_form(self) -> None:
        form = self.document.form
        if self.currentData() != form.name:
            if self.findData(form.name) < 0:
                self.insertItem(self.count() - 1, form.label, form.name)
            self.setCurrentIndex(self.findData(form.name))
        self.setToolTip(format_tooltip(form.label))

    def _apply_selected_form(self) -> None:
        if name := self.currentData():
            self.document.set_form(get_form(name))
        else:
            self._sync_form()
            CustomFormDialog(self.document, self.window()).open()
