"""Tell a real credential from a reference to one, a placeholder or an ordinary word."""

import re

# These are source strings, which `re` compiles and keeps when they are first used.
_PLACEHOLDER = (
    r"(?i)x{6}|\*{3}|•{3}|\.{3}|…|0{16}|example|placeholder|redacted|change[_-]?(?:me|this)|replace[_-]?(?:me|this)"
    r"|(?<![a-z0-9])(?:your|insert|dummy|fake|sample)[_-]|[_-]here$"
)
_REFERENCE = (
    r"\$[A-Z_][A-Z0-9_]*$|\$[a-z_][A-Za-z_]*\d?$|\$env:|\$\w{1,10}\$|.*?(?:[$#]\{|\$\(|\{\{|%\(|\{[\w.]*\})"
    r"|[<\[{]|%\w+%$|%s$|![A-Za-z]+$|[a-z][a-z0-9+]*://|arn:|(?:env|file|vault|ref):|ENC[\[(]"
    r"|(?:~|\.{0,2})/[a-z_.][a-z0-9_.-]*(?:/|$)|/Users/|[A-Za-z]:[\\/]"
)
_CODE = (
    r"[*&@]?[A-Za-z_]+\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,3})+!?|[a-z_]*(?:pass|pwd|pw|secret|hash)[a-z_]*\d{0,3}"
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_SYMBOL = r"[!@#$%^&*+?~]"
_LONGEST_WORD = 19
_MEAN_PIECE = 3.2  # names are made of pieces of four letters or more; random text changes class every two


def is_placeholder(text: str) -> bool:
    return re.search(_PLACEHOLDER, text) is not None


def is_literal(text: str) -> bool:
    return not (re.match(_REFERENCE, text) or is_placeholder(text))


def looks_random(text: str) -> bool:
    pieces = re.findall(_PIECE, text[:200])
    if len(pieces) < 2:
        return len(text) > _LONGEST_WORD and bool(pieces) and len(pieces[0]) == len(text[:200])
    numbers = [piece for piece in pieces if piece.isdigit()]
    return len(numbers) < len(pieces) and (
        sum(map(len, pieces)) < _MEAN_PIECE * len(pieces)
        or len(numbers) >= 3
        or any(len(piece) > (5 if piece.isdigit() else _LONGEST_WORD) for piece in pieces)
    )


def is_key(text: str, *, quoted: bool = True) -> bool:
    """Whether `text` looks like something that a service generated."""
    if len(text) < 12 or " " in text or not text.isascii() or re.fullmatch("0x[0-9a-fA-F]{40}", text):
        return False  # the last is the public address of a blockchain token
    if not quoted and re.fullmatch(_CODE, text):
        return False
    return is_literal(text) and (looks_random(text) or bool(re.search(_SYMBOL, text) and re.search(r"\d", text)))


def is_password(text: str, *, quoted: bool = True) -> bool:
    """Whether `text` looks like something that a person chose. Unquoted, it may be a variable's name instead."""
    if len(text) < 6 or " " in text or not is_literal(text) or (not quoted and re.fullmatch(_CODE, text)):
        return False
    if not re.search("[A-Za-z]", text):
        return text.isdigit()
    if re.search(rf"\d|.{_SYMBOL}.", text):
        return not re.fullmatch(
            r"\d+[-+]?[a-z]{4,10}|(?i:sha|aes|argon|pbkdf|base|varchar|scram-sha)-?\d+\w{0,2}", text
        )
    is_phrase = quoted and len(text) >= 16 and not re.search("(?i)pass|secret|_", text)
    return is_phrase or (len(text) >= 10 and looks_random(text))
