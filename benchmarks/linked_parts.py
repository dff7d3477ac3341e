"""What each part of `linked` adds: its score on the tuning data, with that part turned off.

python benchmarks/linked_parts.py locomo10.json BEAM/chats/100K
"""

import sys

from linked_scoring import histories, recalled
from measured import store

from twagents.memory.linked.parts import Parts

VARIANTS = {"nothing": Parts()} | {part: Parts(**{part: False}) for part in Parts._fields}


def column(suite, count, budget, **options):
    played = histories(suite, count, **options)
    return recalled(played, budget, by_ability=suite == "house", variants=VARIANTS.values())


def main(locomo, beam):
    columns = {
        "`house-1`": column("house", 3, 512, tokens=32000),
        "`house-2`": column("house", 3, 512, tokens=32000, version=2),
        "LoCoMo": column("locomo", 2, 512, path=locomo),
        "BEAM": column("beam", 4, 2048, path=beam),
    }
    for index, part in enumerate(VARIANTS):
        shares = {name: own[index] for name, own in columns.items()}
        print(f"{part}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
        store(f"linked {part}", **shares)


if __name__ == "__main__":
    main(*sys.argv[1:])
