"""The names that a life draws on. No word is in two lists, so the parser confuses none."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


LOOKS = _words("""
    antique battered beige black blue broken brown checked chipped cracked crimson dented dotted
    dusty faded folding fuzzy glossy green grey heavy huge little muddy narrow orange painted pink
    plain purple red round rusty scratched shiny spare square striped tiny torn white yellow
""")
THINGS = _words("""
    album apron atlas backpack banjo basin bell binder blanket bottle bracelet brush bucket camera
    candle chisel clock compass cushion doll drum fan flask flute funnel globe glove hammer helmet
    jacket jug kettle kite ladle lantern magnet mirror mug notebook paddle pillow puzzle radio
    ribbon ruler scarf shovel stapler teapot telescope towel trophy trumpet umbrella vase violin
    wallet whistle wrench
""")
MATERIALS = _words("""
    ash bamboo beech birch cedar cherry ebony elm enamel leather mahogany maple metal oak pine
    plastic plywood rattan rosewood teak tin walnut wicker
""")
FURNITURE = _words("""
    barrel basket box cabinet chest crate cupboard dresser hamper locker sideboard suitcase trunk
    wardrobe
""")
FOODS = _words("""
    apple apricot artichoke avocado banana beetroot cabbage carrot cauliflower celery chicken cod
    courgette cucumber eggplant fennel fig garlic ham leek lettuce mango melon mushroom onion
    papaya parsnip peach pear pepper pineapple plum potato pumpkin radish salmon sausage tofu
    tomato turnip
""")
NICKNAMES = _words("""
    Admiral Antenna Baron Beast Biscuit Bishop Blimp Boss Bruiser Captain Colonel Comet Countess
    Dinosaur Doctor Dragon Duchess Duke Emperor Eyesore Fossil General Ghost Goblin Gremlin Heirloom
    Jester Judge King Knight Legend Major Marvel Mayor Menace Monster Mule Nuisance Oracle Phantom
    Pilgrim Pirate Prince Professor Queen Rascal Relic Rocket Sergeant Sheriff Sphinx Squire Sultan
    Survivor Tank Treasure Troll Veteran Viking Wizard
""")
PEOPLE = _words("""
    Ada Amir Bea Cal Dev Eli Fay Gus Hana Ivo Jun Kai Lena Mia Nico Omar Pia Rui Sana Tom Uma Vic
""")
HALL, KITCHEN = "hall", "kitchen"
TRAY, RACK, COUNTER, KNIFE, MEAL = "tray", "rack", "counter", "knife", "meal"
COOKERS = {"fry": "stove", "roast": "oven", "grill": "BBQ"}
