"""A process that lasts keeps its caches open and watches the files. It must see all that a new process would."""

import os
import random
import shutil
import sys
from unittest import mock

import pytest

from kindex.cache import cache
from kindex.cache.shelf import Shelf
from kindex.operations.search import search
from kindex.workspace import Workspace


@pytest.fixture
def titles(notes):
    shelf = Shelf()

    def titles(query="quokka"):
        workspace = Workspace()
        workspace.shelf = shelf
        return sorted(hit["title"] for hit in search(workspace, query, top_k=100))

    return titles


def settle(titles):
    """Until the vault is no longer scanned. False if that never happens."""
    for _ in range(300):
        with mock.patch.object(cache, "scan", wraps=cache.scan) as scan:
            titles()
        if not any(call.args[0].kind == "vault" for call in scan.call_args_list):
            return True
    return False


def replace_root(notes):
    notes.root.rename(notes.root.with_name("former"))
    notes.write("new.md", "quokka")


def same_size_and_time(notes):
    file = notes.root / "a.md"
    before = file.stat()
    file.write_text("wombat")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "an edit that keeps size and time": (same_size_and_time, ["b"]),
    "a new file in new folders": (lambda notes: notes.write("x/y/c.md", "quokka"), ["a", "b", "c"]),
    "a deleted folder": (lambda notes: shutil.rmtree(notes.root / "deep"), ["a"]),
    "a rename": (lambda notes: (notes.root / "deep/er/b.md").rename(notes.root / "c.md"), ["a", "c"]),
    "an ignore file": (lambda notes: notes.write("deep/.kinignore", "er/"), ["a"]),
    "Obsidian's settings": (lambda notes: notes.write(".obsidian/templates.json", '{"folder": "deep"}'), ["a"]),
    "another folder in the vault's place": (replace_root, ["new"]),
    "a deleted cache": (lambda _: shutil.rmtree(os.path.expanduser("~/.kindex/cache")), ["a", "b"]),
    "another process's write": (lambda notes: notes.add("quokka"), ["a", "b", "quokka"]),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the watch")
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_seen_at_once_though_quiet_stores_are_not_scanned(notes, titles, name):
    notes.write("a.md", "quokka")
    notes.write("deep/er/b.md", "quokka")
    notes.write(".obsidian/templates.json", "{}")
    assert settle(titles)
    change, expected = CHANGES[name]
    change(notes)
    assert titles() == expected
    assert settle(titles) and titles() == expected


def test_a_write_through_a_hard_link_is_seen(notes, titles, tmp_path):
    os.link(notes.write("a.md", "quokka"), tmp_path / "elsewhere.md")
    assert not settle(titles)
    (tmp_path / "elsewhere.md").write_text("wombat")
    assert titles() == []


def test_any_run_of_changes_is_seen(notes, titles):
    chance, holders = random.Random(5), set()
    for _ in range(60):
        folder, name, word = chance.choice("xy"), chance.choice("abc"), chance.choice(["quokka", "wombat", ""])
        if word:
            notes.write(f"{folder}/{folder}{name}.md", word)
            (holders.add if word == "quokka" else holders.discard)(folder + name)
        else:
            shutil.rmtree(notes.root / folder, ignore_errors=True)
            holders -= {it for it in holders if it.startswith(folder)}
        assert titles() == sorted(holders)
        if chance.random() < 0.3:
            settle(titles)
