"""Messages for a terminal: one line, in the command line's words."""

import re
import sys

# The library's keywords that have a flag of the same name.
_KEYWORDS = (
    "weight|node_features|node_labels|edge_labels|symmetrize|merge_parallel|drop_self_loops|"
    "features|n_nodes|n_components|n_graphs|n_jobs|prior|matcher|random_state"
)
# Quoted text is matched first and left alone, since it comes from the user's files.
_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
_KEYWORD_USE = re.compile(rf"{_QUOTED}|(?<![\w/])({_KEYWORDS})=(True|None|\.\.\.)?")
_VALUES = {"True": "", "None": " none", "...": "", None: " "}


def report(kind: str, message: object) -> None:
    """Print a warning or an error of the library on standard error."""
    print(f"fastgm: {kind}: {with_flags(str(message))}", file=sys.stderr)


def with_flags(message: str) -> str:
    """Make a message one line that says ``--weight none`` for ``weight=None``, and so on."""
    return printable(_KEYWORD_USE.sub(_as_flag, " ".join(message.splitlines())))


def printable(text: str) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _as_flag(match: re.Match[str]) -> str:
    keyword, value = match.groups()
    return f"--{keyword.replace('_', '-')}{_VALUES[value]}" if keyword else match[0]
