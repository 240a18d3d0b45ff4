import json

import pytest

from old_kindex import node, write_database, write_jsonl
from support import Place, Repository

NOTES = {
    "a/Plan.md": '\ufeff---\r\nstatus: Done # mine\r\ntype: ["[[Plans]]"]\r\n---\r\n[b](../b/Plan.md) [[b/Plan]]',
    "b/Plan.md": "No header. #tag \u2028 \x1b",
    "Toml.md": '+++\ntitle = "In TOML"\n+++\nText\n',
    "Broken.md": "---\nowner: [@pat]\n---\nStill here.\n",
    "one/Twin.md": "---\nid: twin\n---\nOne\n",
    "Gym.md": "---\ntype: session\n---\nSquats.\n",
    "two/Twin.md": "---\nid: twin\n---\nTwo\n",
}


def everything(place):
    records = place.json("export", "--audience", "private")
    return [
        {key: value for key, value in it.items() if key not in ("kin", "updated_at", "created_at")} for it in records
    ]


@pytest.fixture
def backup(repo, notes, tmp_path):
    for path, text in NOTES.items():
        notes.write(path, text)
    rule = repo.add("Fees are cents. See [[By hand]].")
    repo.node("by-hand.yaml", "title: By hand\nmine: {deep: [1, 2]}\ncontent: Text\n")
    repo.kin("verify", rule, "--by", "odile", "--method", "read")
    repo.kin("link", rule, repo.add("My own worry", "--audience", "private"), "blocks")
    repo.kin("task", "add", "Test it", "--priority", "1")
    repo.kin("tag", "start", "work")
    repo.kin("export", "--audience", "private", "--output", tmp_path / "backup.jsonl")
    return tmp_path / "backup.jsonl", everything(repo)


@pytest.fixture
def elsewhere(backup, tmp_path, monkeypatch):
    place = Place(tmp_path / "elsewhere")
    monkeypatch.setenv("HOME", str(place.root))
    return place


def test_a_private_export_gives_the_same_files_back(backup, elsewhere, repo, notes, tmp_path):
    vault, clone = Place(tmp_path / "vault"), Repository.create(tmp_path / "clone")
    clone.kin("init", "--vault", vault.root)
    clone.kin("init")
    assert [clone.json("import", backup[0], "--trust")["created"] for _ in range(2)] == [12, 0]
    assert vault.snapshot() == notes.snapshot()
    assert Place(clone.root / ".kin/nodes").snapshot() == Place(repo.root / ".kin/nodes").snapshot()
    assert everything(clone) == backup[1]
    assert backup[0].stat().st_mode & 0o077 == 0


def test_it_gives_the_same_nodes_without_a_vault_or_a_repository(backup, elsewhere):
    elsewhere.kin("import", backup[0], "--trust")
    assert everything(elsewhere) == backup[1]
    assert elsewhere.titles("search", "fees", "--trusted-only") == ["Fees are cents"]
    again = elsewhere.json("import", backup[0], "--trust")
    assert (again["unchanged"], again["left_alone"]) == (12, [])


def test_without_trust_it_grants_nothing_and_keeps_to_kins_folder(backup, elsewhere, tmp_path):
    vault = Place(tmp_path / "vault")
    elsewhere.kin("init", "--vault", vault.root)
    elsewhere.kin("import", backup[0])
    assert elsewhere.titles("search", "fees", "--trusted-only") == []
    assert all(path.startswith("kin/") for path in vault.snapshot())
    assert [it["edges"] for it in everything(elsewhere)] == [it["edges"] for it in backup[1]]


def test_a_backup_with_a_conflict_or_a_mistyped_audience_is_restored_safely(repo, tmp_path, monkeypatch):
    conflict = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
    repo.node("clash.md", f"---\nid: clash\n---\n{conflict}")
    repo.node("typo.md", "---\nid: typo\naudience: privat\n---\nMine.\n")
    repo.kin("export", "--audience", "private", "--output", tmp_path / "backup.json")
    other = Place(tmp_path / "other")
    monkeypatch.setenv("HOME", str(other.root))
    assert [other.json("import", tmp_path / "backup.json", "--trust")["created"] for _ in range(2)] == [2, 0]
    assert other.file_of("clash").read_text().endswith(conflict)
    assert other.json("show", "typo")["audience"] == "private"


@pytest.mark.parametrize("audience", ["private", "team"])
def test_an_export_cut_at_the_end_of_a_line_is_refused(home, tmp_path, audience):
    home.kin("import", write_jsonl(tmp_path / "e", [node("a", "A"), node("b", "B")]))
    lines = home.kin("export", "--audience", audience, "--format", "jsonl").out.splitlines(keepends=True)
    assert "lacks its last record, 'b'" in home.kin("import", home.write("cut", lines[0]), status=1).err
    assert home.json("import", home.write("twice", "".join(lines * 2)))["created"] == 0


