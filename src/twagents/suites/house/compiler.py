"""Makes a floor plan into a game, with the rules and the prose of TextWorld's cooking games."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import textworld
from textworld.generator.maker import WorldEntity

from twagents.game.compile import compile_game
from twagents.gametext import names
from twagents.suites.cooking_rules import cooking_rules
from twagents.suites.house.floor_plan import FloorPlan

_COOKER_TYPES = {"stove": "stove", "oven": "oven", "BBQ": "toaster"}
_ADJECTIVES = ("wooden", "stylish", "massive", "dusty", "shabby", "modern", "large", "small")
_FOOD = ("edible", "cookable", "raw", "cuttable", "uncut")
_RECIPE = """\
You open the copy of 'Cooking: A Modern Approach (3rd Ed.)' and start reading:

Recipe #1
---------
Gather all following ingredients and follow the directions to prepare this tasty meal.

Ingredients:
{ingredients}

Directions:
{directions}
"""


def compile_house(plan: FloorPlan, seed: int, path: Path) -> None:
    """The game has no quest, so no step can end it."""
    directions = {food: [verb] for food, verb in plan.recipe.items()}
    compile_made(make_house(plan, directions, seed), "", path)


def compile_made(maker: textworld.GameMaker, objective: str, path: Path) -> None:
    # TextWorld's constraints take seconds to check, and allow a key to fit one lock only.
    game = maker.build(validate=False)
    game.objective = objective
    compile_game(game, path)


def make_house(
    plan: FloorPlan, directions: Mapping[str, Sequence[str]], seed: int
) -> textworld.GameMaker:
    """`directions` has the verbs for each ingredient of the recipe."""
    options = textworld.GameOptions()
    options.seeds, options.kb = seed, cooking_rules()
    textworld.g_rng.set_seed(seed)
    maker = textworld.GameMaker(options)
    rooms = {name: maker.new_room(name) for name in plan.exits}
    for name, exits in plan.exits.items():
        for way in ("north", "east"):
            if way in exits:
                back = rooms[exits[way]].exits[names.OPPOSITE[way]]
                maker.connect(rooms[name].exits[way], back)
    maker.set_player(next(iter(rooms.values())))

    def add(name: str, kind: str, holder: WorldEntity, *properties: str) -> WorldEntity:
        entity = maker.new(type=kind, name=name)
        entity.infos.noun, entity.infos.adj = name, ""
        for each in properties:
            entity.add_property(each)
        holder.add(entity)
        return entity

    keys = {name: add(name, "k", maker.inventory) for name in plan.keys}
    furniture = {}
    for number, (name, room) in enumerate(plan.furniture.items()):
        kind = "s" if name in names.SUPPORTERS else _COOKER_TYPES.get(name, "c")
        state = [] if kind in ("s", "stove") else ["locked" if name in plan.locks else "closed"]
        furniture[name] = add(name, kind, rooms[room], *state)
        furniture[name].infos.adj = _ADJECTIVES[number % len(_ADJECTIVES)]
        if name in plan.locks:
            maker.add_fact("match", keys[plan.locks[name].key], furniture[name])
    foods = {}
    for name, place in plan.places.items():
        if name == names.KNIFE:
            add(name, "o", furniture[place], "sharp")
        elif name == names.COOKBOOK:
            add(name, "o", furniture[place]).infos.desc = _recipe(directions)
        else:
            foods[name] = add(name, "f", furniture[place], *_FOOD)

    recipe, meal = maker.new(type="RECIPE", name=""), maker.new(type="meal", name="meal")
    maker.add_fact("out", meal, recipe)
    cooker = next(name for name in plan.furniture if name in names.COOKERS)
    maker.add_fact("cooking_location", rooms[plan.furniture[cooker]], recipe)
    maker.nowhere += [recipe, meal]
    for name, verbs in directions.items():
        ingredient = maker.new(type="ingredient", name="")
        maker.add_fact("base", foods[name], ingredient)
        for verb in verbs:
            maker.add_fact(names.PREPARATIONS[verb], ingredient)
        maker.add_fact("in", ingredient, recipe)
        maker.nowhere.append(ingredient)
    return maker


def _recipe(directions: Mapping[str, Sequence[str]]) -> str:
    ingredients = sorted(directions)
    lines = [f"{verb} the {name}" for name in ingredients for verb in directions[name]]
    lines.append("prepare meal")
    return _RECIPE.format(ingredients="\n".join(ingredients), directions="\n".join(lines))
