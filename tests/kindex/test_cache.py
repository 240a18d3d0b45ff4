import json
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from kindex.operations.doctor import cache_fault
from kindex.workspace import Workspace
from support import KIN, Place, as_another_user

WORDS = ["alpha", "beta", "gamma", "delta", "缓存", "parseReply", "[[n1]]", "[[n2]]", "#tag"]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_run_of_changes_the_cache_answers_as_a_rebuilt_one(repo, tmp_path, seed):
    chance = random.Random(seed)
    commits = [repo.commit()]
    nodes = repo.root / ".kin/nodes"

    def any_path():
        return f"{chance.choice(['', 'sub/', 'sub/deep/'])}n{chance.randrange(5)}.md"

    for step in range(30):
        present = sorted(nodes.rglob("*.md"))
        action = chance.choice(
            ["write", "write", "write", "rename", "delete", "edit", "commit", "checkout", "ignore", "rmtree"]
        )
        if action == "write" or not present:
            header = chance.choice(["", f"---\nid: i{chance.randrange(9)}\ntags: [x]\n---\n", "---\na: [\n---\n"])
            repo.node(any_path(), header + " ".join(chance.choices(WORDS, k=chance.randrange(90))))
        elif action == "rename":
            chance.choice(present).replace(repo.node(any_path(), "replaced"))
        elif action == "delete":
            chance.choice(present).unlink()
        elif action == "rmtree":
            shutil.rmtree(nodes / "sub", ignore_errors=True)
        elif action == "edit":
            repo.kin("edit", chance.choice(present), "--add-tags", f"t{step}", status=None)
        elif action == "ignore":
            repo.node(".kinignore", chance.choice(["", "deep/", "n1.md"]))
        else:
            commits.append(repo.commit())
            repo.git("checkout", "-q", chance.choice(commits) if action == "checkout" else "HEAD")
        for command in (["search", "alpha 缓存 reply"], ["list", "--limit", "99"], ["lint"]):
            fresh = tmp_path / f"fresh{step}"
            assert repo.json(*command, status=None) == repo.json(*command, "--data-dir", fresh, status=None), step
    workspace = Workspace(str(repo.root))
    with workspace.session():
        assert cache_fault(workspace, workspace.graph.caches[0]) is None


def test_an_edit_that_keeps_size_and_mtime_is_seen(repo):
    file = repo.node("a.md", "word0000")
    stat = file.stat()
    for number in range(1, 40):
        assert repo.titles("search", f"word{number - 1:04}") == ["a"]
        file.write_text(f"word{number:04}")
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_reading_writes_nothing(repo, notes):
    notes.write("Untitled.md", "no header")
    repo.node("a.md", "\ufeffno header\r\n")
    repo.commit()
    before = notes.snapshot()
    for command in ("search header", "context", "show a", "list", "status", "lint", "doctor --fix"):
        repo.kin(*command.split())
    assert (repo.git("status", "--porcelain", "--ignored"), notes.snapshot()) == ("", before)


def test_what_a_scan_skips(home, notes, tmp_path):
    notes.write(".obsidian/templates.json", '{"folder": "Forms/"}')
    notes.write(".kinignore", "drafts/\n*.skip.md\n!keep.skip.md\n[\n")
    skipped = [
        ".obsidian/a.md",
        ".trash/a.md",
        "Forms/a.md",
        ".#a.md",
        "a.md~",
        "~$a.md",
        "drafts/a.md",
        "x/a.skip.md",
        "a.yaml",
    ]
    for path in (*skipped, "keep.skip.md", "x/Forms/kept.md"):
        notes.write(path, "text")
    (notes.root / "link.md").symlink_to(home.write("outside/secret.md", "text"))
    (notes.root / "folder").symlink_to(home.root / "outside")
    os.mkfifo(notes.root / "pipe.md")
    assert sorted(home.titles("list")) == ["keep.skip", "kept"]


def test_one_bad_file_hides_no_other(repo):
    repo.node("good.md", "quokka")
    repo.node("broken.md", "---\nowner: [@pat]\n---\nquokka")
    repo.node("binary.md", b"\xff\xfe")
    outcome = repo.kin("search", "quokka", "--json")
    assert len(json.loads(outcome.out)) == 2
    assert "broken.md:2" in outcome.err
    assert "not UTF-8" in outcome.err


@pytest.mark.parametrize("locked", ["sub/a.md", "sub"])
def test_unreadable_is_reported_and_not_deleted(repo, locked):
    repo.node("sub/a.md", "quokka")
    repo.kin("list")
    (repo.root / ".kin/nodes" / locked).chmod(0)
    outcome = repo.process(*as_another_user([KIN, "search", "quokka"]))
    (repo.root / ".kin/nodes" / locked).chmod(0o700)
    assert "quokka" in outcome.out
    assert "cannot be read" in outcome.err
    assert repo.kin("search", "quokka").err == ""


