"""The options that every way of making a Graph shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

from fastgm.graph import DEFAULT_NAMES
from fastgm.validation import check_merge_rule

Names = str | Sequence[str] | None

# The option that chooses the attributes of each role.
ROLE_OPTIONS = {role: role for role in DEFAULT_NAMES} | {"weights": "weight"}


@dataclass(frozen=True)
class AttributeOptions:
    """Which attributes to take, and what to do with edges that a simple graph cannot hold."""

    weight: Names = "auto"
    node_features: Names = ()
    node_labels: Names = ()
    edge_labels: Names = ()
    symmetrize: bool = False
    merge_parallel: str | None = None
    drop_self_loops: bool = False

    def __post_init__(self) -> None:
        check_merge_rule(self.merge_parallel)
        _ = self.chosen  # Refuse bad names before any graph is read.

    @classmethod
    def of(cls, owner: object) -> "AttributeOptions":
        """The options that an estimator, or parsed arguments, hold as attributes."""
        return cls(**{option.name: getattr(owner, option.name) for option in fields(cls)})

    @cached_property
    def automatic(self) -> bool:
        return isinstance(self.weight, str) and self.weight == "auto"

    @cached_property
    def chosen(self) -> dict[str, tuple[str, ...]]:
        """The names that were asked for, by role."""
        return {
            role: names
            for role, option in ROLE_OPTIONS.items()
            if not (role == "weights" and self.automatic) and (names := self._names(option))
        }

    def _names(self, option: str) -> tuple[str, ...]:
        given = getattr(self, option)
        if given is None:
            return ()
        several = isinstance(given, Iterable) and not isinstance(given, str | set | frozenset)
        names = tuple(given) if several else (given,)
        if not all(isinstance(name, str) for name in names):
            raise TypeError(f"{option}={given!r} must be an attribute's name, or a list of names.")
        if len(set(names)) < len(names):
            raise ValueError(f"{option}={','.join(names)!r} repeats a name: give each once.")
        return tuple(map(str, names))
