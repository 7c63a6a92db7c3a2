"""Whether some texts are numbers, and how they are written."""

import re
from collections.abc import Collection
from decimal import Decimal

from msgspec import structs

from winze_engine.drafting import hints
from winze_engine.drafting.guess import Guess
from winze_engine.model.values.number_formats import CURRENCY, NumberFormat, currencies_of
from winze_engine.model.values.types import INT, MAX_PRECISION, decimal

PLAIN = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)")

_MAX_INT_DIGITS, _USUAL_DIGITS, _LONGEST = 18, 18, 60
_FLOAT_DIGITS, _FLOAT_DECIMALS = 28, 9
_MAYBE_THOUSANDS = re.compile(r"-?(0|[1-9][0-9]{0,2}(\.[0-9]{3})?)")
_FORMATS = [NumberFormat(marks[0], marks[1]) for marks in (",.", ".,", " ,", "'.", " .")]
# Spaces and brackets alone are as likely a telephone number's.
_TELLING = re.compile(f"[,.'\u2019\u2212]|{CURRENCY}")
_LOOKS_LIKE_ONE = re.compile(r"[-+$€£ ]*[0-9][0-9.,' ]*[$€£%]?")


def without_exponent(text: str) -> str:
    is_short = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]{1,2}", text)
    return f"{Decimal(text):f}" if is_short else text


def number_guess(field: str, texts: Collection[str], certain: Collection[str]) -> Guess | None:
    """Those in `certain` are known to be numbers, and so to have a decimal point or none."""
    if any(len(text) > _LONGEST for text in texts):
        return None
    if certain or any("." in text for text in texts):
        texts, certain = set(map(without_exponent, texts)), set(map(without_exponent, certain))
    if not all(map(PLAIN.fullmatch, texts)):
        return _formatted(field, texts, set(filter(PLAIN.fullmatch, certain)))
    is_unsure = all(map(_MAYBE_THOUSANDS.fullmatch, texts))
    if is_unsure and any("." in text and text not in certain for text in texts):
        return _which_mark("1,234.56", "1.234,56")
    return _fitting(field, list(map(Decimal, texts)))


def _formatted(field: str, texts: Collection[str], certain: Collection[str]) -> Guess | None:
    is_telling = hints.is_measure(field) or any(map(_TELLING.search, texts))
    if not (is_telling or any(text.endswith("%") for text in texts)):
        return None
    # The first format of each that gives other values.
    readings: dict[tuple[Decimal, ...], NumberFormat] = {}
    for format in _FORMATS:
        values = []
        for text in texts:
            value = Decimal(text) if text in certain else format.read(text)
            if value is None or re.match("0[0-9]", text):
                break
            values.append(value)
        else:
            readings.setdefault(tuple(values), format)
    if not readings:
        is_close = all(map(_LOOKS_LIKE_ONE.fullmatch, texts))
        if is_close and any(re.search("[,$€£%]", text) for text in texts):
            return _asking("Is this a number? No one format of `parse_number` reads it all.")
        return None
    if len(readings) > 1:
        return _which_mark(*map(str, readings.values()))
    [(numbers, format)] = readings.items()
    transform = f'{{parse_number: "{format}"}}'
    named = [currencies_of(one) for one in sorted({*re.findall(CURRENCY, "\n".join(texts))})]
    codes = [code for code in named[0] if all(code in one for one in named)] if named else []
    if named and not codes:
        return _asking(
            f"These are in several currencies. {transform} needs a `currency_in` column."
        )
    question = f"Its sign stands for several currencies. Is it {codes[0]}?" if codes[1:] else None
    guess = None if hints.is_id(field) else _fitting(field, list(numbers), is_money=True)
    return guess and structs.replace(
        guess, transform=(transform,), currency=next(iter(codes), None), question=question
    )


def float_guess(field: str, texts: Collection[str]) -> Guess:
    """For a column of floats, which no field can hold as they are."""
    nulls = tuple(sorted(text for text in texts if text.lower() in ("nan", "-nan")))
    numbers = [Decimal(text) for text in texts if text not in nulls]
    whole = max((n.adjusted() + 1 if n.is_finite() else MAX_PRECISION for n in numbers), default=0)
    if whole + _FLOAT_DECIMALS > MAX_PRECISION:
        return _asking("Some of these are infinite, or too large for a decimal. What are they?")
    if numbers and hints.is_id(field) and all(number == int(number) for number in numbers):
        return structs.replace(_fitting(field, numbers) or Guess(), nulls=nulls)
    needed = max((_decimals(number) for number in numbers), default=0)
    scale = max(min(needed, MAX_PRECISION - whole - 2), _FLOAT_DECIMALS)
    is_usual = scale == _FLOAT_DECIMALS and whole + scale <= _FLOAT_DIGITS
    return Guess(
        decimal(_FLOAT_DIGITS if is_usual else MAX_PRECISION, scale),
        nulls=nulls,
        question=f"This rounds it to {scale} decimals. How many does it need?",
    )


def _decimals(number: Decimal) -> int:
    return len(f"{number:f}".partition(".")[2].rstrip("0"))


def _which_mark(*examples: str) -> Guess:
    choices = " or ".join(f'{{parse_number: "{example}"}}' for example in examples)
    return _asking(f"Which mark is the decimal one? Map it with {choices}.")


def _fitting(field: str, numbers: list[Decimal], is_money: bool = False) -> Guess | None:
    whole = max(max(number.adjusted() + 1, 1) for number in numbers)
    scale = max(-int(number.as_tuple().exponent) for number in numbers)
    merges = len(set(numbers)) < len(numbers)
    # pandas writes the ids of a column with a gap as 1.0, 2.0.
    is_whole = not scale or (
        hints.is_id(field) and scale == 1 and all(n == int(n) for n in numbers)
    )
    is_money = hints.is_money(field) or (is_money and not hints.is_measure(field))
    if is_whole and not is_money:
        return Guess(INT, merges=merges, digits=whole) if whole <= _MAX_INT_DIGITS else None
    kept = max(scale, 2)
    if whole + kept > MAX_PRECISION:
        return None
    precision = min(max(whole + kept + 2, _USUAL_DIGITS), MAX_PRECISION)
    decimals = max(map(_decimals, numbers))
    return Guess(decimal(precision, kept), merges=merges, digits=whole, decimals=decimals)


def _asking(question: str) -> Guess:
    return Guess(question=question, may_be_a_number=True)
