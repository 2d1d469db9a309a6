"""An engine for evaluation, in which the voices' adapters and diction tables can be disabled separately."""

from collections.abc import Callable
from pathlib import Path

from bard_desktop.engine import GenerationEngine
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.inference.device import Device
from bard_desktop.voices.voice import Voice


class AblatedEngine(GenerationEngine):
    def __init__(
        self, spec: ModelSpec, uses_voice_adapters: bool, uses_diction: bool, notify_user: Callable[[str], None]
    ) -> None:
        self._uses_voice_adapters, self._uses_diction = uses_voice_adapters, uses_diction
        super().__init__(spec, notify_user=notify_user)

    def _load_model(self, device: Device) -> None:
        super()._load_model(device)
        # An untuned model's prompt normally includes example poems. A fair baseline needs the tuned model's prompt.
        self.model.tuned = True
        if not self._uses_diction:
            self.model.diction = {}

    def _find_voice_adapter(self, voice: Voice) -> Path | None:
        return super()._find_voice_adapter(voice) if self._uses_voice_adapters else None
