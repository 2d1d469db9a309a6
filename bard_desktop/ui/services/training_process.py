"""Trains a voice in a subprocess, so that training blocks neither the UI nor the loaded model."""

import sys

from PySide6.QtCore import QObject, QProcess, Signal

from bard_desktop.common.json_files import JsonFormatError
from bard_desktop.training.progress import Progress


def get_bard_command() -> list[str]:
    """Return the command that runs `bard`.

    A frozen executable is that command itself. Otherwise, -P keeps the working directory off `sys.path`.
    """
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "bard_desktop"]


class TrainingProcess(QObject):
    progressed = Signal(object)
    ended = Signal(str)
    """Emitted with the error message on failure, or with "" after completion or `stop_training`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.voice_name = ""
        """The name of the voice being trained, or "" if the process is not running."""
        self._last_error_line, self._stopping = "", False
        self.process = QProcess(self)
        self.process.setReadChannel(QProcess.ProcessChannel.StandardError)
        self.process.setStandardOutputFile(QProcess.nullDevice())
        self.process.readyReadStandardError.connect(self._read_stderr)
        self.process.finished.connect(self._handle_process_exit)
        self.process.errorOccurred.connect(self._handle_process_error)

    def start_training(self, voice_name: str, model_name: str) -> None:
        self.voice_name, self._last_error_line, self._stopping = voice_name, "", False
        program, *arguments = get_bard_command()
        self.process.start(
            program, [*arguments, "style", "train", "--background", f"--model={model_name}", "--", voice_name]
        )

    def stop_training(self) -> None:
        """Kill the process and wait for it. Each step is checkpointed, so only the current step is lost."""
        if self.voice_name:
            self._stopping = True
            self.process.kill()
            self.process.waitForFinished()

    def _read_stderr(self) -> None:
        """Emit `progressed` for each JSON progress line, and keep any other line as the possible error message."""
        while self.process.canReadLine():
            line = bytes(self.process.readLine().data()).decode(errors="replace").strip()
            try:
                progress = Progress.from_json(line)
            except JsonFormatError:
                self._last_error_line = line or self._last_error_line
            else:
                self._last_error_line = ""
                self.progressed.emit(progress)

    def _handle_process_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._emit_ended_signal(self.process.errorString())

    def _handle_process_exit(self, exit_code: int, exit_status: QProcess.ExitStatus) -> None:
        self._read_stderr()
        if exit_status == QProcess.ExitStatus.CrashExit:
            self._emit_ended_signal(
                "" if self._stopping else "the process was killed, possibly because the system ran out of memory"
            )
        else:
            self._emit_ended_signal(
                (self._last_error_line.removeprefix("bard: ") or f"exit status {exit_code}") if exit_code else ""
            )

    def _emit_ended_signal(self, error_message: str) -> None:
        self.voice_name = ""
        self.ended.emit(error_message)
