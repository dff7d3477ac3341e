"""What each part of `linked` adds: its score on the tuning data, with that part turned off.

python benchmarks/linked_parts.py locomo10.json BEAM/chats/100K
"""

import sys

from linked_scoring import histories, recalled
from measured import store

from twagents.memory.linked.parts import Parts

VARIANTS = {"nothing": Parts()} | {part: Parts(**{part: False}) for part in Parts._fields}


def main(locomo, beam):
    data = {
        "`house-1`": (512, True, histories("house", 3, tokens=32000)),
        "`house-2`": (512, True, histories("house", 3, tokens=32000, version=2)),
        "`errands-1`": (512, False, histories("errands", 3, tokens=32000)),
        "LoCoMo": (512, False, histories("locomo", 2, path=locomo)),
        "BEAM": (2048, False, histories("beam", 4, path=beam)),
    }
    columns = {}
    for name, (tokens, by_ability, own) in data.items():
        columns[name] = recalled(own, tokens, by_ability=by_ability, variants=VARIANTS.values())
        print(
            name,
            *(f"{part} {share:.1%}" for part, share in zip(VARIANTS, columns[name], strict=True)),
            flush=True,
        )
    for index, part in enumerate(VARIANTS):
        store(f"linked {part}", **{name: shares[index] for name, shares in columns.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
