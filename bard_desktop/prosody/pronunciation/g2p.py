"""Grapheme-to-phoneme conversion with espeak-ng, for words that no dictionary entry or rule covers."""

import atexit
import ctypes
import logging
import os
import re
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

lazy import espeakng_loader

from bard_desktop.prosody.pronunciation.dictionary import normalize_primary_stress
from bard_desktop.prosody.pronunciation.phones import Phones, apply_stress, extract_stress

_MAX_WORD_LENGTH = 45
_RETRIEVAL, _DONT_EXIT, _UTF8, _IPA_WITH_SPACES = 2, 0x8000, 1, 0x02 | ord(" ") << 8
_VOWELS = {
    "aɪ": "AY", "aʊ": "AW", "eɪ": "EY", "oʊ": "OW", "ɔɪ": "OY", "ɑ": "AA", "a": "AA", "æ": "AE", "ʌ": "AH", "ə": "AH",
    "ɐ": "AH", "ɔ": "AO", "o": "AO", "ɛ": "EH", "e": "EH", "ɜ": "ER", "ɚ": "ER", "ɪ": "IH", "ᵻ": "IH", "i": "IY",
    "ʊ": "UH", "u": "UW",
}  # fmt: skip
_CONSONANTS = {
    "tʃ": "CH", "dʒ": "JH", "ð": "DH", "θ": "TH", "ʃ": "SH", "ʒ": "ZH", "ŋ": "NG", "ɡ": "G", "h": "HH", "j": "Y",
    "ɹ": "R", "ɾ": "T", "ʔ": "T", "x": "K", "ɬ": "L", **{letter: letter.upper() for letter in "bdfklmnprstvwz"},
}  # fmt: skip
_SYMBOL = re.compile("|".join(sorted([*_VOWELS, *_CONSONANTS, "ˈ", "ˌ"], key=len, reverse=True)))
_LOCK = threading.Lock()  # espeak's state is global and not thread-safe
# espeak-ng silently truncates its data path to a 160-byte buffer, after appending "/espeak-ng-data".
_MAX_DATA_PATH_BYTES = 140
_MAX_TEMPORARY_ROOT_BYTES = 100

logger = logging.getLogger(__name__)


def _shorten_data_path(data_directory: str) -> str:
    """Return `data_directory` or, if it exceeds _MAX_DATA_PATH_BYTES, a temporary alias that is valid until exit."""
    if len(os.fsencode(data_directory)) <= _MAX_DATA_PATH_BYTES:
        return data_directory
    root_is_too_long = os.name == "posix" and len(tempfile.gettempdirb()) > _MAX_TEMPORARY_ROOT_BYTES
    parent = tempfile.mkdtemp(prefix="bard-", dir="/tmp" if root_is_too_long else None)
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    alias = Path(parent, "espeak-ng-data")
    try:
        alias.symlink_to(data_directory, target_is_directory=True)
    except OSError:  # Windows permits symbolic links only with a privilege.
        shutil.copytree(data_directory, alias)
    return str(alias)


@cache
def _load_espeak() -> ctypes.CDLL | None:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    data_directory = _shorten_data_path(espeakng_loader.get_data_path())
    is_initialized = library.espeak_Initialize(_RETRIEVAL, 0, os.fsencode(data_directory), _DONT_EXIT) > 0
    if is_initialized and library.espeak_SetVoiceByName(b"en-us") == 0:
        return library
    logger.warning("espeak-ng cannot load %s, so unknown words get no pronunciation: reinstall Bard", data_directory)
    return None


def _transcribe_word(word: str) -> str:
    with _LOCK:
        library = _load_espeak()
        if library is None:
            return ""
        text = ctypes.c_char_p(word.encode())
        return (library.espeak_TextToPhonemes(ctypes.byref(text), _UTF8, _IPA_WITH_SPACES) or b"").decode()


def _convert_ipa_to_arpabet(ipa: str) -> Phones:
    phones: list[str] = []
    stress = "0"
    for symbol in _SYMBOL.findall(re.sub("(.)\u0329", r"ə\1", ipa)):
        if symbol in "ˈˌ":
            stress = "1" if symbol == "ˈ" else "2"
        elif symbol in _VOWELS:
            phones.append(_VOWELS[symbol] + stress)
            stress = "0"
        elif not (_CONSONANTS[symbol] == "R" and phones and phones[-1].startswith(("ER", "R"))):
            phones.append(_CONSONANTS[symbol])
    return tuple(phones)


def predict_phones(word: str) -> Phones:
    """Return phones with at least one syllable for any normalized, unaccented `word`."""
    letters = word.replace("'", "")
    if not re.search("[aeiouy]", letters) and re.fullmatch("[a-z]+", letters):
        # espeak would pronounce "psst" and "brr" letter by letter.
        graphemes = re.findall(r"[cst]h|.", re.sub(r"(.)\1+", r"\1", letters))
        phone_by_letter = {"c": "K", "h": "HH", "j": "JH", "q": "K", "x": "K"}
        return normalize_primary_stress(
            tuple(phone_by_letter.get(grapheme, grapheme.upper()) for grapheme in graphemes)
        )[0]
    phones = (
        _convert_ipa_to_arpabet(_transcribe_word(letters))
        if re.fullmatch(f"[a-z]{{1,{_MAX_WORD_LENGTH}}}", letters)
        else ()
    )
    if extract_stress(phones) == "2" * (len(letters) - 1) + "1":
        phones = apply_stress(phones, "1")  # espeak pronounced it letter by letter
    syllable_count = len(re.findall("[aeiouyαεηιουωаеиоуыэюя]+", letters))
    return normalize_primary_stress(phones or ("AH0",) * min(max(syllable_count, 1), _MAX_WORD_LENGTH))[0]
