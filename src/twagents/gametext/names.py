"""The names that the houses of `house` and of guided cooking draw on.

None of them occurs in the idle remarks of TextWorld's room descriptions.
"""

HOUSES = tuple(
    f"{name} House"
    for name in """
    Acacia Acorn Alder Aspen Azalea Badger Bamboo Beacon Beech Birch Bramble Briar Brook Cedar
    Chestnut Clover Comet Coral Crane Cricket Crocus Cypress Dahlia Daisy Dove Eagle Elder Elm
    Falcon Fern Finch Fir Flint Fox Gorse Granite Harbor Hare Hawk Hawthorn Hazel Heather Heron
    Hickory Holly Iris Ivy Jasmine Juniper Kestrel Larch Lark Laurel Lilac Lily Linden Lotus Lupin
    Magnolia Magpie Maple Marsh Meadow Mill Moss Myrtle Nettle Oak Orchid Osprey Otter Owl Pebble
    Pine Poplar Poppy Primrose Quail Raven Redwood Reed Ridge River Robin Rowan Sparrow Spruce Swan
    Sycamore Thistle Tulip Walnut Willow Wren Yarrow Yew
    """.split()  # noqa: SIM905
)
ROOMS = (
    *("attic", "bathroom", "bedroom", "cellar", "corridor", "garage", "kitchen", "laundry"),
    *("library", "lounge", "nursery", "pantry", "parlor", "scullery", "study", "workshop"),
)
SUPPORTERS = (
    *("armchair", "bed", "bench", "counter", "desk", "ledge", "pedestal", "rack", "shelf"),
    *("sofa", "stool", "table", "trolley"),
)
CONTAINERS = (
    *("barrel", "basket", "box", "cabinet", "chest", "crate", "cupboard", "dresser", "fridge"),
    *("hamper", "locker", "suitcase", "trunk", "wardrobe"),
)
COOKERS = ("stove", "oven", "BBQ")
FURNITURE = (*SUPPORTERS, *CONTAINERS, *COOKERS)
KEYS = tuple(
    f"{metal} key" for metal in ("brass", "bronze", "copper", "gold", "iron", "silver", "steel")
)
COLORS = ("green", "purple", "red", "white", "yellow")
KINDS = {
    "apple": "apples",
    "bell pepper": "bell peppers",
    "cabbage": "cabbages",
    "onion": "onions",
    "plum": "plums",
    "potato": "potatoes",
    "radish": "radishes",
    "tomato": "tomatoes",
}
"""Foods that come in every color, and their plurals."""
VARIETIES = {kind: tuple(f"{color} {kind}" for color in COLORS) for kind in KINDS}
INGREDIENTS = (
    *("banana", "carrot", "cucumber", "eggplant", "leek", "lettuce", "mushroom", "parsnip"),
    *("pear", "pumpkin", "sausage", "turnip"),
)
"""Foods that come in one color only. Recipes call for these."""
KNIFE, COOKBOOK = "knife", "cookbook"
THINGS = (*(name for names in VARIETIES.values() for name in names), *INGREDIENTS, KNIFE, COOKBOOK)
PREPARATIONS = {
    "chop": "chopped",
    "dice": "diced",
    "slice": "sliced",
    "fry": "fried",
    "grill": "grilled",
    "roast": "roasted",
}
METHODS = {"cut": ("chop", "dice", "slice"), "cook": ("fry", "grill", "roast")}
OPPOSITE = {"north": "south", "south": "north", "east": "west", "west": "east"}
MOVES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
