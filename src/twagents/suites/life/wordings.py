"""How each voice says each thing, and how it lays out a step.

A bar parts a wording into two steps, or into two sentences of a diary. The last third of each
list is kept for the frozen tiers, so that no memory can be tuned on it. Each part has at least
five words, which the exact reader needs to know a part of a step for a quotation.
"""

from collections.abc import Sequence

MESSAGES = {
    "moved": (
        "I put the {thing} in the {place}.",
        "The {thing} lives in the {place} from now on.",
        "Moved the {thing} out of the {other} and into the {place}.",
        "If anyone wants the {thing}, I left it in the {place}.",
        "Heads up, the {place} is where the {thing} went.",
        "The {other} was full, so the {thing} has gone into the {place}.",
    ),
    "moved to a room": (
        "I put the {thing} in the {place}, in the {room}.",
        "The {thing} is now in the {room}, inside the {place}.",
        "Took the {thing} to the {room} and stuck it in the {place}.",
        "Look in the {place} in the {room} if you need the {thing}.",
    ),
    "moved earlier": (
        "Forgot to say that I moved the {thing} to the {place} the other day.",
        "Sorry for the late notice, the {thing} has been in the {place} for a while.",
        "I never told you, but the {thing} ended up in the {place}.",
    ),
    "unsaid": (
        "Has anyone seen the {thing}?|Yes, I just put it in the {place}.",
        "Where did the {thing} go?|It is in the {place} now.",
        "I can't find the {thing} anywhere.|Try the {place}, I moved it there.",
        "Who took the {thing} this time?|Me, it's in the {place}.",
    ),
    "slip": (
        "I put the {thing} in the {other}.|Sorry, I meant the {place}.",
        "The {thing} is in the {other} now.|No wait, make that the {place}.",
        "Left the {thing} in the {other}.|Oops, typo, it's actually the {place}.",
    ),
    "mistaken": (
        "I put the {thing} in the {other}.",
        "The {thing} lives in the {other} from now on.",
        "Heads up, the {other} is where the {thing} went.",
    ),
    "correction": (
        "We got the {thing} wrong, it is really in the {place}.",
        "Correction: the {thing} went into the {place}, not the {other}.",
        "Ignore what was said about the {other}, the {thing} is in the {place}.",
    ),
    "seen": (
        "Just saw the {thing} in the {place}.",
        "The {thing} is in the {place}, by the way.",
        "Found the {thing} in the {place} and left it there.",
        "For the record, the {place} has the {thing} in it.",
    ),
    "past": (
        "The {thing} used to be in the {other}.",
        "Remember when we kept the {thing} in the {other}?",
        "I miss having the {thing} in the {other}.",
    ),
    "plan": (
        "Should we put the {thing} in the {other} some day?",
        "I might move the {thing} to the {other}, but not now.",
        "I nearly put the {thing} in the {other}, then thought better of it.",
    ),
    "absent": (
        "The {thing} is not in the {other}, I checked.",
        "Looked for the {thing} in the {other}, no luck.",
        "No sign of the {thing} in the {other}.",
    ),
    "chat": (
        "Does anyone still use the {thing}?",
        "My aunt asked about the {thing} again.",
        "I saw one like our {thing} at the market.",
        "Whose idea was it to buy the {thing}?",
        "We could sell the {thing}, you know.",
        "The {thing} would look nice in the {room}.",
    ),
    "nickname": (
        "From now on the {thing} is called the {nickname}.",
        "I hereby name the {thing} the {nickname}.",
        "When I say the {nickname}, I mean the {thing}.",
    ),
    "shifted": (
        "We carried the {place} to the {room}.",
        "The {place} stands in the {room} as of today.",
        "Dragged the {place} into the {room}, my back hurts.",
    ),
    "stands": (
        "The {place} is the one in the {room}.",
        "I dusted the {place} in the {room}.",
        "Stubbed my toe on the {place} in the {room}.",
    ),
    "new key": (
        "I changed the lock of the {place} today, it takes the {key} now.",
        "New lock on the {place} as of today, use the {key}.",
        "The locksmith came today, and the {key} opens the {place} now.",
    ),
    "fits": (
        "The {key} opens the {place}.",
        "You need the {key} for the {place}.",
        "Got into the {place} with the {key}.",
    ),
    "does not fit": (
        "The {key} does not open the {place}.",
        "Tried the {key} on the {place}, wrong one.",
        "Don't bother with the {key} for the {place}.",
    ),
    "new recipe": (
        "I changed our recipe: we {verb} the {food} now.",
        "New rule for the house dish, {verb} the {food}.",
        "From today the recipe says to {verb} the {food}.",
    ),
    "recipe": (
        "Our recipe says to {verb} the {food}.",
        "For the house dish you {verb} the {food}.",
        "Just checked the recipe, and you {verb} the {food}.",
    ),
    "other recipe": (
        "My mother always used to {verb} the {food}.",
        "The new restaurant seems to {verb} the {food}.",
        "Saw a chef on television {verb} the {food}.",
    ),
    "repaired": (
        "I repaired the {thing} today.",
        "Just got the {thing} fixed.",
        "Finished mending the {thing} just now.",
    ),
    "unrepaired": (
        "The {thing} may need a repair soon.",
        "I meant to fix the {thing}, but had no time.",
        "Does anyone know who could repair the {thing}?",
    ),
    "idle": (
        "Who is cooking for us tonight?",
        "It has been raining all day here.",
        "The light in the {room} is flickering.",
        "I will be home late, don't wait up.",
        "Someone left the window open in the {room}.",
        "We are out of milk again.",
    ),
}

