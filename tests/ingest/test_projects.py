import shutil

import pytest

from support import Place, Repository
from trackers import counts


@pytest.fixture
def code(home):
    shop = Repository.create(home.root / "code/shop")
    shop.write(".kin/config", "name: Shoe shop\ndescription: Sells shoes.\ndomains: [retail]\ninherits: [../base]\n")
    shop.write("AGENTS.md", "Build with [[make]]. The key is AKIA" + "ABCDEFGHIJKLMNOP\n")
    shop.write("CLAUDE.md", (shop.root / "AGENTS.md").read_text())
    shop.write("web/package.json", "{}")
    shop.git("remote", "add", "origin", "https://dana:hunter2@git.example/acme/shop.git")
    home.write("code/base/README.md", "# The Base platform\n\nWhat all our services stand on.\n")
    home.write("code/base/go.mod", "module base\n")
    home.write("code/clients/acme/site/CLAUDE.md", "# CLAUDE.md\n\nA site.\n")
    home.write("code/photos/list.txt", "No project.\n")
    home.kin("config", "set", "--global", "project_dirs", "~/code")
    return Place(home.root / "code")


def test_each_project_gets_one_private_node(code, repo):
    Repository(code.root / "shop").worktree("shop-fix")
    result = counts(repo, "projects")
    assert result["added"] == 3 and "worktree" in result["skipped"]["~/code/shop-fix"]
    assert sorted(repo.titles("list", "--type", "project")) == ["Shoe shop", "The Base platform", "site"]
    node, text = repo.json("show", "Shoe shop"), repo.file_of("Shoe shop").read_text()
    assert (node["audience"], node["tags"], node["content"].count("Build with")) == ("private", ["retail"], 1)
    assert [(it["type"], it["to_title"]) for it in node["edges_out"]] == [("depends_on", "The Base platform")]
    assert "git.example/acme/shop" in text and "hunter2" not in text and "AKIA" not in text
    assert "Shoe shop" not in repo.kin("prime").out
    assert "private" in repo.kin("ingest", "projects", "--audience", "team", status=1).err


def test_moves_and_deletions_are_followed_but_a_missing_root_is_neither(code, home):
    counts(home, "projects")
    (code.root / "clients/acme").rename(code.root / "clients/zenith")
    code.write("base/README.md", "# Base\n\nRewritten.\n")
    shutil.rmtree(code.root / "shop")
    assert counts(home, "projects") == {"renamed": 1, "updated": 1, "removed": 1}
    code.root.rename(home.root / "unmounted")
    assert list(counts(home, "projects")["skipped"]) == ["~/code"]
    assert len(home.titles("list")) == 2