def test_a_note_that_cannot_keep_its_id_does_not_double(home):
    own = {"header": "---\nid: [my, own]\n---\n", "store": "vault", "path": "A.md"}
    file = home.write("e", json.dumps({"id": "a", "title": "A", "kin": own}))
    assert [home.json("import", file)["created"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("path", ["../out.md", "/out.md", ".git/out.md", "out.sh"])
def test_a_record_cannot_choose_a_place_outside_the_store(home, path):
    record = {"id": "a", "title": "A", "content": "Text", "kin": {"header": "", "store": "local", "path": path}}
    home.kin("import", home.write("e", json.dumps(record)), "--trust")
    assert home.file_of("a") == home.root / ".kindex/vault/a-a.md"


def test_a_wider_export_holds_nothing_narrower_or_personal(repo, notes, tmp_path, monkeypatch):
    notes.write("Bluebird.md", "---\naliases: [Project Café Noir]\n---\n")
    notes.write("Person.md", "---\ntype: person\ntitle: Odile Marsh\n---\n")
    notes.write("給与交渉.md", "")
    narrower = repo.add("Vendor contract terms")
    repo.node("deep/target.md", "---\naudience: public\ntitle: Open target\n---\n")
    repo.node("open.md", f"""---
id: open
audience: public
author: Lee Okafor
# ask Odile
sort_by: date
tags: [fees, bluebird]
source: ~/clients/acme.md
meta: {{contact: {{mail: lee@example.com}}, notes: ["[[Bluebird|the bird]]", /Users/lee/x], db: {{password: hunter2}}}}
kinbase: '{{"author": "someone"}}'
depends_on: ["[[{narrower}|needs it]]", "[[deep/target|after vendor contract terms]]"]
---
Fees stay, by date, in the marsh. Ask Odile.
Lee Okafor and ODILE  MARSH read [[Bluebird|the bird]], [the file](Bluebird.md), [it](deep/target.md).
On project cafe noir, 今日の給与交渉は, `{narrower}`, the Vendor
contract terms. Call +1 415 555 0134, with ghp_{"a1" * 18} in {repo.root}/x.
""")  # fmt: skip
    outcome = repo.kin("export", "--audience", "public", "--format", "jsonl")
    for word in (narrower, "vendor", "bird", "noir", "給与", "odile", "okafor", "lee", "acme", "hunter2", "someone",
                 "needs it", "0134", "ghp_", str(tmp_path)):  # fmt: skip
        assert word not in outcome.out.lower()
    assert "Fees stay, by date, in the marsh." in outcome.out and "Left out 4 nodes" in outcome.err
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    other = Place(tmp_path / "other")
    other.kin("import", other.write("e", outcome.out))
    assert {edge["type"] for edge in other.json("show", "open")["edges_out"]} == {"depends_on", "relates_to"}


def test_disguised_mentions_go_too(repo, notes):
    notes.write("Nightjar deal.md", "")
    notes.write("Priya Raman.md", "---\ntype: person\n---\n")
    repo.node("open.md", r"""---
audience: public
deciders: [Nia Brown]
db: {pass: hunter, Authorization: opensesame}
kindex: {prov_why: overheard}
---
[label one](../gone/Nightjar%20deal.md), `[[Nightjar deal|label two]]`, obsidian://open?file=Nightjar%20deal
Priya and Nia agree: lee%40example.com, 06 12 34 56 78, postgres://app:zq%40ss1x@db.example.com
In ~/clients/acme, \\nas\acme\x, vscode://file/home/acme, "/Users/x/My Acme" and /Users/x/Big Acme Files/y.pdf too.

[addendum 2027-01-02 16:34 kim@workbox]
Signed-off-by: Ann Other <ann@example.com>

Kept: ~/.config/app, git@example.com:a/b.git, 1 000 000 000, /api/users, a%20b.
""")  # fmt: skip
    out = repo.kin("export", "--audience", "public").out
    for word in ("nightjar", "label", "priya", "nia", "hunter", "sesame", "overheard", "lee", "56 78", "zq", "acme",
                 "y.pdf", "kim", "workbox", "ann other"):  # fmt: skip
        assert word not in out.lower()
    assert "[path] too." in out
    assert "Kept: ~/.config/app, git@example.com:a/b.git, 1 000 000 000, /api/users, a%20b." in out


def test_a_team_export_has_neither_another_teams_nodes_nor_mistyped_audiences(repo, notes):
    notes.write("a.md", "---\ntitle: Client pricing\naudience: team\nproject: ~/other\n---\n")
    notes.write("b.md", "---\ntitle: For any project\naudience: team\n---\nSee the pay dispute.")
    repo.node("c.md", "---\ntitle: Pay dispute\naudience: privat\n---\n")
    repo.node("d.md", "---\ntitle: Listed\naudience: [private]\n---\n")
    assert [(it["title"], it["content"]) for it in repo.json("export")] == [("For any project", "See the [withheld].")]


def test_an_export_does_not_replace_a_database(home):
    write_database(file := home.root / "kindex.db", [node("a", "A")]).close()
    assert "is a database" in home.kin("export", "--output", file, status=1).err
    assert "is a database" in home.kin("import", file, "--format", "json", status=1).err
    assert home.json("import", file)["created"] == 1


def test_audiences_filters_and_the_limit(home, tmp_path):
    nodes = [node(audience, f"For {audience} only", audience) for audience in ("private", "team", "org", "public")]
    nodes.append(node("gone", "Gone", status="archived"))
    home.kin("import", write_jsonl(tmp_path / "e", nodes, [("org", "team", "blocks", 0.5, "")]))

    def ids(*flags):
        return [record["id"] for record in json.loads(home.kin("export", *flags).out)]

    assert ids() == ["gone", "org", "public", "team"]
    assert ids("graph", "--audience", "org") == ["org", "public"]
    assert ids("--active-only") == ["org", "public", "team"]
    limited = home.kin("export", "--audience", "private", "--limit", "2")
    assert [it["edges"] for it in json.loads(limited.out)] == [[], []] and "left out 3 nodes" in limited.err


def test_a_credential_that_only_its_command_gives_away_is_masked(repo):
    repo.node("db.md", "Connect with `mysql -u root -pOpenSesame shop`.\n")
    assert "-p[secret] shop" in repo.kin("export").out
