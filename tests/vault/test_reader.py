import pytest

from vault.reader import parse_node, read_node
from vault.store import Store

SHARED, VAULT = Store("repository", "/r/.kin/nodes", ".kin/nodes/"), Store("vault", "/v")
CLEAN = """---
id: 7f3a9c21b0de
type: decision
title: Use Postgres
tags:
  - infra
  - billing
aliases:
  - PG
expires: 2027-03-01
depends_on:
  - "[[Order schema]]"
---
Orders need transactions.
"""


def read(text, store=SHARED, path="note.md"):
    return parse_node(text, store, path)


def meaning(node):
    edges = [(edge.type, edge.target, edge.why) for edge in node.edges]
    return node._replace(fields={}, edges=edges, body=node.body.replace(" #billing", "").strip())


def codes(node):
    return [(problem.code, problem.line) for problem in node.problems]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nid", "\ufeff---\nid"),
        ("\n", "\r\n"),
        ("---\nid", "\n  \n---\nid"),
        ("---\n", "---  \n"),
        ("tags:", "Tags:"),
        ("tags:", "tag:"),
        ("tags:", "domains:"),
        ("aliases:\n  - PG", "alias: PG"),
        ("aliases:\n  - PG", "AKA: [PG]"),
        ("type: decision", "Type: Decision"),
        ("depends_on:", "Depends-On:"),
        ("\n  - infra\n  - billing", " infra, billing"),
        ("\n  - infra\n  - billing", " infra billing"),
        ("\n  - infra\n  - billing", ' "#infra #billing"'),
        ("\n  - infra\n  - billing", " #infra #billing"),
        ("\n  - infra\n  - billing", "\n  - #infra\n  - #billing"),
        ("\n  - infra\n  - billing", " [infra, billing, Infra]"),
        ("\n  - infra\n  - billing", "\n- infra\n-\n- billing"),
        ('"[[Order schema]]"', "[[Order schema]]"),
        ('\n  - "[[Order schema]]"', " [[Order schema]] # why"),
        ('\n  - "[[Order schema]]"', " [[[Order schema]]]"),
        ('\n  - "[[Order schema]]"', " Order schema"),
        ("2027-03-01", "2027/03/01"),
        ("2027-03-01", "1 March 2027"),
        ("2027-03-01", "March 1st, 2027"),
        ("2027-03-01", '"2027-03-01"'),
        ("2027-03-01", "2027-03-01T10:00:00+02:00"),
    ],
)
def test_a_file_as_people_write_it_gives_the_same_node(old, new):
    assert old in CLEAN
    assert meaning(read(CLEAN.replace(old, new))) == meaning(read(CLEAN))


def test_inline_tags_count_outside_code_and_links():
    body = (
        "#one and #two/three, not `#code`, a#b, #123, #ff0000, \\#no or [#x](https://x.test/#y)\n\n```\n#fenced\n```\n"
    )
    assert read(body).tags == ["one", "two/three"]


def test_an_issue_number_in_a_title_is_no_comment():
    assert read("---\ntitle: Fix #42 and #7 now # a comment\n---\n").title == "Fix #42 and #7 now"


def test_values_are_text_as_typed():
    node = read("---\nid: 00123456\ntitle: no\ntags: [2031, no]\ncontent: x\nhandler: y\n---\n")
    assert (node.id, node.title, node.tags, node.problems) == ("00123456", "no", ["2031", "no"], [])


@pytest.mark.parametrize("store", [SHARED, VAULT])
def test_an_ambiguous_date_is_named(store):
    node = read("---\ntitle: T\nexpires: 03/04/2027\n---\n", store)
    assert node.expires == ""
    assert node.problems[0].line == 3
    assert "'03/04/2027' is ambiguous" in node.problems[0].message


@pytest.mark.parametrize(
    ("typed", "day"), [("25/04/2027", "2027-04-25"), ("04/04/2027", "2027-04-04"), ("March 2027", ""), ("soon", "")]
)
def test_a_date_needs_exactly_one_reading(typed, day):
    assert read(f"---\nexpires: {typed}\n---\n").expires == day


