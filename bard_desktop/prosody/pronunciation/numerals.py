"""Expansion of numerals, amounts, times, fractions and symbols to spoken words."""

import re

lazy from num2words import num2words

SYMBOL_NAMES = {"&": "and", "+": "plus", "=": "equals", "×": "times", "@": "at", "%": "percent", "#": "number"}

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})"
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "¥": "yen"}
_MAGNITUDES = {"": "", "k": "thousand", "m": "million", "bn": "billion"}
_UNITS = {
    "°": "degree", "¢": "cent", "km": "kilometer", "cm": "centimeter", "mm": "millimeter", "kg": "kilogram",
    "mg": "milligram", "ml": "milliliter", "lb": "pound", "lbs": "pound", "oz": "ounce", "ft": "foot", "hr": "hour",
    "hrs": "hour", "min": "minute", "mins": "minute",
}  # fmt: skip
_IRREGULAR_PLURALS = {"foot": "feet", "yen": "yen", "half": "halves"}
_SUFFIX_NAMES = {"am": "a.m.", "pm": "p.m.", "ad": "a.d.", "a": "a."}
_DENOMINATORS = {2: "half", 4: "quarter"}
_ROMAN_NUMERAL = re.compile("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def parse_roman_numeral(text: str) -> int | None:
    """Return the value of the uppercase `text`, or None if it is invalid or probably a word or initialism ("CD")."""
    if not text or not _ROMAN_NUMERAL.fullmatch(text) or (len(text) < 4 and text.strip("IVX")):
        return None
    values = [_ROMAN_DIGITS[letter] for letter in text]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def _spell_number(number: int | str, style: str = "cardinal") -> str:
    return num2words(int(str(number).replace(",", "")), to=style)


def _spell_digits(digits: str) -> str:
    return " ".join(_spell_number(digit) if int(digit) else "oh" for digit in digits)


def _inflect_unit(unit: str, count: str) -> str:
    return unit if count == "1" else _IRREGULAR_PLURALS.get(unit, unit + "s")


def get_unit_name(abbreviation: str, count: str) -> str:
    """Return the name of the unit `abbreviation` after the numeral `count`, or "" if it is not a unit."""
    return _inflect_unit(_UNITS[abbreviation], count) if abbreviation in _UNITS else ""


def _spell_integer(digits: str) -> list[str]:
    """Return the spoken forms of `digits`: as a year, a cardinal, in pairs ("one twenty") or digit by digit."""
    cardinal = _spell_number(digits)
    if len(digits) > 1 and digits.startswith("0") and digits.isdecimal():
        return [_spell_digits(digits)]
    readings = [cardinal, cardinal.replace(" and ", " ")]
    if digits.isdecimal() and len(digits) == 4:
        readings.insert(0 if 1000 < int(digits) < 2100 else len(readings), _spell_number(digits, "year"))
    elif len(digits) == 3 and not digits.endswith("00"):
        readings += [_spell_number(digits, "year"), _spell_digits(digits)]
    return readings


def _spell_amount(currency: str, whole: str, fraction: str, magnitude: str) -> list[str]:
    unit = _CURRENCIES[currency]
    if magnitude or len(fraction) not in (0, 2):
        number = _spell_numeral(f"{whole}.{fraction}".rstrip("."))[0]
        return [f"{number} {_MAGNITUDES[magnitude]} {_inflect_unit(unit, '')}"]
    amounts = [f"{number} {_inflect_unit(unit, whole)}" for number in _spell_integer(whole)]
    if not int(fraction or 0):
        return amounts
    cents = _spell_number(fraction)
    if whole == "0":
        return [f"{cents} {'pence' if unit == 'pound' else 'cents'}"]
    return [f"{_spell_number(whole)} {cents}", f"{amounts[0]} {cents}"]


def _spell_numeral(word: str) -> list[str]:
    if re.fullmatch(_NUMBER, word):
        return _spell_integer(word)
    if match := re.fullmatch(rf"([$£€¥])({_NUMBER})(?:\.(\d{{1,6}}))?(k|m|bn)?", word):
        return _spell_amount(*match.groups(""))
    if match := re.fullmatch(rf"({_NUMBER})\.(\d{{1,6}})", word):
        return [f"{_spell_number(match[1])} point {' '.join(map(_spell_number, match[2]))}"]
    if match := re.fullmatch(rf"({_NUMBER})(?:st|nd|rd|th)('s)?", word):
        return [_spell_number(match[1], "ordinal") + (match[2] or "")]
    if match := re.fullmatch(rf"({_NUMBER})'?s", word):
        return [_spell_integer(match[1])[0] + "'s"]
    if match := re.fullmatch(r"(\d\d?):(\d\d)", word):
        hour, minute = _spell_number(match[1]), _spell_integer(match[2])[0]
        return [f"{hour} {minute}"] if int(match[2]) else [f"{hour} o'clock", hour]
    if (match := re.fullmatch(r"(\d)[/⁄](\d|10)", word)) and 0 < int(match[1]) < int(match[2]):
        name = _DENOMINATORS.get(int(match[2])) or _spell_number(match[2], "ordinal")
        return [f"{'a' if match[1] == '1' else _spell_number(match[1])} {_inflect_unit(name, match[1])}"]
    return []


def _spell_sequence(word: str) -> list[str]:
    """Return the spoken forms of a `word` that mixes numbers with letters or symbols, such as "5km", "50%" or "b12"."""
    parts = re.findall(r"[$£€¥]?\d+(?:[.,:/⁄]\d+)*|[^\W\d]+|[^\w.,':/]", word)
    choices = []
    for previous, part in zip(["", *parts], parts, strict=False):
        if part[-1].isdecimal():
            groups = re.findall(r"\d{1,4}", part)
            choices.append(_spell_numeral(part) or [" ".join(_spell_integer(group)[0] for group in groups)])
        elif previous and part in _UNITS:
            choices.append([get_unit_name(part, previous)])
        else:
            choices.append([SYMBOL_NAMES.get(part) or _SUFFIX_NAMES.get(part, part)])
    return [" ".join(readings[index] for readings in choices) for index in (0, -1)]


def expand_numeral(word: str) -> list[tuple[str, ...]]:
    """Return the distinct spoken forms of the normalized `word`, which contains a digit. The default is first."""
    readings = _spell_numeral(word) or _spell_sequence(word)
    return list(dict.fromkeys(tuple(re.findall(r"[^\s,-]+", reading)) for reading in readings))
