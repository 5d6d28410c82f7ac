"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from functools import partial
from typing import NoReturn

from fastgm import __version__

_DATA = (
    "a GraphML, GML, GXL, CXL, edge-list or image file; a CSV or TSV of edges; a TUDataset; or a "
    "folder of files, or of one subfolder a class. The path may lead into a zip"
)


class UsageError(Exception):
    """The command line itself is wrong."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> ArgumentParser:
    """Flags that are not given are left out of the result, so the library's defaults apply."""
    parser = _Parser(
        prog="fastgm",
        description="Learn generative models from graphs whose node correspondences are unknown.",
        epilog="Start with `fastgm demo`, or with `fastgm info DATA` on your own graphs.",
    )
    parser.add_argument("--version", action="version", version=f"fastgm {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add(name: str, summary: str, *, model: bool = False, data: bool = False) -> ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, argument_default=SUPPRESS
        )
        if model:
            command.add_argument("model", metavar="MODEL", help="a file that `fastgm fit` wrote")
        if data:
            command.add_argument("data", metavar="DATA", help=_DATA)
            _add_reading_flags(command, remembered=model)
        return command

    add("info", "describe the graphs and their attributes, or a saved model", data=True)

    fit = add("fit", "learn a classifier if the data has classes, or else one model", data=True)
    fit.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")
    fit.add_argument("--ignore-classes", action="store_true", help="learn one model of all graphs")
    _add_learning_flags(fit, components="models a class")

    cluster = add("cluster", "group graphs; print graph, cluster and probability", data=True)
    cluster.add_argument("-o", "--output", metavar="MODEL", help="also save the mixture")
    _add_learning_flags(cluster, components="clusters")

    add("predict", "print each graph's class and its probability", model=True, data=True)
    add("score", "print each graph's log probability, and how typical it is", model=True, data=True)
    add("align", "print each node's model node, or -1 if it is external", model=True, data=True)

    sample = add("sample", "draw new graphs from a model", model=True)
    sample.add_argument(
        "-n",
        "--n-graphs",
        type=partial(_count, least=1),
        default=10,
        metavar="N",
        help="how many (default: 10)",
    )
    sample.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="a .csv or .tsv file, or a new folder for GraphML (default: print CSV)",
    )
    _add_seed(sample)

    plot = add("plot", "draw a saved model, or each model of a classifier or mixture", model=True)
    plot.add_argument("--class", dest="only", metavar="NAME", help="draw this class alone")
    _add_picture(plot, "fastgm-model.png")

    demo = add("demo", "learn to read characters from their skeletons, and draw the result")
    _add_picture(demo, "fastgm-demo.png")
    return parser


def _add_reading_flags(command: ArgumentParser, remembered: bool) -> None:
    group = command.add_argument_group(
        "attributes",
        "The model remembers these; a flag replaces what it remembers."
        if remembered
        else "Names are separated by commas. `fastgm info DATA` lists them.",
    )
    for flag, meaning in {
        "--weight": "real edge attributes, or 'none' (default: the one called weight)",
        "--node-features": "real node attributes, such as x,y",
        "--node-labels": "categorical node attributes",
        "--edge-labels": "categorical edge attributes",
    }.items():
        group.add_argument(flag, type=_names, action="extend", metavar="NAMES", help=meaning)
    group.add_argument("--symmetrize", action="store_true", help="make one-way arcs edges")
    group.add_argument(
        "--merge-parallel", choices=("mean", "sum", "first"), help="merge parallel edges"
    )
    group.add_argument("--drop-self-loops", action="store_true", help="leave out self loops")
    group.add_argument(
        "--features", choices=("all", "length"), help="what to measure on images (default: all)"
    )
    command.add_argument(
        "-j", "--n-jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)"
    )


def _add_learning_flags(command: ArgumentParser, components: str) -> None:
    group = command.add_argument_group("learning")
    for flag, meaning in {"--n-nodes": "model nodes", "--n-components": components}.items():
        group.add_argument(
            flag, type=_count_or_auto, metavar="N", help=f"how many {meaning} (default: auto)"
        )
    group.add_argument("--prior", choices=("conjugate", "jeffreys"), help="default: conjugate")
    group.add_argument("--matcher", choices=("belief", "graduated"), help="default: belief")
    _add_seed(command)
    command.add_argument(
        "-q", "--quiet", dest="verbose", action="store_false", help="show no progress bar"
    )


def _add_seed(command: ArgumentParser) -> None:
    command.add_argument(
        "--random-state", "--seed", type=_count, default=0, metavar="N", help="default: 0"
    )


def _add_picture(command: ArgumentParser, default: str) -> None:
    command.add_argument(
        "-o",
        "--output",
        metavar="PICTURE",
        default=default,
        help=f"a .png, .svg or .pdf file (default: {default})",
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least}")
    return int(text)


def _count_or_auto(text: str) -> int | str:
    return text if text == "auto" else _count(text)