DIARY = {
    "moved": (
        "Today I stowed the {thing} in the {place}.",
        "The {thing} has a new home in the {place}.",
        "I took the {thing} from the {other} and laid it in the {place}.",
        "After some thought I settled on the {place} for the {thing}, and there it lies.",
        "Into the {place} went the {thing}.",
        "The {thing} has left the {other}, and is now in the {place}.",
    ),
    "moved to a room": (
        "I carried the {thing} to the {room} and shut it in the {place}.",
        "The {thing} now rests in the {place} that stands in the {room}.",
        "I went to the {room}, where I packed the {thing} into the {place}.",
    ),
    "moved earlier": (
        "I forgot to note that the {thing} went into the {place}, where it is now.",
        "It has been a few days since I put the {thing} in the {place}, where it still is.",
        "A late entry: the {thing} is in the {place} these days.",
    ),
    "unsaid": (
        "The {thing} was in my way again.|So I put it in the {place}.",
        "I spent a while looking at the {thing}.|In the end it went into the {place}.",
        "Something had to be done about the {thing}.|The {place} holds it now.",
    ),
    "slip": (
        "I put the {thing} in the {other}.|No, that is wrong, it was the {place}.",
        "The {thing} went into the {other}.|I mean the {place}, of course.",
        "The {other} now holds the {thing}.|That should read the {place}, sorry.",
    ),
    "mistaken": (
        "Today I stowed the {thing} in the {other}.",
        "The {thing} has a new home in the {other}.",
        "Into the {other} went the {thing}.",
    ),
    "correction": (
        "The last note on the {thing} was wrong, for it lies in the {place}.",
        "The {thing} never went into the {other}, but into the {place}.",
        "I must put the record straight: the {place} has the {thing}, not the {other}.",
    ),
    "seen": (
        "I came across the {thing} in the {place}.",
        "The {thing} sits in the {place} at present.",
        "Opening the {place}, I was glad to see the {thing}.",
    ),
    "past": (
        "There was a time when the {thing} lay in the {other}.",
        "I thought of the days when the {other} held the {thing}.",
        "The {thing} was once kept in the {other}.",
    ),
    "plan": (
        "I wonder whether the {thing} would fit in the {other}.",
        "Perhaps one day the {thing} should go in the {other}.",
        "I decided against the {other} for the {thing}.",
    ),
    "absent": (
        "I searched the {other} for the {thing} in vain.",
        "The {other} does not have the {thing} in it.",
        "Wherever the {thing} is, it is not the {other}.",
    ),
    "chat": (
        "I dreamt about the {thing} last night.",
        "Nobody appreciates the {thing} as I do.",
        "We argued over dinner about the {thing}.",
        "The {thing} reminds me of my grandfather.",
        "I tried to draw the {thing} from memory.",
        "A guest asked what we paid for the {thing}.",
    ),
    "nickname": (
        "We have taken to calling the {thing} the {nickname}.",
        "The {thing} shall be known in these pages as the {nickname}.",
        "The {nickname} is our new name for the {thing}.",
    ),
    "shifted": (
        "With some help I moved the {place} to the {room}.",
        "The {place} was hauled into the {room} today.",
        "The {place} has gone to the {room}, which looks better for it.",
    ),
    "stands": (
        "I sat in the {room}, leaning on the {place}.",
        "The {place} in the {room} needs a polish.",
        "The sun fell on the {place} in the {room}.",
    ),
    "new key": (
        "Today the {place} got a new lock, which the {key} opens.",
        "I replaced the lock of the {place} today with one for the {key}.",
        "The {place} has just had its lock changed, and now needs the {key}.",
    ),
    "fits": (
        "I unlocked the {place} with the {key}.",
        "The {key} let me into the {place}.",
        "It is the {key} that fits the {place}.",
    ),
    "does not fit": (
        "The {key} would not turn in the {place}.",
        "I wasted a minute trying the {key} in the {place}.",
        "The {place} refused the {key}, as I should have known.",
    ),
    "new recipe": (
        "I rewrote the recipe, so that we now {verb} the {food}.",
        "We agreed to {verb} the {food} in our dish from now on.",
        "The house dish has changed, and one must {verb} the {food}.",
    ),
    "recipe": (
        "I read in our recipe that one should {verb} the {food}.",
        "As the recipe asks, I made sure to {verb} the {food}.",
        "Our dish works because we {verb} the {food}.",
    ),
    "other recipe": (
        "A magazine has a salad for which you {verb} the {food}.",
        "The neighbours {verb} the {food} for their own dish.",
        "As a child I was taught to {verb} the {food}.",
    ),
    "repaired": (
        "Today I mended the {thing}.",
        "The {thing} was repaired just now.",
        "I gave the {thing} a proper repair today.",
    ),
    "unrepaired": (
        "I ought to repair the {thing} one of these days.",
        "The {thing} went unmended for lack of glue.",
        "Repairing the {thing} will have to wait.",
    ),
    "idle": (
        "The weather could not make up its mind.",
        "I slept badly and woke early.",
        "There is a draught in the {room}.",
        "A letter came from an old friend.",
        "I read for an hour in the {room}.",
        "The garden needs more rain than this.",
    ),
}

