"""The rules and the grammar of TextWorld's cooking games, on which our houses are built."""

from functools import cache

import numpy as np
from textworld.challenges.tw_cooking import cooking
from textworld.generator.data import KnowledgeBase
from textworld.generator.text_grammar import Grammar


@cache
def cooking_rules() -> KnowledgeBase:
    """Parsing the rules and the grammar takes seconds. TextWorld keeps the parsed grammar."""
    rules = KnowledgeBase.load(
        logic_path=cooking.KB_LOGIC_PATH, grammar_path=cooking.KB_GRAMMAR_PATH
    )
    Grammar(rng=np.random.RandomState(0), kb=rules)
    return rules
