import apsw
import pytest


def test_lint_gives_each_error_its_file_and_line(repo):
    files = {
        "broken.md": ("---\nid: a\ntitle: A: b\n---\n", "broken-header", 3),
        "doubled.md": ("---\ntags: a\ntags: b\n---\n", "doubled-key", 3),
        "twin1.md": ("---\nid: twin\n---\n", "duplicate-id", 2),
        "twin2.md": ("---\ntitle: T\nid: twin\n---\n", "duplicate-id", 3),
        "markers.md": ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", "conflict", 2),
        "value.md": ("---\ntype: decison\n---\n", "bad-value", 2),
        "private.md": ("---\naudience: private\n---\n", "private-in-repository", 2),
    }
    for name, (text, _, _) in files.items():
        repo.node(name, text)
    found = {
        (item["file"].rpartition("/")[2], item["code"], item["line"], item["severity"])
        for item in repo.json("lint", status=1)
    }
    assert found == {(name, code, line, "error") for name, (_, code, line) in files.items()}
    assert (
        ".kin/nodes/value.md:2: error: 'decison' is not a known type. Did you mean 'decision'?"
        in repo.kin("lint", status=1).out
    )


def test_lint_only_warns_of_links_and_names(repo):
    repo.write("docs/guide.md", "")
    repo.node("a.md", "[guide](../../docs/guide.md)\n[[Nowhere]] [[same]]")
    for name in ("x/same.md", "y/same.md", "why?.md"):
        repo.node(name, "")
    assert [(item["code"], item["line"]) for item in repo.json("lint")] == [
        ("unresolved-link", 2),
        ("ambiguous-link", 2),
        ("unportable-name", 1),
    ]


def test_a_vaults_errors_do_not_fail_a_repositorys_lint(repo, notes):
    notes.write("a.md", "---\na: [\n---\n")
    assert "--graph global" in repo.kin("lint").err
    repo.kin("lint", "--graph", "global", status=1)


@pytest.mark.parametrize(
    "tampering", ["UPDATE nodes SET title = 'Wrong'", "INSERT INTO terms(terms) VALUES('delete-all')"]
)
def test_doctor_finds_a_wrong_cache_and_repairs_it(home, repo, tampering):
    repo.add("Quokka")
    assert repo.json("doctor")["healthy"]
    (cache,) = (home.root / ".kindex/cache").glob("repository-*.db")
    database = apsw.Connection(str(cache))
    database.execute(tampering)
    database.close()
    before = repo.snapshot()
    assert not repo.json("doctor")["healthy"]
    assert repo.json("doctor", "--fix")["fixes_applied"] == 1
    assert (repo.titles("search", "quokka"), repo.snapshot()) == (["Quokka"], before)


def test_doctor_registers_the_driver_in_a_clone(repo):
    repo.commit()
    clone = repo.clone("clone")
    assert "setup-merge" in clone.kin("status").err
    assert "not registered" in clone.json("doctor")["issues"][0]
    clone.kin("doctor", "--fix")
    assert clone.json("doctor")["healthy"]
