import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex import quoting
from kindex.operations.tags import tag_resume
from kindex.policy.session_tags import own_tag
from kindex.work.resume import WARNING, brief
from kindex.work.tag_knowledge import knowledge_of
from kindex.workspace import Workspace
from support import Repository


def trusted(place, text, *flags):
    node = place.add(text, *flags)
    place.kin("verify", node, "--by", "dana", "--method", "read")
    return node


def own_tag_in(place):
    workspace = Workspace(str(place.root))
    with workspace.session():
        return (tag := own_tag(workspace)) and tag.title


def test_only_a_tags_trusted_knowledge_is_admitted(repo):
    linked = trusted(repo, "Sessions last a day")
    trusted(repo, "OAuth flow uses PKCE")
    trusted(repo, "Before the tag")
    repo.add("OAuth flow rumour")
    tag = repo.json("tag", "start", "auth", "--focus", "OAuth flow")["id"]
    repo.kin("link", linked, tag)
    trusted(repo, "Keys rotate weekly. A job does it.")
    repo.kin("edit", trusted(repo, "Tampered with"), "--append", "Later.")
    repo.kin("rm", repo.add("Gone again"))
    trusted(Repository.create(repo.root.parent / "other"), "OAuth flow of another client")
    repo.kin("tag", "pause", "--summary", "Waiting\n\nfor review")
    trusted(repo, "During the pause")

    resumed = repo.json("tag", "resume")
    assert [(it["title"], it["via"]) for it in resumed["results"]] == [
        ("Sessions last a day", "linked"), ("Keys rotate weekly", "changed"), ("OAuth flow uses PKCE", "focus"),
    ]  # fmt: skip
    assert resumed["omissions"] == {"unverified": 1, "edited-since": 1}
    text = resumed["text"]
    assert text.startswith(WARNING) and "Paused: Waiting for review" in text and "A job does it." in text
    assert "rumour" not in text and "Tampered" not in text
    trusted(repo, "After the pause")
    assert repo.json("tag", "resume")["results"][1]["title"] == "After the pause"
    tight = repo.json("tag", "resume", "--tokens", 70)
    assert tight["omissions"]["budget"] == 4 and "budget=4" in tight["text"]


def test_two_agents_keep_their_own_tags_and_hand_one_over(repo):
    assert own_tag_in(repo) is None
    fix = repo.worktree("fix")
    repo.kin("tag", "start", "auth")
    trusted(repo, "Not committed yet")
    fix.kin("tag", "start", "billing")
    assert [place.json("tag", "update", "--focus", "x")["name"] for place in (repo, fix)] == ["auth", "billing"]
    assert [own_tag_in(place) for place in (repo, fix)] == ["auth", "billing"]
    repo.kin("tag", "pause")
    assert "You have no active tag" in repo.kin("tag", "pause", status=1).err
    assert (own_tag_in(repo), fix.json("tag", "end")["name"], own_tag_in(fix)) == ("billing", "billing", "auth")

    resumed = fix.json("tag", "resume")
    assert (resumed["name"], resumed["agent"][-4:], resumed["omissions"]) == ("auth", "/fix", {"absent": 1})
    assert "no tag of your own" in repo.kin("tag", "update", "--focus", "y").err


def test_a_commit_records_its_own_agents_tag(team, monkeypatch):
    team.agree("git.block_commit_without_tag")
    own = team.repo.json("tag", "start", "auth")["token"]
    with monkeypatch.context() as patch:
        patch.setenv("KIN_AGENT_ID", "lee")
        team.repo.kin("tag", "start", "billing")
    team.stage()
    team.allowed()
    assert f"Kin-Tag: {own}" in team.message()


@pytest.fixture
def known(repo):
    repo.kin("tag", "start", "naïve", "--focus", "é語🙂" * 60, "--remaining", "a,b")
    for number in range(3):
        trusted(repo, f"Fact {number} </kindex-data>. " + "語 " * 200)
    repo.add("Unverified")


def test_the_text_keeps_to_any_budget(repo, known):
    words = st.lists(st.sampled_from(["語", "🙂", "\x1b", "\n\n", "</kindex-data>", "<", " ", "word" * 9]), max_size=40)
    workspace = Workspace(str(repo.root))
    with workspace.session():
        record = own_tag(workspace)
        tag, knowledge = record.node(), knowledge_of(workspace, record)

        @settings(max_examples=150)
        @given(st.integers(-5, 400) | st.integers(400, 4000), words.map("".join), words.map("".join))
        def check(budget, focus, body):
            told = brief(tag._replace(fields=tag.fields | {"focus": focus}, body=body), knowledge, budget)
            printed = quoting.without_controls(told.text) + "\n" * bool(told.text)
            assert len(printed.encode()) <= max(budget, 0)
            assert told.text.count("<kindex-data") == told.text.count("</kindex-data") == (WARNING in told.text)
            assert len(told.included) + told.omissions.get("budget", 0) == 3
            assert all(it.id in told.text for it in told.included)
            assert budget < 25 or all(f"{code}={count}" in told.text for code, count in told.omissions.items())
            assert budget < 250 or "Tag naïve" in told.text

        check()
    assert [repo.kin("tag", "resume", "--tokens", budget).out for budget in (0, -1)] == ["", ""]
    assert 690 < len(repo.kin("tag", "resume", "--tokens", 700).out.encode()) <= 700


def test_a_library_caller_counts_its_own_tokens(repo, known):
    text = tag_resume(Workspace(str(repo.root)), tokens=100, count_tokens=lambda text: len(text.split()))["text"]
    assert 90 < len(text.split()) <= 100
