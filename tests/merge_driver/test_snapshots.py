"""kin index, and merging the generated files."""

import json

import pytest

from merge_driver.snapshots import code_map_text, merge_snapshot
from support import replace_in


def index_of(repo):
    return (repo.root / ".kin/index.json").read_text()


def test_the_index_is_the_same_in_every_clone_and_holds_nothing_private(repo, monkeypatch):
    shared = repo.add("Use Postgres", "--type", "decision", "--tags", "storage,db")
    repo.kin("link", shared, repo.add("Secret plan for layoffs", "--audience", "private"))
    repo.node("misplaced.md", "---\naudience: private\n---\n# Also secret\n")
    repo.node("scratch/draft.md", "# Secret draft\n")
    repo.write(".git/info/exclude", "scratch/\n")
    repo.kin("index")
    assert json.loads(index_of(repo)) == {
        "domains": ["db", "storage"],
        "node_count": 1,
        "nodes": [
            {
                "domains": ["db", "storage"], "id": shared, "path": repo.file_of(shared).name, "standing": "unruled",
                "status": "active", "title": "Use Postgres", "type": "decision", "weight": 0.5,
            }
        ],
        "repo": "shop",
        "version": 2,
    }  # fmt: skip
    repo.commit()
    clone = repo.clone("another name")
    monkeypatch.setenv("HOME", str(clone.root.parent / "another home"))
    assert "Registered" in clone.kin("index").err
    assert clone.git("status", "--porcelain") == ""


def test_a_stale_index_is_reported(repo):
    node = repo.add("First")
    repo.kin("index")
    repo.kin("edit", node, "--append", "The body is not in it.")
    assert repo.json("lint") == []
    repo.kin("edit", node, "--title", "Second")
    assert [finding["code"] for finding in repo.json("lint")] == ["stale-index"]
    repo.kin("index", "--check", status=1)
    assert "First" in index_of(repo)


def test_the_index_can_go_elsewhere_and_leave_git_alone(repo, home):
    repo.kin("setup-merge", "--uninstall")
    repo.kin("index", "--output-dir", home.root, "--no-merge-driver")
    assert (home.root / ".kin/index.json").exists()
    repo.git("config", "merge.kindex.driver", status=1)
    assert "kin init" in repo.kin("index", "--project-path", repo.root.parent, status=1).err


def test_a_merged_index_is_what_kin_index_would_write(repo):
    kept, removed = repo.add("Kept", "--tags", "a,b"), repo.add("Removed", "--tags", "gone")
    repo.kin("index")

    def change(*commands):
        return lambda: [repo.kin(*command) for command in (*commands, ["index"])]

    repo.diverge(
        change(["edit", kept, "--add-tags", "ours", "--title", "Renamed"], ["add", "Of ours"]),
        change(["edit", kept, "--add-tags", "theirs", "--remove-tags", "a"], ["rm", removed], ["add", "Of theirs"]),
    )
    repo.git("merge", "--no-edit", "other")
    assert json.loads(index_of(repo))["domains"] == ["b", "ours", "theirs"]
    repo.kin("index", "--check")


def test_a_clash_in_the_index_is_settled_with_its_node(repo):
    node = repo.add("Old")
    repo.kin("index")
    repo.diverge(*(lambda title=title: [repo.kin("edit", node, "--title", title), repo.kin("index")] for title in "AB"))
    repo.git("merge", "other", status=1)
    assert '<<<<<<< ours\n      "title": "A",\n=======\n      "title": "B",\n>>>>>>> theirs\n' in index_of(repo)
    repo.kin("index", status=1)
    repo.kin("resolve", "--theirs")
    assert json.loads(index_of(repo))["nodes"][0]["title"] == "B"
    assert repo.git("ls-files", "--unmerged") == ""


def code_map(files, edges=(), stamp="1", summary="Old"):
    return code_map_text({
        "version": "1.0.0",
        "project": {"name": "shop", "analyzedAt": stamp, "gitCommitHash": stamp},
        "nodes": [{"id": name, "type": "file", "filePath": name, "summary": summary} for name in files],
        "edges": [{"source": source, "target": target, "type": "imports"} for source, target in edges],
        "layers": [{"id": "core", "nodeIds": list(files)}],
        "tour": [{"order": 1, "title": "Core", "description": "Review 0 node(s).", "nodeIds": list(files)}],
    })  # fmt: skip


def test_code_maps_merge_by_id_and_keep_no_edge_to_a_removed_node():
    sides = code_map("abc", ["ab"]), code_map("abcde", ["ab", "dc", "da"], "2"), code_map("abf", ["fa"], "3")
    merge = merge_snapshot(*sides, ".kin/code-map.json")
    expected = code_map("abdef", ["da", "fa"], "3").replace('"gitCommitHash": "3"', '"gitCommitHash": ""')
    assert merge == (expected, [])
    assert "Review 5 node(s)." in merge.text
    assert merge_snapshot(sides[0], sides[2], sides[1], ".kin/code-map.json") == merge


def test_a_clash_in_the_code_map_needs_a_choice(repo):
    file = repo.write(".kin/code-map.json", code_map("a"))
    repo.diverge(lambda: replace_in(file, "Old", "Ours"), lambda: replace_in(file, "Old", "Theirs"))
    repo.git("merge", "other", status=1)
    assert [other["file"] for other in repo.json("resolve")["other_files"]] == [str(file)]
    repo.kin("resolve", "code-map.json", "--theirs")
    assert file.read_text() == code_map("a", summary="Theirs")


@pytest.mark.parametrize("theirs", ["{", "[]", '{"nodes": [{"id": "a"}, {"id": "a", "x": 1}]}', '{"nodes": [1]}'])
def test_what_is_no_snapshot_merges_as_text(theirs):
    merge = merge_snapshot('{"nodes": []}\n', '{"nodes": [{"id": "b"}]}\n', theirs + "\n", "index.json")
    assert merge.conflicts == ["content"]
    assert theirs in merge.text


def test_a_code_map_that_was_merged_by_hand_is_kept(repo):
    file = repo.write(".kin/code-map.json", code_map("a"))
    repo.diverge(lambda: file.write_text(code_map("ab")), lambda: file.write_text(code_map("ac")))
    repo.merge_as_a_host(status=1)
    file.write_text(code_map("z"))
    assert repo.json("resolve")["left"] == 1
    repo.kin("resolve", "code-map.json", "--keep")
    assert (file.read_text(), repo.git("ls-files", "--unmerged")) == (code_map("z"), "")


def test_the_index_of_a_merge_follows_its_decisions_and_holds_no_draft(repo):
    node = repo.add("Kept after all")
    repo.kin("index")
    repo.diverge(lambda: repo.kin("edit", node, "--append", "More."), lambda: [repo.kin("rm", node), repo.kin("index")])
    repo.git("merge", "other", status=1)
    repo.node("draft.md", "Not for this commit.\n")
    repo.kin("resolve", "--keep")
    assert [entry["id"] for entry in json.loads(repo.git("show", ":.kin/index.json"))["nodes"]] == [node]


def test_an_index_that_one_side_deleted(repo):
    repo.kin("index")
    file = repo.root / ".kin/index.json"
    repo.diverge(lambda: [repo.add("New"), repo.kin("index")], file.unlink)
    repo.git("merge", "other", status=1)
    assert "index.json --keep or --delete" in repo.kin("resolve").out
    assert repo.json("resolve", "index.json", "--delete")["left"] == 0
    assert not file.exists()