def test_any_markdown_file_is_a_node():
    assert read("\n# Heading #\ntext").title == "Heading"
    node = read("text\n# Later", path="a/My note.md")
    assert (node.title, node.type, node.audience) == ("My note", "document", "team")
    assert node.id == read("other", Store("repository", "/clone/.kin/nodes", ".kin/nodes/"), "a/My note.md").id
    assert node.id != read("text", VAULT, "a/My note.md").id


def test_a_vault_may_use_our_keys_in_its_own_way():
    text = '---\ntype:\n  - "[[Books]]"\nstatus: Done\nauthor: ["[[Ann]]"]\ncreated: {{date}}\nweight: 80kg\n---\n'
    node = read(text, VAULT)
    assert (node.type, node.status, node.problems) == ("document", "active", [])
    assert [edge.target for edge in node.edges] == ["Books", "Ann"]
    assert {code for code, _ in codes(read(text))} == {"bad-value"}


def test_links_come_from_prose_tables_and_other_keys_but_not_code():
    node = read(
        "---\nparent: [[Up: top]], [[Side]]\n---\n"
        "- Moved [[Queue]] behind ![[Gateway#Top|it]] ![[cat.png]] `[[code]]` [doc](sub/a%20b.md) [web](https://x.test/a.md)\n\n"
        "| a |\n|---|\n| [[Retry plan\\|plan]] |\n\n```\n[[fenced]]\n```\n"
    )
    assert [(edge.target, edge.line) for edge in node.edges] == [
        ("Up: top", 2), ("Side", 2), ("Queue", 4), ("Gateway", 4), ("sub/a b.md", 4), ("Retry plan", 8),
    ]  # fmt: skip
    assert {edge.type for edge in node.edges} == {"relates_to"}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("title: Cache: when to flush", "needs quotes"),
        ('title: "open', "not closed"),
        ("owner: [@pat]", "'@' needs quotes"),
    ],
)
def test_a_broken_header_keeps_the_nodes_identity_and_body(line, reason):
    node = read(f"---\nid: abc\ntype: constraint\n{line}\n---\nStill here\n")
    assert (node.id, node.type, node.body) == ("abc", "constraint", "Still here\n")
    assert codes(node) == [("broken-header", 4)]
    assert reason in node.problems[0].message


def test_doubled_keys_and_unclosed_headers_are_damage():
    assert codes(read("---\ntags: a\nx: 1\nTags: b\n---\n")) == [("doubled-key", 4)]
    assert codes(read("---\nid: a\n\nbody\n")) == [("broken-header", 1)]
    assert codes(read("---\rid: a\r---\r")) == [("broken-header", 1)]
    assert codes(read("---\n\nJust a rule above some text.\n")) == []


def test_conflict_markers_are_found_unless_quoted():
    markers = "<<<<<<< HEAD\ntitle: A\n=======\ntitle: B\n>>>>>>> other\n"
    node = read(f"---\nid: a\n{markers}---\nbody\n")
    assert (node.title, codes(node)) == ("A", [("conflict", 3)])
    assert read(f"text\n{markers}").conflicted
    assert not read(f"```\n{markers}```\nHeading\n=======\n").conflicted


def test_toml_json_and_yaml_files():
    assert read('+++\ntitle = "T"\ntags = ["a"]\n+++\nbody').tags == ["a"]
    assert read('{\n"title": "T"\n}\nbody').title == "T"
    node = read("id: a\ncontent: |\n  See [[B]].\n", path="a.yaml")
    assert (node.body, node.edges[0].target) == ("See [[B]].\n", "B")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"x" * (16 * 2**20 + 1), "16 MB"),
        (b"caf\xe9", "not UTF-8"),
        (b"---\na: " + b"x" * 300_000 + b"\n---\n", "256 KB"),
        (b"---\na: " + b"[" * 100_000 + b"\n---\n", "32 levels"),
        (f"---\n{LAUGHS}---\n".encode(), "without bound"),
    ],
    ids=["file", "encoding", "header", "nesting", "aliases"],
)
def test_limits(data, reason):
    assert reason in read_node(data, SHARED, "a.md").damage.message
