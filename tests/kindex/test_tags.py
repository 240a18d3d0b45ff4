from support import Repository


def test_a_tags_life(repo, notes, home):
    tag = repo.json(
        "tag", "start", "auth", "--focus", "OAuth flow", "--remaining", "tokens,tests", "--description", "Why"
    )
    assert tag["file"].startswith(str(home.root / ".kindex/vault"))
    assert repo.json("tag", "update", "--done", "Tokens", "--add-remaining", "docs")["remaining"] == ["tests", "docs"]
    assert repo.json("tag", "segment", "--focus", "Storage", "--summary", "Flow designed")["focus"] == "Storage"
    assert repo.json("tag", "pause", "--summary", "Waiting")["status"] == "paused"
    assert "no active" in repo.kin("tag", "segment", status=1).err
    assert "Storage" in repo.kin("tag", "resume").out
    ended = repo.json("tag", "end", "--summary", "Done")
    assert [note.partition(" ")[2] for note in ended["notes"].split("\n\n")] == [
        "Segment (OAuth flow): Flow designed", "Paused (Storage): Waiting", "Ended (Storage): Done",
    ]  # fmt: skip
    assert repo.json("tag", "show", "auth") == ended == repo.json("tag", "list", "--status", "completed")[0]
    assert repo.json("tag", "start", "auth")["token"] != ended["token"]
    assert ".kin/nodes" not in repo.git("status", "--porcelain", "-uall")


def test_one_is_active_for_each_project_and_name(repo):
    other = Repository.create(repo.root.parent / "other")
    for place, name in ((repo, "auth"), (other, "auth"), (repo, "billing")):
        place.kin("tag", "start", name)
    assert "active already" in repo.kin("tag", "start", "AUTH", status=1).err
    assert "billing, auth" in repo.kin("tag", "end", status=2).err
    assert (len(repo.json("tag")), len(repo.json("tag", "list", "--project"))) == (3, 2)
    other.kin("tag", "end")
    assert repo.json("tag", "show", "auth")["status"] == "active"
    assert "no tag 'nope'" in repo.kin("tag", "resume", "nope", status=1).err


def test_resuming_keeps_to_its_bytes(repo):
    repo.kin("tag", "start", "naïve", "--focus", "é" * 100)
    assert [len(repo.kin("tag", "resume", "--tokens", budget).out.encode()) <= budget for budget in (0, 7, 50)] == [
        True
    ] * 3
