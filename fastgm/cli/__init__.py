"""The ``fastgm`` command. Nothing heavy is imported until the arguments are understood."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from fastgm.cli.arguments import UsageError, build_parser
from fastgm.cli.terminal import report


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 0, or 2 after a one-line error."""
    if argv is None:  # the process is ours, so its exit need not wait for the garbage collector
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        from fastgm.cli import commands

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report("warning", message)
            getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (UsageError, ValueError, TypeError, ImportError, MemoryError) as error:
        report("error", str(error) or type(error).__name__)
        return 2
    except OSError as error:
        report("error", f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 2
    return 0
