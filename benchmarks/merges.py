"""Replay real three-way merges, and check that the driver neither loses nor invents text."""

import argparse
import json
import lzma
import re
from collections import Counter
from pathlib import Path

from merge_driver.chunks import is_clean, render
from merge_driver.lines import merge_lines
from merge_driver.node import merge_node


def pieces(text: str) -> Counter[str]:
    """Lines, cut again at every full stop. It shares no code with the driver's idea of a sentence."""
    return Counter(filter(None, map(str.strip, re.split(r"(?<=[.!?])[*_\"')]*\s|\n", text))))


def is_faithful(base: str, ours: str, theirs: str, merged: str) -> bool:
    """Each piece stands in the result as often as the two sides' changes add up to."""
    old, left, right, result = map(pieces, (base, ours, theirs, merged))
    for piece in old | left | right | result:
        our_change, their_change = left[piece] - old[piece], right[piece] - old[piece]
        allowed = {old[piece] + our_change + their_change}
        if our_change * their_change > 0:  # They may be one change that both made.
            allowed.add(old[piece] + max(our_change, their_change, key=abs))
        if not min(allowed) <= result[piece] <= max(allowed):
            return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with merges.jsonl.xz")
    parser.add_argument("--verbose", action="store_true", help="number the cases behind each count")
    options = parser.parse_args()
    cases: dict[str, list[int]] = {}
    with lzma.open(options.data / "merges.jsonl.xz", "rt") as file:
        for number, case in enumerate(map(json.loads, file)):
            sides = case["base"], case["ours"], case["theirs"]
            merge, swapped, gits = merge_node(*sides), merge_node(sides[0], sides[2], sides[1]), merge_lines(*sides)
            if is_clean(gits):
                outcomes = ["git is clean: " + ("the same bytes" if merge.text == render(gits) else "OTHER bytes")]
            elif merge.conflicts:
                outcomes = ["git conflicts: so do we"]
            else:
                outcomes = ["git conflicts: we resolve it"]
                outcomes += ["  of those, as the person did"] * (merge.text.split() == case["committed"].split())
                outcomes += ["  of those, with text LOST or INVENTED"] * (not is_faithful(*sides, merge.text))
            is_symmetric = bool(swapped.conflicts) if merge.conflicts else swapped.text == merge.text
            for outcome in outcomes + ["DIFFERS with the sides swapped"] * (not is_symmetric):
                cases.setdefault(outcome, []).append(number)
    for outcome, numbers in sorted(cases.items(), reverse=True):
        print(f"{len(numbers):4} {outcome}", *(numbers[:80] if options.verbose else []))


if __name__ == "__main__":
    main()
