import pytest

from kindex.ingest.decision_records import decisions
from kindex.ingest.notes import note
from trackers import counts


def nygard(title, status):
    return f"# {title}\n\nDate: 2024-03-05\n\n## Status\n\n{status}\n\n## Context\n\nThe last idea was rejected.\n"


def read(**texts):
    files = {f"/adr/{name[1:].replace('_', '-')}.md": text for name, text in texts.items()}
    return list(decisions({file: note(file, text) for file, text in files.items()}).values())


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (nygard("1. A", "Accepted"), "active"),
        (nygard("1. A", "**Proposed**"), "open-question"),
        (nygard("1. A", "Rejected, as the accepted plan is cheaper"), "archived"),
        (nygard("1. A", "Proposed\n\nApproved by: nobody yet"), "open-question"),
        (nygard("1. A", "Accepted\n\n**Superseded by:** None"), "active"),
        (nygard("1. A", "Not accepted"), "archived"),
        (nygard("1. A", "~~Accepted~~ Deprecated"), "deprecated"),
        (nygard("1. A", "- 2024-03-05: Proposed\n- 2024-04-01: Accepted"), "active"),
        (nygard("1. A", "Accepted\n\nAmended by [2. Rejected orders](0002-b.md)"), "active"),
        (nygard("1. A", "Proposed\n\nAmended by [2. B](0002-b.md)"), "open-question"),
        (nygard("1. A", "Accepted, partially superseded by ADR-2"), "active"),
        (nygard("1. A", "<!-- Accepted -->\nVorgeschlagen"), "open-question"),
        (nygard("1. A", "- [x] Proposed\n- [ ] Accepted"), "open-question"),
        (nygard("1. A", "Proposed | Accepted | Deprecated"), "open-question"),
        ("# A\n\n* Status: rejected <!-- optional -->\n* Date: 2024-03-05\n\n## Context\n", "archived"),
        ("# A\n\n**Status:** ✅ Accepted\n**Date:** 5 March 2024\n", "active"),
        ("# A\n\n| Status | Draft |\n|---|---|\n| Date | 2024-03-05 |\n", "open-question"),
        ("# A\n\n| Date | Status |\n|---|---|\n| 2024-03-05 | Rejected |\n", "archived"),
        ("# A\n\n## Metadata\n\n- **Status**: Proposed\n- **Date**: 2024-03-05\n", "open-question"),
        ("---\nstatus: superseded by ADR-0123\ndate: 2024-03-05\n---\n# A\n", "superseded"),
        ("---\ndate: '2024-03-05'\n---\n# A\n\n## Decision Outcome\n", "active"),
        ("A\n=\n\nDate: 2024-03-05\n\nStatus\n------\n\nRejected\n", "archived"),
        ("= A\n\nDate: 2024-03-05\n\n== Status\n\nRejected\n", "archived"),
    ],
)
def test_the_status_and_date_are_read_in_each_form(text, status):
    [found] = read(_0001_a=text)
    assert (found.fields["status"], found.fields["created"]) == (status, "2024-03-05T00:00:00Z")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (nygard("A", "Superceded by [2. B](0002-b.md)"), nygard("B", "Accepted\n\nSupercedes [1. A](0001-a.md)")),
        (nygard("A", "Accepted"), nygard("B", "Accepted. Supersedes ADR 7 (caching) and ADR-0001")),
        ("---\nstatus: superseded by ADR-0002\n---\n# A\n", "# B\n"),
        ("---\nsuperseded_by: 2\n---\n# A\n", "# B\n"),
        ("# A\n", "---\nsupersedes: ['[[0001-a]]']\n---\n# B\n"),
        ("# A\n\n- Status: superseded by [b](0002-b.md)\n", "# B\n\n- Status: accepted\n"),
        ("# A\n", "# B\n\n- Status: accepted\n\n## Links\n\n- Supersedes [a](0001-a.md)\n"),
    ],
)
def test_either_record_may_tell_of_a_supersession(old, new):
    first, second = read(_0001_a=old, _0002_b=new)
    assert (first.fields["status"], first.supersedes) == ("superseded", [])
    assert (second.fields["status"], second.supersedes) == ("active", ["/adr/0001-a.md"])


@pytest.mark.parametrize(
    "status",
    [
        "Proposed\n\nSupersedes ADR-1",
        "Rejected. Supersedes ADR-1",
        "Accepted. Partly supersedes ADR-1",
        "Accepted. Supersedes ADR-1 §2",
    ],
)
def test_a_record_stands_until_it_is_wholly_replaced(status):
    first, second = read(_0001_a=nygard("A", "Accepted"), _0002_b=nygard("B", status))
    assert (first.fields["status"], second.supersedes) == ("active", [])


def test_with_no_place_only_the_projects_records_are_taken(repo):
    assert "no folder of decision records" in repo.kin("ingest", "files", status=1).err
    repo.write(".adr-dir", "design/log\n")
    repo.write("design/log/0001-a.md", nygard("Configured", "Accepted"))
    repo.write("docs/decisions/20240305-template-engine.md", "# Usual\n")
    for path in ("README.md", "docs/decisions/README.md", "docs/decisions/adr-template.md", "vendor/x/adr/0001-c.md"):
        repo.write(path, nygard("Not wanted", "Accepted"))
    assert counts(repo, "files") == {"added": 2}
    assert sorted(repo.titles("list", "--type", "decision")) == ["Configured", "Usual"]

    counts(repo, "files", "README.md")
    (repo.root / "docs/decisions").rename(repo.root / "docs/adr")
    assert counts(repo, "files") == {"renamed": 1, "unchanged": 1}
    assert [folder.name for folder in (repo.root / ".kin/nodes/files/docs").iterdir()] == ["adr"]


def test_a_new_record_retires_the_one_that_it_supersedes(repo):
    repo.write("doc/adr/0001-mysql.md", nygard("Use MySQL", "Accepted"))
    counts(repo, "files")
    repo.write("doc/adr/0002-postgres.md", nygard("Use Postgres", "Accepted\n\nSupersedes [1](0001-mysql.md)"))
    assert counts(repo, "files") == {"added": 1, "updated": 1}
    assert counts(repo, "files", "doc/adr/0001-mysql.md") == {"unchanged": 1}
    [edge] = [it for it in repo.json("show", "Use Postgres")["edges_out"] if it["type"] == "supersedes"]
    assert edge["to_title"] == "Use MySQL" and repo.titles("list") == ["Use Postgres"]
    assert "0 errors, 0 warnings" in repo.kin("lint").out


def test_agents_are_not_told_that_a_proposal_holds(repo):
    for number, (tool, status) in enumerate({"yarn": "Accepted", "pnpm": "Proposed", "bun": "Rejected"}.items()):
        repo.write(f"docs/adr/000{number}-{tool}.md", nygard(f"Never run `{tool} install`", status))
    counts(repo, "files")
    told = [
        tool for tool in ("yarn", "pnpm", "bun") if "Never" in repo.kin("check", "--command", f"{tool} install").out
    ]
    assert told == ["yarn"]
    briefing = repo.kin("prime").out
    assert "not in force] Never run `pnpm" in briefing and "bun" not in briefing