# The braces of a JSON object are added afterwards.
ROBOT = {
    "moved": (
        '"tool": "move", "item": "{thing}", "to": "{place}", "ok": true',
        '"action": "store", "target": "{place}", "object": "{thing}"',
        '"tool": "move", "item": "{thing}", "from": "{other}", "to": "{place}"',
        '"call": "put_away", "args": ["{thing}", "{place}"], "status": "done"',
        '"event": "relocated", "new": "{place}", "old": "{other}", "what": "{thing}"',
        '"op": "deposit", "into": "{place}", "cargo": "{thing}"',
    ),
    "moved to a room": (
        '"tool": "move", "item": "{thing}", "to": "{place}", "room": "{room}"',
        '"action": "store", "object": "{thing}", "target": "{room} / {place}"',
        '"op": "deposit", "zone": "{room}", "into": "{place}", "cargo": "{thing}"',
    ),
    "moved earlier": (
        '"tool": "sync", "late": true, "item": "{thing}", "now_in": "{place}"',
        '"backlog": "unlogged move", "object": "{thing}", "target": "{place}"',
        '"op": "late_report", "cargo": "{thing}", "currently_in": "{place}"',
    ),
    "unsaid": (
        '"tool": "pick_up", "item": "{thing}"|"tool": "put_down", "in": "{place}"',
        '"call": "tidy", "args": ["{thing}"]|"result": "stored in the {place}"',
        '"op": "grab", "cargo": "{thing}"|"op": "release", "into": "{place}"',
    ),
    "slip": (
        '"tool": "move", "item": "{thing}", "to": "{other}"'
        '|"fix_last_entry": true, "to": "{place}"',
        '"action": "store", "object": "{thing}", "target": "{other}"'
        '|"action": "amend_previous", "really_in": "{place}"',
        '"op": "deposit", "into": "{other}", "cargo": "{thing}"'
        '|"op": "correct_last_line", "into": "{place}"',
    ),
    "mistaken": (
        '"tool": "move", "item": "{thing}", "to": "{other}", "ok": true',
        '"action": "store", "target": "{other}", "object": "{thing}"',
        '"op": "deposit", "into": "{other}", "cargo": "{thing}"',
    ),
    "correction": (
        '"tool": "correct_log", "item": "{thing}", "wrong": "{other}", "right": "{place}"',
        '"action": "amend", "object": "{thing}", "really_in": "{place}"',
        '"op": "erratum", "cargo": "{thing}", "not": "{other}", "but": "{place}"',
    ),
    "seen": (
        '"tool": "scan", "item": "{thing}", "found_in": "{place}"',
        '"action": "inspect", "target": "{place}", "contains": "{thing}"',
        '"op": "sighting", "inside": "{place}", "cargo": "{thing}"',
    ),
    "past": (
        '"tool": "history", "item": "{thing}", "formerly_in": "{other}"',
        '"action": "look_up_past", "object": "{thing}", "old_place": "{other}"',
        '"op": "old_record", "cargo": "{thing}", "used_to_be_in": "{other}"',
    ),
    "plan": (
        '"tool": "move", "item": "{thing}", "to": "{other}", "ok": false',
        '"action": "store", "target": "{other}", "object": "{thing}", "status": "cancelled"',
        '"op": "deposit", "into": "{other}", "cargo": "{thing}", "only_simulated": true',
    ),
    "absent": (
        '"tool": "scan", "item": "{thing}", "not_found_in": "{other}"',
        '"action": "inspect", "target": "{other}", "missing": "{thing}"',
        '"op": "search", "inside": "{other}", "cargo": "{thing}", "hits": 0',
    ),
    "chat": (
        '"tool": "price", "item": "{thing}", "result": "unknown"',
        '"action": "insure", "object": "{thing}", "status": "pending"',
        '"op": "catalogue", "cargo": "{thing}", "photo": false',
    ),
    "nickname": (
        '"tool": "add_alias", "item": "{thing}", "alias": "{nickname}"',
        '"action": "rename", "object": "{thing}", "known_as": "{nickname}"',
        '"op": "label", "nickname": "{nickname}", "cargo": "{thing}"',
    ),
    "shifted": (
        '"tool": "push", "furniture": "{place}", "to_room": "{room}"',
        '"action": "haul", "object": "{place}", "destination": "{room}"',
        '"op": "tow", "zone": "{room}", "cargo": "{place}", "arrived": true',
    ),
    "stands": (
        '"tool": "map", "furniture": "{place}", "room": "{room}"',
        '"action": "dust", "room": "{room}", "object": "{place}"',
        '"op": "survey", "zone": "{room}", "standing_there": "{place}"',
    ),
    "new key": (
        '"tool": "change_lock", "furniture": "{place}", "new_key": "{key}"',
        '"action": "rekey", "target": "{place}", "opens_with": "{key}"',
        '"op": "swap_lock", "key": "{key}", "on": "{place}"',
    ),
    "fits": (
        '"tool": "unlock", "furniture": "{place}", "key": "{key}", "ok": true',
        '"action": "test_key", "target": "{place}", "with": "{key}", "result": "fits"',
        '"op": "opened", "key": "{key}", "on": "{place}"',
    ),
    "does not fit": (
        '"tool": "unlock", "furniture": "{place}", "key": "{key}", "ok": false',
        '"action": "test_key", "target": "{place}", "with": "{key}", "result": "wrong key"',
        '"op": "jammed", "wrong_key": "{key}", "on": "{place}"',
    ),
    "new recipe": (
        '"tool": "edit_recipe", "food": "{food}", "new_step": "{verb}"',
        '"action": "update_recipe", "set": "{verb} the {food}"',
        '"op": "recipe_changed", "now": "{verb}", "ingredient": "{food}"',
    ),
    "recipe": (
        '"tool": "read_recipe", "food": "{food}", "step": "{verb}"',
        '"action": "print_recipe", "line": "{verb} the {food}"',
        '"op": "recipe_lookup", "says": "{verb}", "ingredient": "{food}"',
    ),
    "other recipe": (
        '"tool": "web_search", "food": "{food}", "top_hit": "{verb} it"',
        '"action": "show_advert", "text": "{verb} the {food} like a chef"',
        '"op": "newsletter", "says": "{verb}", "ingredient": "{food}"',
    ),
    "repaired": (
        '"tool": "repair", "item": "{thing}", "ok": true',
        '"action": "fix", "object": "{thing}", "status": "done"',
        '"op": "mended", "cargo": "{thing}", "result": "as good as new"',
    ),
    "unrepaired": (
        '"tool": "repair", "item": "{thing}", "ok": false',
        '"action": "fix", "object": "{thing}", "status": "postponed"',
        '"op": "repair_quote", "cargo": "{thing}", "accepted": false',
    ),
    "idle": (
        '"tool": "vacuum", "room": "{room}", "ok": true',
        '"action": "recharge", "battery": "low", "dock": "{room}"',
        '"op": "self_test", "zone": "{room}", "faults": 0',
    ),
}

WORDINGS = {"messages": MESSAGES, "diary": DIARY, "robot": ROBOT}
LAYOUTS = {
    "messages": (
        "{who}: {text}",
        "{clock} <{who}> {text}",
        "{house} chat, {clock}\n{who}: {text}",
        "From {who}:\n{text}",
        "{who} wrote at {clock}\n  {text}",
        "[{house}] {who} - {text}",
    ),
    "diary": (
        "{who}'s diary\n{text}",
        "Notes from {house}, {clock}\n{text}",
        "{text}\n({who}, at {house})",
    ),
    "robot": ("{text}", "{clock} robot: {text}", "{house} log {clock}\n{text}"),
    # A passage may span a command and its answer, so nothing may stand between them.
    "play": (
        "{house}, {clock}\n> {command}\n{text}",
        "[{clock}] You: {command}\n{text}",
        "Command: {command}\n{text}\n({house} at {clock})",
    ),
}


def for_tuning(forms: Sequence[str]) -> Sequence[str]:
    """Those of a list of wordings or layouts that any seed may draw."""
    return forms[: len(forms) - len(forms) // 3]
