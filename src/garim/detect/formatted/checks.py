"""Check digits and calendars, each quick enough to run on every candidate."""

_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_ZERO = ord("0")
_LAST_DAY = (0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_RESIDENT_WEIGHTS = (2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5)
_LETTER_VALUES = {ord("A") + n: str(10 + n) for n in range(26)}


def passes_luhn(digits: bytes) -> bool:
    total = sum(digits[::-2]) + sum(digits[-2::-2].translate(_DOUBLED))
    return (total - _ZERO * len(digits)) % 10 == 0


def has_resident_check_digit(digits: bytes) -> bool:
    """Numbers issued since October 2020 have none, so failing this rules nothing out."""
    pairs = zip(digits, _RESIDENT_WEIGHTS, strict=False)
    total = sum((digit - _ZERO) * weight for digit, weight in pairs)
    return (11 - total % 11) % 10 == digits[12] - _ZERO


def passes_iban_check(iban: str) -> bool:
    return int((iban[4:] + iban[:4]).upper().translate(_LETTER_VALUES)) % 97 == 1


def is_day(month: int, day: int) -> bool:
    return 1 <= month <= 12 and 1 <= day <= _LAST_DAY[month]
