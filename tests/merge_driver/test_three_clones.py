"""Three clones make random changes, and exchange them by real merges and rebases.

Every tag, alias, link and paragraph is added once and removed at most once, so what a branch must
hold follows from the changes that it has seen. `MERGES=10000` makes a long run.
"""

import contextlib
import os
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from support import Repository, look_alike
from vault.names import link_identity
from vault.reader import read_node
from vault.store import Store

MERGES_A_GAME = 20
GAMES = int(os.environ.get("MERGES", "80")) // MERGES_A_GAME
# In these, git makes the base of a criss-cross from the wrong nodes, and `kin resolve` must find the right ones.
HARD_GAMES = (219, 260, 317)


@dataclass(frozen=True)
class Seen:
    """Each fact is a node's id, a kind and a value."""

    added: frozenset = frozenset()
    removed: frozenset = frozenset()

    def __or__(self, other):
        return Seen(self.added | other.added, self.removed | other.removed)

    @property
    def facts(self):
        gone = {node for node, kind, _ in self.removed if kind == "node"}
        return sorted(fact for fact in self.added - self.removed if fact[0] not in gone)


@dataclass
class Clone:
    """Others fetch `main`. Only `work` is ever rebased, as git itself undoes removals if shared commits are."""

    repo: Repository
    seen: dict = field(default_factory=lambda: {"main": Seen(), "work": Seen()})


class NeedsAPerson(Exception):
    """Git lost sight of a node. That is reported, but the game cannot go on."""


