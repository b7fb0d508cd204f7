"""Check digits and calendars. Each takes ASCII digits, and is quick enough for every candidate."""

_DOUBLED = str.maketrans("0123456789", "0246813579")
_LAST_DAY = (0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_RESIDENT_WEIGHTS = (2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5)


def passes_luhn(digits: str) -> bool:
    weighted = digits[::-2] + digits[-2::-2].translate(_DOUBLED)
    return (sum(weighted.encode()) - ord("0") * len(digits)) % 10 == 0


def is_day(month: int, day: int) -> bool:
    return 1 <= month <= 12 and 1 <= day <= _LAST_DAY[month]


def has_resident_check_digit(digits: str) -> bool:
    """Numbers issued since October 2020 have none, so failing this rules nothing out."""
    total = sum(int(d) * weight for d, weight in zip(digits, _RESIDENT_WEIGHTS, strict=False))
    return (11 - total % 11) % 10 == int(digits[12])


def passes_iban_check(iban: str) -> bool:
    return int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1
