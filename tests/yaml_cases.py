"""Text that YAML tools tend to get wrong."""

import itertools
import random

WORDS = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"]
BARE = [
    *(spelling for word in WORDS for spelling in (word, word.title(), word.upper())),
    *["yEs", "tRUE", "~", "=", "1e3", "1E3", "1e+3", "1e-3", "1e999", "1.", "1.0", "1.10", ".5"],
    *["-.5", "+.5", "._5", ".5_0", ".5e3", "0", "-0", "-0.0", "+1", "00", "0644", "089", "0o17"],
    *["0O17", "0x1F", "0X1F", "-0x1f", "0b101", "0B101", "-0b11", "0b2", "0x", "0x1p3", "1_000"],
    *["1__0", "1_", "_1", "0_7", "22:22", "1:2:3", "2024-01-01", "2024-13-45", "1234e56", "1,000"],
    *["2024-01-01T00:00:00Z", "0123489", "9223372036854775807", "-9223372036854775808", "1.2.3"],
    *["500m", "1Gi", "\u0663", "1\u0663", "+", ".", "..", "nginx:1.27", "e3", "a#b"],
]
_PIECES = [
    *"ab1 \n\n\n\t\r#:-'\"\\|>&*!%@`{}[],?.",
    *["---", "...", ": ", " #", "${x}", "\x00", "\x1b", "\x7f", "\x85", "\xa0", "\xe9", "\u2028"],
    *["\u2029", "\ufeff", "\ufffd", "\uffff", "\U0001f600", "\U0010ffff"],
]


def number_lookalikes():
    """Every short text from the characters of numbers, but for what is YAML's own syntax."""
    texts = (
        "".join(each) for n in (1, 2, 3, 4) for each in itertools.product("018._e+-xb", repeat=n)
    )
    return [text for text in texts if text not in ("-", "---", "...")]


def odd_strings(count):
    chance = random.Random(1)
    made = ("".join(chance.choices(_PIECES, k=chance.randint(1, 7))) for _ in range(count))
    fixed = ["", " ", "\n", "a\n", "a\n\n", "\na", " a\nb", "a \nb", "a\n\tb\n", "a\n---\nb\n"]
    return list(dict.fromkeys([*BARE, *fixed, ".inf", ".NaN", "k" * 2000, "x " * 900, *made]))
