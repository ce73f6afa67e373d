"""The rules by name. To add one, write a function from a list of masses to a mass, and list its module here.

A name such as `yuan_table`, which is no function, means `yuan(masses, "table")`. A function
`<rule>_weights` beside a rule gives the weight of each source.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from beliefcore.evidence.mass import Mass

# On masses of the simple shape these return that shape, in a time that suits a board.
NODE_RULES = (
    ("dempster", "dempster"),
    ("yager", "yager yager_pairwise"),
    ("averaging", "average murphy"),
    ("yuan", "deng zhang yuan yuan_worked yuan_table"),
    ("ma", "ma ma_recovered ma_conflict ma_clarity ma_product ma_mean"),
    ("pcr", "pcr6 pcr5_pairwise"),
    ("cautious", "cautious"),
)
# These leave mass on the empty set, or may need more sets or products than the limits allow.
OTHER_RULES = (
    ("yager", "conjunctive"),
    ("unions", "disjunctive dubois_prade"),
    ("pcr", "pcr5"),
    ("cautious", "bold"),
)


def names(node_only: bool = False) -> list[str]:
    """Every rule's name, or only those that a node can run each second at any size."""
    table = NODE_RULES if node_only else NODE_RULES + OTHER_RULES
    return [name for _, listed in table for name in listed.split()]


def module_of(name: str) -> str:
    """The full name of the module that holds a rule."""
    for module, listed in NODE_RULES + OTHER_RULES:
        if name in listed.split():
            return "beliefcore.evidence." + module
    raise ValueError(f"there is no rule {name!r}; the rules are {', '.join(names())}")


def rule(name: str) -> "Callable[[list[Mass]], Mass]":
    """The rule of that name. Only its own module is imported."""
    function: Callable[[list[Mass]], Mass] = _find(name, "")
    return function


def rule_weights(name: str, masses: "list[Mass]") -> "list[float] | None":
    """The weight that a rule gives each source, or None if it has no weights."""
    function = _find(name, "_weights")
    return function(masses) if function else None


def _find(name: str, suffix: str) -> "Any":
    module = __import__(module_of(name), None, None, ("__name__",))
    if hasattr(module, name):
        return getattr(module, name + suffix, None)
    family, variant = name.split("_", 1)
    function = getattr(module, family + suffix)
    return lambda masses: function(masses, variant)
