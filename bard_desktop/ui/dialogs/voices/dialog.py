"""The dialog that creates, trains and removes user voices."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_sentence
from bard_desktop.inference.catalog import ModelSpec, find_model
from bard_desktop.training.progress import Progress
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.dialogs.voices.source_picker import VoiceSourcePicker
from bard_desktop.ui.services.training_process import TrainingProcess
from bard_desktop.ui.widgets.controls import create_button, create_plain_label
from bard_desktop.ui.widgets.escaping import format_tooltip
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box
from bard_desktop.voices.store import UserVoice, VoiceExistsError, list_user_voices

_HELP_TEXT = (
    "A voice made from your poems works at once, from examples, and better once it is trained. "
    "Training goes on while you write, even with this window closed. Your poems stay on this machine."
)
_OUTDATED_TEXT = (
    "Bard’s model has changed since this voice was trained. The voice still works, and may fit better if you retrain "
    "it from its stored poems. It stays as it is until the new training is complete."
)


class VoiceDialog(BaseDialog):
    """Manages user voices. It is not deleted on close, so that training continues."""

    voices_changed = Signal()

    def __init__(self, get_model_name: Callable[[], str], parent: QWidget | None = None) -> None:
        super().__init__("Your Own Voices", StandardButton.Close, parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._get_selected_model_name = get_model_name
        self._training_target: tuple[UserVoice, ModelSpec] | None = None
        self.training_process = TrainingProcess(self)
        self.training_process.progressed.connect(self._show_progress)
        self.training_process.ended.connect(self._handle_training_ended)

        self.voice_tree = QTreeWidget()
        self.voice_tree.setRootIsDecorated(False)
        self.voice_tree.setAccessibleName("Your voices")
        self.voice_tree.setHeaderLabels(["Voice", "With this model"])
        self.voice_tree.setColumnWidth(0, 150)
        self.voice_tree.currentItemChanged.connect(self._update_buttons)
        self.train_button = create_button("&Train", self._train_selected_voice)
        self.stop_button = create_button("Stop Trainin&g", self.stop_training)
        self.remove_button = create_button("&Remove…", self._confirm_removal)
        action_layout = QHBoxLayout()
        action_layout.addWidget(self.train_button)
        action_layout.addWidget(self.stop_button)
        action_layout.addStretch()
        action_layout.addWidget(self.remove_button)
        self.outdated_label = create_plain_label(_OUTDATED_TEXT)
        self.progress_bar = QProgressBar()
        self.progress_bar.setAccessibleName("Training")
        self.status_label = create_plain_label()
        self.source_picker = VoiceSourcePicker()
        self.make_button = self.add_button("&Make Voice", self._create_voice)
        self.make_button.setDefault(True)
        self.source_picker.changed.connect(self._update_buttons)

        self.body_layout.addWidget(create_plain_label(_HELP_TEXT))
        self.body_layout.addWidget(self.voice_tree, 1)
        self.body_layout.addLayout(action_layout)
        for widget in (self.outdated_label, self.progress_bar, self.status_label, self.source_picker):
            self.body_layout.addWidget(widget)
        self.resize(640, 560)
        self.source_picker.name_field.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._populate_voices()

    def stop_training(self) -> None:
        self.training_process.stop_training()

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        """Catch BardError and show its message in `status_label`."""
        try:
            yield
        except BardError as error:
            self.status_label.setText(format_sentence(str(error)))

    def _find_selected_model(self) -> ModelSpec:
        return find_model(self._get_selected_model_name())

    def _get_selected_voice(self) -> UserVoice | None:
        item = self.voice_tree.currentItem()
        return item.data(0, Qt.ItemDataRole.UserRole) if item else None

    def _populate_voices(self, selected_voice: UserVoice | None = None) -> None:
        """Reload the list and select `selected_voice`, which defaults to the current selection."""
        selected_voice = selected_voice or self._get_selected_voice()
        self.voice_tree.clear()
        with self._report_errors():
            for user_voice in list_user_voices():
                state = (
                    "in training"
                    if user_voice.name == self.training_process.voice_name
                    else str(user_voice.read_training_state(self._find_selected_model()))
                )
                item = QTreeWidgetItem(self.voice_tree, [user_voice.name, format_sentence(state).rstrip(".")])
                item.setData(0, Qt.ItemDataRole.UserRole, user_voice)
                item.setToolTip(1, format_tooltip(user_voice.description, format_sentence(state)))
                if user_voice == selected_voice or not self.voice_tree.currentItem():
                    self.voice_tree.setCurrentItem(item)
        self._update_buttons()

    def _update_buttons(self) -> None:
        user_voice, is_training = self._get_selected_voice(), bool(self.training_process.voice_name)
        state = None
        if user_voice and not is_training:
            with self._report_errors():
                state = user_voice.read_training_state(self._find_selected_model())
        is_outdated, is_resumable = bool(state and state.is_outdated), bool(state and state.is_resumable)
        self.outdated_label.setVisible(is_outdated)
        self.train_button.setText("Resume &Training" if is_resumable else "Re&train" if is_outdated else "&Train")
        self.train_button.setAccessibleName(self.train_button.text().replace("&", ""))
        self.train_button.setEnabled(bool(state and not state.current_result))
        self.stop_button.setEnabled(is_training)
        self.remove_button.setEnabled(user_voice is not None)
        self.make_button.setEnabled(bool(self.source_picker.poems and self.source_picker.name_field.text().strip()))
        self.progress_bar.setVisible(is_training)

    def _create_voice(self, replace: bool = False) -> None:
        with self._report_errors():
            user_voice = UserVoice.from_name(self.source_picker.name_field.text())
            if replace:
                self._stop_training_voice(user_voice)
            try:
                user_voice.create_from_poems(self.source_picker.poems, replace)
            except VoiceExistsError as error:
                question = f"{format_sentence(str(error))} Replacing it discards its training."
                show_confirmation_box(
                    self,
                    question,
                    {
                        "Choose Another Name": self._focus_name_field,
                        "Replace": lambda: self._create_voice(replace=True),
                    },
                )
                return
            self.source_picker.clear_fields()
            self._populate_voices(user_voice)
            self.voices_changed.emit()
            self.status_label.setText(f"{user_voice.name} is now among the voices.")
            if self.train_button.isEnabled():
                self._train_selected_voice()

    def _focus_name_field(self) -> None:
        self.source_picker.name_field.setFocus()
        self.source_picker.name_field.selectAll()

    def _train_selected_voice(self) -> None:
        if user_voice := self._get_selected_voice():
            spec = self._find_selected_model()
            self._training_target = user_voice, spec
            self._show_progress(Progress("Starting", 0))
            self.training_process.start_training(user_voice.name, spec.name)
            self._populate_voices()

    def _stop_training_voice(self, user_voice: UserVoice) -> None:
        if user_voice.name == self.training_process.voice_name:
            self.stop_training()

    def _show_progress(self, progress: Progress) -> None:
        self.progress_bar.setValue(round(100 * progress.fraction))
        self.status_label.setText(str(progress))

    def _handle_training_ended(self, error_message: str) -> None:
        assert self._training_target
        user_voice, spec = self._training_target
        state = user_voice.read_training_state(spec)
        if state.current_result:
            self.status_label.setText(f"{user_voice.name}: {state}.")
            self.voices_changed.emit()
        elif error_message:
            source = "its earlier training" if state.has_adapter else "examples"
            self.status_label.setText(
                f"Training failed: {error_message.rstrip('.')}. {user_voice.name} still works from {source}."
            )
        else:
            self.status_label.setText("Training is stopped, and can go on from where it was.")
        self._populate_voices()

    def _confirm_removal(self) -> None:
        if user_voice := self._get_selected_voice():
            question = (
                f"Remove the voice “{user_voice.name}” and its training? The files it was made from are not touched."
            )
            show_confirmation_box(self, question, {"Remove": lambda: self._remove_voice(user_voice)})

    def _remove_voice(self, user_voice: UserVoice) -> None:
        with self._report_errors():
            self._stop_training_voice(user_voice)
            user_voice.remove_files()
            self.status_label.setText(f"Removed {user_voice.name}.")
            self.voices_changed.emit()
        self._populate_voices()
