"""Which files of a folder hold graphs, and which classes its subfolders give them."""

import re
import warnings
from collections.abc import Iterable

from fastgm.io.locations import Location
from fastgm.io.tudataset import INDICATOR_ENDING

GRAPH_SUFFIXES = (".graphml", ".gml", ".gxl", ".edgelist", ".edges", ".el", ".ncol")
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm"),
)
# Files of these kinds often lie beside the data, as previews, metadata or notes.
_DOUBTFUL_KINDS = (IMAGE_SUFFIXES, (".csv", ".tsv"), (".xml",), (".txt",))
_NOTES = re.compile(r"read_?me|licen[cs]e|copying|changelog|notes\.", re.IGNORECASE)

Listing = tuple[list[Location], list[Location]]


def data_files(folder: Location) -> list[tuple[Location, str | None]]:
    """A folder's data files in sorted order, each with the name of its class folder, if any."""
    files, subfolders = _listing(folder)
    if indicators := [file for file in files if file.name.endswith(INDICATOR_ENDING)]:
        if len(indicators) > 1:
            raise several_data_sets(folder, indicators)
        return [(indicators[0], None)]
    listings = [_listing(subfolder) for subfolder in subfolders]
    chosen = _likeliest([*files, *(file for inner, _ in listings for file in inner)])
    own = [file for file in files if file in chosen]
    classes = {
        subfolder: members
        for subfolder, (inner, _) in zip(subfolders, listings, strict=True)
        if (members := [file for file in inner if file in chosen])
    }
    if own or len(subfolders) > 1:
        _check_depth(listings, chosen)
    if own and classes:
        raise ValueError(
            f"{folder} has data both in subfolders, such as {next(iter(classes)).name!r}, and "
            f"beside them, such as {own[0].name!r}. Put every file in the folder of its class, "
            "or none."
        )
    if own:
        return [(file, None) for file in own]
    for subfolder, (inner, _) in zip(subfolders, listings, strict=True):
        if subfolder not in classes and _likeliest(inner):
            message = f"{subfolder} is no class: its files are of another kind than the others'."
            warnings.warn(message, stacklevel=2)
    # An archive or a download often wraps the data in a folder or two.
    if len(wrapped := list(classes) or subfolders) == 1:
        return data_files(wrapped[0])
    if not classes:
        hint = f", or one subfolder of them a class. Try {subfolders[0]}" if subfolders else ""
        raise ValueError(
            f"{folder} holds no graphs: expected GraphML, GML, GXL, edge lists, tables, images "
            f"or a TUDataset{hint}."
        )
    if any(
        file.name.endswith((INDICATOR_ENDING, ".cxl")) for inner, _ in listings for file in inner
    ):
        raise several_data_sets(folder, classes)
    return [(file, subfolder.name) for subfolder, members in classes.items() for file in members]


def several_data_sets(folder: Location, parts: Iterable[Location]) -> ValueError:
    first, *others = parts
    rest = "".join(f", {other.name}" for other in others[:5])
    return ValueError(f"{folder} holds several data sets. Choose one: {first}{rest}.")


def _listing(folder: Location) -> Listing:
    """The files and the subfolders, by name, without hidden ones and READMEs."""
    members: list[Location] = [*folder.iterdir()]
    files: list[Location] = []
    subfolders: list[Location] = []
    for member in sorted(members, key=lambda member: member.name):
        if not _is_stray(member):
            (subfolders if member.is_dir() else files).append(member)
    return files, subfolders


def _is_stray(member: Location) -> bool:
    hidden = member.name.startswith((".", "~$")) or member.name == "__MACOSX"
    return hidden or (member.suffix.lower() in (".txt", ".xml") and bool(_NOTES.match(member.name)))


def _likeliest(files: list[Location]) -> set[Location]:
    """The files in graph formats or, if there are none, those of the commonest other kind."""
    certain, *doubtful = (
        {file for file in files if file.suffix.lower() in kind}
        for kind in (GRAPH_SUFFIXES, *_DOUBTFUL_KINDS)
    )
    return certain or max(doubtful, key=len)


def _check_depth(listings: list[Listing], chosen: set[Location]) -> None:
    """Refuse to pass over files like the chosen ones that lie one level further down."""
    suffixes = {file.suffix.lower() for file in chosen}
    for deeper in (folder for _, folders in listings for folder in folders):
        if any(file.suffix.lower() in suffixes for file in _listing(deeper)[0]):
            raise ValueError(
                f"{deeper} is nested too deeply: put its files directly in the folder of their "
                "class, or move it away."
            )
