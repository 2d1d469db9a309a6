"""Handling of insufficient memory and of GPU failures, for generation, training and evaluation."""

import gc
import logging
from collections.abc import Callable

import psutil

from bard_desktop.common.errors import BardError, JobCancelledError
from bard_desktop.common.formatting import format_byte_count
from bard_desktop.inference.device import Device, is_out_of_memory, select_cpu_device, select_device

logger = logging.getLogger(__name__)


def require_free_memory(device: Device, required_bytes: float, subject: str) -> None:
    """Raise BardError, naming `subject`, if `device` is the CPU and less than `required_bytes` of RAM is available."""
    if device.name == "cpu" and required_bytes > (free_bytes := psutil.virtual_memory().available):
        raise BardError(
            f"{subject} needs about {format_byte_count(required_bytes)} of memory, and "
            f"{format_byte_count(free_bytes)} is free: close other programs, or choose a smaller model"
        )


def is_gpu_error(error: Exception, device: Device | None) -> bool:
    """Return whether to retry on the CPU after `error`. `device` is None if device detection raised it.

    GPU backends raise many exception types. An error that the GPU did not cause recurs on the CPU, and propagates.
    """
    return not isinstance(error, BardError | JobCancelledError) and (device is None or device.name != "cpu")


def format_fallback_message(error: Exception) -> str:
    """Return the user notification for the CPU fallback after the GPU `error`."""
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    failure = "ran out of memory" if is_out_of_memory(error) else f"failed ({reason})"
    return f"The graphics card {failure}, so Bard is going on with the CPU."


def run_with_cpu_fallback[T](task: Callable[[Device], T], notify_user: Callable[[str], None]) -> T:
    """Return the result of `task` on the fastest device. After a GPU error, call `notify_user` and rerun on the CPU."""
    device = None
    try:
        device = select_device()
        return task(device)
    except Exception as error:
        if not is_gpu_error(error, device):
            raise
        logger.warning("Falling back to the CPU after %s", type(error).__name__)
        notify_user(format_fallback_message(error))
    # Outside the handler, the traceback no longer references the failed attempt's model.
    gc.collect()
    return task(select_cpu_device())
