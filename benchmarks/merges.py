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


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def is_faithful(base: str, ours: str, theirs: str, merged: str) -> bool:
    """By word counts, which share no code with the driver's idea of a sentence."""
    old_lines, our_lines, their_lines = (Counter(text.splitlines()) for text in (base, ours, theirs))
    # A line that both sides added, or both removed, counts as part of the base.
    agreed = old_lines - ((old_lines - our_lines) & (old_lines - their_lines)) + ((our_lines & their_lines) - old_lines)
    old, left, right, result = map(words, ("\n".join(agreed.elements()), ours, theirs, merged))
    for word in old | left | right | result:
        changes = (left[word] - old[word], right[word] - old[word])
        # Both sides may have made the same change, or each its own.
        possible = (old[word] + sum(changes), left[word], right[word])
        low, high = (min(possible), max(possible)) if changes[0] * changes[1] > 0 else (possible[0], possible[0])
        if not low <= result[word] <= high:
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
                outcomes += ["  of those, with words LOST or INVENTED"] * (not is_faithful(*sides, merge.text))
            is_symmetric = bool(swapped.conflicts) if merge.conflicts else words(swapped.text) == words(merge.text)
            for outcome in outcomes + ["DIFFERS with the sides swapped"] * (not is_symmetric):
                cases.setdefault(outcome, []).append(number)
    for outcome, numbers in sorted(cases.items(), reverse=True):
        print(f"{len(numbers):4} {outcome}", *(numbers[:80] if options.verbose else []))


if __name__ == "__main__":
    main()
