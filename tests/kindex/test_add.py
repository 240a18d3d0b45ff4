import hashlib
from typing import get_args

import pytest

from support import Repository
from vault.schema import AddableType


def test_init_opts_in_and_is_safe_to_repeat(repo):
    assert (repo.root / ".kin/config").read_text() == "format: 1\nname: shop\naudience: team\n"
    assert "merge-kin" in repo.git("config", "merge.kindex.driver")
    before = repo.snapshot()
    assert repo.json("init")["changed"] == []
    assert repo.snapshot() == before


def test_init_upgrades_the_plain_file_and_keeps_what_it_holds(tmp_path):
    old = Repository.create(tmp_path / "old")
    old.write(".kin", "# ours\naudience: private\nname: lantern\n")
    assert old.json("config", "get", "name") == "lantern"
    assert "private" in old.kin("init").out
    assert (old.root / ".kin/config").read_text() == "# ours\naudience: private\nname: lantern\nformat: 1\n"
    assert old.json("add", "Kept to myself")["audience"] == "private"


def test_init_vault_names_the_remote_and_touches_nothing_there(home, repo):
    repo.git("remote", "add", "origin", "https://example.com/notes.git")
    before = repo.snapshot()
    assert "example.com/notes.git" in home.kin("init", "--vault", repo.root).out
    assert repo.snapshot() == before


def test_a_write_goes_to_the_repository_only_if_it_opted_in(tmp_path, home, repo):
    assert repo.file_of(repo.add("Shared")).parent == repo.root / ".kin/nodes"
    vault = home.root / ".kindex/vault"
    assert repo.file_of(repo.add("Mine", "--audience", "private")).parent == vault
    other = Repository.create(tmp_path / "other")
    assert other.file_of(other.add("Elsewhere", "--audience", "team")).parent == vault
    assert other.snapshot() == {}
    assert vault.parent.stat().st_mode & 0o777 == 0o700
    assert (vault.parent / ".gitignore").read_text() == "*\n"


def test_private_nodes_go_in_the_kin_folder_of_the_users_vault(home, notes):
    assert home.file_of(home.add("Mine")).parent == notes.root / "kin"


def test_a_vault_inside_a_shared_repository_gets_no_private_nodes(home, repo):
    repo.kin("init", "--vault", repo.root / "docs")
    assert repo.file_of(repo.add("Mine", "--audience", "private")).parent == home.root / ".kindex/vault"


def test_nor_does_it_get_the_node_that_supersedes_one_of_its_notes(home, repo):
    repo.write("docs/plan.md", "Old plan")
    repo.kin("init", "--vault", repo.root / "docs")
    assert repo.file_of(repo.json("supersede", "plan", "Kept private")["id"]).parent == home.root / ".kindex/vault"


def test_a_pasted_file_stays_text_but_gives_its_title(repo):
    text = "---\ntitle: Pasted\naudience: public\n---\nBody"
    node = repo.json("show", repo.add(text))
    assert (node["title"], node["audience"], node["content"]) == ("Pasted", "team", text)


def test_all_of_the_text_is_kept(repo):
    text = (
        "Use Postgres, e.g. for orders. It has transactions.\n\n---\ntitle: no\n---\n" + "naïve ⇒ 完了 " * 5000 + "end"
    )
    node = repo.json("show", repo.json("add", stdin=text.encode())["id"])
    assert (node["title"], node["content"]) == ("Use Postgres, e.g. for orders", text)


@pytest.mark.parametrize("node_type", get_args(AddableType))
def test_every_type_takes_every_flag(repo, node_type):
    repo.write("src/a.py", "x = 1\r\n")
    flags = "--trigger pre-deploy --action block --scope api --owner sam --resets weekly --attention-trigger a,b"
    flags += " --expires 2999/03/01 --audience org --tags x,y --tags z --title T"
    flags += " --referent src/a.py --asserted-at 2027-01-01"
    node = repo.json("show", repo.add("Text", "--type", node_type, *flags.split()))
    assert (node["type"], node["title"], node["audience"], node["tags"]) == (node_type, "T", "org", ["x", "y", "z"])
    assert node["extra"] == {
        "trigger": "pre-deploy", "action": "block", "scope": "api", "owner": "sam", "resets": "weekly",
        "attention_triggers": ["a", "b"], "expires": "2999-03-01",
    }  # fmt: skip
    assert node["referent"]["content_digest"] == hashlib.sha256(b"x = 1\n").hexdigest()
    assert node["asserted_at"] == "2027-01-01T00:00:00Z"
    assert repo.json("lint") == []


def test_an_identical_node_is_returned_and_a_near_twin_pointed_out(repo):
    first = repo.add("Payment retries stop after five attempts with backoff")
    again = repo.json("add", "Payment retries stop after five attempts with backoff", "--tags", "billing")
    assert (again["id"], again["created"]) == (first, False)
    assert repo.json("show", first)["tags"] == ["billing"]
    before = repo.snapshot()
    twin = repo.json("add", "Payment retries stop after six attempts with backoff", "--dry-run")
    assert [other["id"] for other in twin["similar"]] == [first]
    assert repo.snapshot() == before
    assert repo.json("add", "Deploys happen on Tuesdays")["similar"] == []


def test_the_same_title_never_overwrites(repo):
    ids = {repo.add(text, "--title", "Plan") for text in ("One", "Two")}
    assert {repo.json("show", node_id)["content"] for node_id in ids} == {"One", "Two"}


def test_mentioned_titles_are_linked_but_never_from_shared_to_private(repo):
    shared, _ = repo.add("Order schema"), repo.add("Salaries", "--audience", "private")
    repo.add("Order")
    text = "The order schema affects salaries"
    assert [node["id"] for node in repo.json("add", text)["linked"]] == [shared]
    assert len(repo.json("add", "Salaries, then order schema", "--audience", "private")["linked"]) == 2


def test_a_shared_node_refuses_secrets_local_paths_and_private_names(repo):
    private = repo.add("Salary plan", "--audience", "private")
    before = repo.snapshot()
    for text in (
        "Key AKIA" + "ABCDEFGH12345678",
        "See /home/pat/db.py",
        "See [[Salary plan]]",
        f"See {private}",
        "The salary plan",
    ):
        assert "--audience private" in repo.kin("add", text, status=1).err
        repo.kin("add", text, "--audience", "private")
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", " "], "no text"),
        (["add", "x", "--expires", "03/04/2027"], "ambiguous"),
        (["add", "x", "--type", "decison"], "Did you mean 'decision'"),
        (["add", "caf\udce9"], "not UTF-8"),
        (["add", "x", "--referent", "https://example.com"], "--referent-digest"),
    ],
)
def test_bad_input_is_a_usage_error(repo, arguments, message):
    assert message in repo.kin(*arguments, status=2).err
    assert repo.json("list") == []


def test_git_clean_is_not_the_end_of_a_new_node(home, repo):
    repo.commit()
    text = repo.file_of(repo.add("Not yet committed")).read_bytes()
    repo.git("clean", "-fdxq")
    assert repo.json("list") == []
    assert text in [copy.read_bytes() for copy in (home.root / ".kindex/recovery").rglob("*.md")]