@pytest.mark.parametrize("has_cache", [True, False])
def test_reads_work_when_the_data_folder_is_read_only(home, repo, has_cache):
    repo.add("Old quokka")
    repo.kin("list")
    repo.node("new.md", "New quokka")
    data = home.root / ".kindex"
    if not has_cache:
        shutil.rmtree(data / "cache")
    for path in (data, *data.rglob("*")):
        path.chmod(0o500)
    found = repo.process(*as_another_user([KIN, "search", "quokka", "--json"]))
    refused = repo.process(*as_another_user([KIN, "add", "More"]), status=1)
    for path in (data, *data.rglob("*")):
        path.chmod(0o700)
    assert len(json.loads(found.out)) == 2
    assert "permissions" in refused.err


@pytest.mark.parametrize("damage", ["garbage", "truncated", "pages", "version", "deleted"])
def test_a_damaged_cache_is_rebuilt(home, repo, damage):
    for number in range(40):
        repo.node(f"n{number}.md", f"quokka {number} " * 200)
    expected = repo.json("search", "quokka")
    (cache,) = (home.root / ".kindex/cache").glob("repository-*.db")
    data = cache.read_bytes()
    cache.write_bytes({
        "garbage": b"junk" * 5000, "truncated": data[:9000], "pages": data[:20480] + b"\xff" * (len(data) - 20480),
        "version": data[:60] + b"\0\0\0\7" + data[64:], "deleted": b"",
    }[damage])  # fmt: skip
    assert repo.json("search", "quokka") == expected


def test_a_corrupt_state_database_is_kept_aside(home, repo):
    node = repo.add("First")
    home.write(".kindex/state.db", b"junk" * 5000)
    assert "kept as" in repo.kin("edit", node, "--append", "More").err
    assert [file.read_bytes()[:4] for file in (home.root / ".kindex").glob("state.db.corrupt-*")] == [b"junk"]


def test_a_large_vault_is_indexed_in_parallel_as_it_is_in_turn(repo):
    for number in range(1100):
        repo.node(f"n{number}.md", f"---\ntags: t{number}\n---\n[[n{number + 1}]] quokka")
    assert json.loads(repo.process(KIN, "status", "--json").out)["edges"] == 1099
    with ThreadPoolExecutor() as threads:  # Among threads, doctor's own rebuild uses no workers.
        assert threads.submit(repo.json, "doctor").result()["healthy"]
    repo.node("n1100.md", "")
    assert repo.json("status")["edges"] == 1100


def test_eight_first_starts_at_once(home, repo):
    for number in range(200):
        repo.node(f"n{number}.md", "quokka")
    shutil.rmtree(home.root / ".kindex")
    command = [KIN, "search", "quokka", "--json"]
    readers = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) for _ in range(8)]
    assert [len(json.loads(reader.communicate()[0])) for reader in readers] == [10] * 8


def test_each_worktree_sees_its_own_branch(repo, tmp_path):
    repo.add("On main")
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "fix")
    worktree = Place(tmp_path / "fix")
    worktree.add("On the branch")
    assert (repo.titles("list"), sorted(worktree.titles("list"))) == (["On main"], ["On main", "On the branch"])


def test_in_a_monorepo_the_nearest_kin_takes_writes_and_inherits(repo):
    top = repo.add("Top rule")
    service = Place(repo.root / "services/pay")
    repo.kin("init", "--project-path", service.root)
    inside = Place(service.root / "src")
    assert inside.file_of(inside.add("Own note")).parent == service.root / ".kin/nodes"
    assert (sorted(inside.titles("list")), repo.titles("list")) == (["Own note", "Top rule"], ["Top rule"])
    assert "inherited" in inside.kin("edit", top, "--append", "x", status=1).err


def test_a_sparse_checkout_is_reported_and_not_taken_for_absent(repo):
    repo.add("Shared")
    repo.write("src/a.py", "")
    repo.commit()
    repo.git("sparse-checkout", "set", "src")
    assert "sparse-checkout add .kin" in repo.kin("search", "shared").err
    assert "sparse" in repo.kin("add", "New", status=1).err


def test_a_scan_in_two_processes_sees_what_one_does(notes, monkeypatch):
    monkeypatch.setattr("vault.scan._WORTH_TWO_CORES_BYTES", 0)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    files = [notes.write(f"{folder}/{number}.md", "Alpha.") for folder in "ab" for number in range(3)]
    notes.kin("status")
    zombies = sum(child.status() == psutil.STATUS_ZOMBIE for child in psutil.Process().children())
    for count, file in enumerate(files, 1):
        file.write_text("Gamma.")
        assert len(notes.json("search", "gamma")) == count
    assert sum(child.status() == psutil.STATUS_ZOMBIE for child in psutil.Process().children()) <= zombies + 1
    files[0].unlink()
    notes.write("c/new.md", "Delta.")
    monkeypatch.setattr("marshal.dumps", lambda _: b"")  # As if the second process had died.
    assert (len(notes.json("search", "gamma")), notes.titles("search", "delta")) == (5, ["new"])