class Game:
    def __init__(self, origin, seed):
        self.chance = random.Random(seed)
        self.keeps_index = seed % 2
        self.counts = Counter()
        self.renamed, self.kept = set(), set()
        self.numbers = iter(self.chance.sample(range(100_000), 10_000))
        origin.commit()
        self.clones = [Clone(origin.clone(name)) for name in "abc"]
        for clone in self.clones:
            clone.repo.kin("setup-merge")
            clone.repo.git("switch", "-qc", "work")

    def play(self):
        while self.counts["merge"] + self.counts["rebase"] < MERGES_A_GAME:
            clone, other = self.chance.sample(self.clones, 2)
            self.change(clone)
            if self.chance.random() < 0.15:
                self.cross(clone, other)
            else:
                self.exchange(clone, other, by_rebase=self.chance.random() < 0.4)
        first, *others = self.clones
        for other in others:
            self.exchange(first, other, by_rebase=False)
        for other in others:
            self.exchange(other, first, by_rebase=True)
        assert all(other.repo.snapshot() == first.repo.snapshot() for other in others)

    def change(self, clone):
        for _ in range(self.chance.randint(1, 3)):
            added, removed = self.operate(clone.repo, clone.seen["work"])
            clone.seen["work"] |= Seen(frozenset(added), frozenset(removed))
        self.commit(clone.repo)

    def commit(self, repo):
        if self.keeps_index:
            repo.kin("index")
        repo.commit()

    def operate(self, repo, seen):
        nodes = [node for node, kind, _ in seen.facts if kind == "node"]
        word = f"w{next(self.numbers)}"
        roll = self.chance.random()
        if len(nodes) < 2 or (roll < 0.1 and len(nodes) < 5):
            node = f"{self.chance.getrandbits(48):012x}"
            repo.node(f"{word}-{node}.md", look_alike(node, word))
            self.kept.add((node, "paragraph", "Start."))
            return [(node, "node", ""), (node, "paragraph", "Start.")], []
        node, other = self.chance.sample(nodes, 2)
        if roll < 0.15:
            repo.kin("rm", node)
            return [], [(node, "node", "")]
        if roll < 0.22:
            repo.kin("edit", node, "--title", word)
            return [], []
        if roll < 0.3:
            repo.kin("mv", node, f"{word}-{node}")
            self.renamed.add(node)
            return [], []
        removable = [fact for fact in seen.facts if fact[0] == node and fact[1] != "node" and fact not in self.kept]
        if roll < 0.5 and removable:
            _, kind, value = fact = self.chance.choice(removable)
            if kind == "paragraph":
                # To remove it too, and then append, reads as rewriting a sentence that the other side removed.
                self.kept.add(fact)
            body = repo.json("show", node)["content"].replace(f"\n\n{value}", "")
            commands = {
                "tag": ("edit", node, "--remove-tags", value),
                "alias": ("alias", node, "remove", value),
                "link": ("unlink", node, *value.split()),
                "paragraph": ("edit", node, "--content", body),
            }
            repo.kin(*commands[kind])
            return [], [fact]
        kind, value, command = self.chance.choice([
            ("tag", word, ("edit", node, "--add-tags", word)),
            ("alias", word, ("alias", node, "add", word)),
            ("link", f"{other} {word}", ("link", node, other, word)),
            ("paragraph", f"About {word}.", ("edit", node, "--append", f"About {word}.")),
        ])  # fmt: skip
        repo.kin(*command)
        return [(node, kind, value)], []

    def exchange(self, clone, other, by_rebase):
        repo = clone.repo
        repo.git("fetch", "-q", other.repo.root, "main")
        if by_rebase:
            repo.git("switch", "-q", "main")
            self.combine(clone, "main", other.seen["main"], "merge", "FETCH_HEAD")
            repo.git("switch", "-q", "work")
            self.combine(clone, "work", clone.seen["main"], "rebase", "main")
        else:
            self.combine(clone, "work", other.seen["main"], "merge", "FETCH_HEAD")
        self.publish(clone)

    def cross(self, *pair):
        """Each merges the other at once, so their next merge has two bases."""
        self.change(pair[1])
        for clone in pair:
            self.publish(clone)
        for clone, other in (pair, pair[::-1]):
            clone.repo.git("fetch", "-q", other.repo.root, "main")
            self.combine(clone, "work", other.seen["main"], "merge", "FETCH_HEAD")
        for clone in pair:
            self.publish(clone)

    def publish(self, clone):
        clone.repo.git("branch", "-f", "main")
        clone.seen["main"] = clone.seen["work"]

    def combine(self, clone, branch, news, command, source):
        repo = clone.repo
        is_criss_cross = len(repo.git("merge-base", "--all", "HEAD", source).split()) > 1
        if "0" not in repo.git("rev-list", "--left-right", "--count", f"HEAD...{source}").split():
            self.counts[command] += 1
            self.counts["criss-cross"] += is_criss_cross
        clone.seen[branch] |= news
        arguments = (command, source)
        while (outcome := repo.process("git", "-c", "core.editor=true", *arguments, status=None)).status:
            assert repo.git("ls-files", "--unmerged"), outcome
            self.settle(repo, is_criss_cross)
            arguments = (command, "--continue")
        self.allow_for_git(repo, clone.seen[branch].facts, command, is_criss_cross)
        assert facts_in(repo) == clone.seen[branch].facts
        assert repo.git("status", "--porcelain") == ""
        if self.keeps_index and clone.seen[branch].added:
            repo.kin("index", "--check")

    def allow_for_git(self, repo, expected, command, is_criss_cross):
        """Git calls no driver for a node that it has lost sight of. After a merge, lint must say so.

        That takes a file that was renamed and mostly rewritten, or a criss-cross whose bases git paired badly.
        """
        found = facts_in(repo)
        copies, wanted = (Counter(node for node, kind, _ in facts if kind == "node") for facts in (found, expected))
        for node in (copies - wanted) | (wanted - copies):
            assert node in self.renamed or is_criss_cross
            code = "deletion-undone" if not wanted[node] else "duplicate-id" if copies[node] else "dropped-node"
            if command == "merge" or code == "duplicate-id":
                assert any(it["code"] == code and node in it["message"] for it in repo.json("lint", status=None))
            self.counts[f"git alone, in a {command}: {code}"] += 1
            if wanted[node]:
                raise NeedsAPerson
            repo.kin("rm", node)
            self.commit(repo)

    def settle(self, repo, is_criss_cross):
        """Only what contradicts may clash: two titles, two names, or a change to a deleted node."""
        self.counts["stop"] += 1
        for conflict in repo.json("resolve")["conflicts"]:
            fields = {clash["field"] for clash in conflict["fields"]}
            if (
                is_criss_cross
                and any("content" in name for name in fields)
                and self.has_no_usable_base(repo, conflict["file"])
            ):
                self.counts["git alone: a clash for want of a base"] += 1
                raise NeedsAPerson
            assert fields and fields <= {"title", "file", "node"}, conflict
            self.counts.update(f"clash of {name}" for name in fields)
            repo.kin("resolve", conflict["id"], "--delete" if "node" in fields else self.chance.choice(SIDES))

    def has_no_usable_base(self, repo, file):
        base = repo.process("git", "show", f":1:{os.path.relpath(file, repo.root)}", status=None).out
        return base.startswith("<<<<<<<")


SIDES = ("--ours", "--theirs")


def facts_in(repo):
    store = Store("repository", str(repo.root / ".kin/nodes"))
    facts = []
    for file in (repo.root / ".kin/nodes").glob("*.md"):
        node = read_node(file.read_bytes(), store, file.name)
        assert node.problems == []
        held = {
            "node": [""],
            "tag": node.tags,
            "alias": node.aliases,
            "link": [f"{link_identity(edge.target)} {edge.type}" for edge in node.edges],
            "paragraph": node.body.strip().split("\n\n"),
        }
        facts += [(node.id, kind, value) for kind, values in held.items() for value in values]
    return sorted(facts)


@pytest.mark.parametrize("seed", sorted({*range(GAMES), *HARD_GAMES}))
def test_they_converge_and_no_addition_is_lost_and_no_removal_undone(repo, seed):
    game = Game(repo, seed)
    with contextlib.suppress(NeedsAPerson):
        game.play()
    print(dict(game.counts))
