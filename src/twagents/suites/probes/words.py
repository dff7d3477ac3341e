"""The names that probes draw on. No word is in two lists, so a term means one thing."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import product
from random import Random

# fmt: off
MATERIALS = (
    "oak", "pine", "iron", "brass", "copper", "steel", "tin", "glass", "stone", "cedar", "maple",
    "walnut", "marble", "bronze", "leather", "wicker", "bamboo", "ivory", "clay", "silver",
    "birch", "teak", "ebony", "granite", "pewter", "zinc", "nickel", "willow", "slate", "cork",
    "plastic", "canvas",
)
COLOURS = (
    "red", "blue", "green", "yellow", "black", "white", "purple", "orange", "pink", "brown",
    "grey", "crimson", "violet", "beige", "indigo", "scarlet",
)
CONTAINERS = ("chest", "crate", "trunk", "locker", "cabinet", "case", "bin", "cupboard")
TREASURES = (
    "ruby", "pearl", "diamond", "emerald", "sapphire", "crown", "medal", "necklace", "bracelet",
    "locket", "compass", "passport", "diary", "map", "ticket", "dagger", "flute", "telescope",
    "trophy", "wallet", "brooch", "amulet", "letter", "whistle",
)
THINGS = (
    "spoon", "cup", "bowl", "comb", "vase", "plate", "jug", "button", "bead", "mask", "dice",
    "doll", "pipe", "ladle", "flask", "buckle", "thimble", "tray", "mug", "badge",
)
ROOMS = (
    "kitchen", "library", "pantry", "gallery", "chapel", "bedroom", "study", "nursery", "parlour",
    "armoury", "laundry", "ballroom",
)
PEOPLE = (
    "Anna", "Boris", "Clara", "David", "Elena", "Felix", "Greta", "Hugo", "Irene", "Jonas",
    "Karin", "Leo", "Maria", "Nina", "Oscar", "Paula", "Quentin", "Rosa", "Simon", "Tara", "Umar",
    "Vera", "Walter", "Xenia", "Yusuf", "Zoe", "Amir", "Bianca", "Carlos", "Dora", "Emil", "Fatima",
    "George", "Hana", "Ivan", "Julia", "Kofi", "Lucy", "Mateo", "Nadia", "Omar", "Priya", "Ravi",
    "Sofia", "Tomas", "Ursula", "Victor", "Wanda", "Yara", "Zack", "Alice", "Bruno", "Chloe",
    "Diego", "Edith", "Farid", "Gwen", "Henry", "Ingrid", "Jamal",
)
# fmt: on


def listed(names: list[str] | tuple[str, ...], joint: str = "and") -> str:
    """Such as `the oak chest, the tin chest and the elm chest`."""
    *others, last = (f"the {name}" for name in names)
    return f"{', '.join(others)} {joint} {last}" if others else last


def articles(rng: Random, count: int) -> list[str]:
    """Such as `red spoon`. They share few colours and nouns, so that many are easy to confuse."""
    side = math.isqrt(count - 1) + 1
    pairs = product(rng.sample(COLOURS, side), rng.sample(THINGS, side))
    return rng.sample([f"{colour} {thing}" for colour, thing in pairs], count)


def mentions(texts: Iterable[str], names: Sequence[str]) -> list[int]:
    """The index of each name that the texts hold, in the order of reading."""
    pattern = "|".join(f"({re.escape(name)})" for name in names)
    found = re.finditer(rf"\b(?:{pattern})\b", "\n".join(texts), re.IGNORECASE)
    return [match.lastindex - 1 for match in found if match.lastindex]
