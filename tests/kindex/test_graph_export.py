"""kin graph export."""

import html
import json
import re

import networkx
import pydot
import pytest

FORMATS = ("mermaid", "dot", "graphml")
TITLES = [
    'say "hi" [x] {y} (z) | a', "<b>bold</b> &amp; #35;", "end", "%%{init: {}}%%", "back\\slash \\N \\",
    "`code` _it_ fa:fa-user $$x$$", "1. direction TB", "a --> b; ]]> 完了",
]  # fmt: skip


def chain(repo, *headers):
    """n0 links to n1, and so on."""
    for number, header in enumerate(headers):
        repo.node(f"n{number}.md", f"---\nid: n{number}\n{header}\n---\n[[n{number + 1}]]\n")


def exported(repo, *arguments):
    return networkx.parse_graphml(repo.kin("graph", "export", "--format", "graphml", *arguments).out)


def mermaid_labels(text):
    labels = re.findall(r'(?m)^  n\d+\["(.*)"\]$', text)
    assert not any(re.search(r'["<>&%`$:\\\[\]|]|direction ', label) for label in labels)
    return [re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label) for label in labels]


def dot_labels(text):
    (graph,) = pydot.graph_from_dot_data(text)
    labels = (node.get_label() for node in graph.get_nodes() if node.get_label())
    return [html.unescape(re.sub(r"\\(.)", lambda it: " " if it[1] == "n" else it[1], label[1:-1])) for label in labels]


def graphml_labels(text):
    return [label for _, label in networkx.parse_graphml(text).nodes(data="label")]


@pytest.mark.parametrize(
    ("form", "read"), [("mermaid", mermaid_labels), ("dot", dot_labels), ("graphml", graphml_labels)]
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_titles_stay_text(repo, form, read):
    chain(repo, *(f"title: {json.dumps(title)}" for title in [*TITLES, "two\nlines \x1b\uffff"]))
    repo.kin("graph", "export", "--format", form, "--output", "out")
    assert read((repo.root / "out").read_text()) == [*TITLES, "two lines \ufffd\ufffd"]
    assert repo.kin("graph", "export", "--format", form).out == (repo.root / "out").read_text()


@pytest.mark.parametrize("form", FORMATS)
def test_a_private_node_leaves_no_trace(repo, form):
    first, second = repo.add("Alpha"), repo.add("Beta")
    before = [repo.kin("graph", "export", "--format", form, *around) for around in ([], [first, "--hops", 2])]
    secret = repo.add("Quokka", "--audience", "private")
    repo.kin("link", first, secret)
    repo.kin("link", secret, second)
    after = [repo.kin("graph", "export", "--format", form, *around) for around in ([], [first, "--hops", 2])]
    assert [it.out for it in after] == [it.out for it in before]
    assert all("Left out 1 node" in it.err for it in after) and not any(it.err for it in before)
    assert "--audience private" in repo.kin("graph", "export", secret, status=1).err
    assert "Quokka" in repo.kin("graph", "export", "--format", form, "--audience", "private").out


def test_an_audience_sees_its_own_nodes_and_the_wider_ones(repo):
    chain(repo, *(f"audience: {audience}" for audience in ("public", "org", "team", "private")))
    seen = [list(exported(repo, "--audience", audience)) for audience in ("public", "org", "team", "private")]
    assert seen == [["n0"], ["n0", "n1"], ["n0", "n1", "n2"], ["n0", "n1", "n2", "n3"]]


def test_hops_and_filters(repo):
    chain(repo, "type: decision", "type: decision\ntags: [db]", "tags: [db]", "", "status: archived", "type: session")
    repo.kin("link", "n3", "n0", "depends_on", "--weight", "0.8")
    assert list(exported(repo)) == ["n0", "n1", "n2", "n3"]
    assert exported(repo).edges["n3", "n0"] == {"relation": "depends_on", "weight": 0.8}
    assert list(exported(repo, "n1")) == ["n0", "n1", "n2"]
    assert list(exported(repo, "n1", "--hops", 5, "--include-archived")) == ["n0", "n1", "n2", "n3", "n4"]
    assert list(exported(repo, "n3", "--hops", 5, "--limit", 3)) == ["n0", "n2", "n3"]
    assert list(exported(repo, "--type", "decision").edges) == [("n0", "n1")]
    assert list(exported(repo, "--tags", "db").edges) == [("n1", "n2")]
    assert "Did you mean 'decision'?" in repo.kin("graph", "export", "--type", "decisions", status=2).err
    assert "needs a node" in repo.kin("graph", "export", "--hops", 2, status=2).err


def test_two_files_with_one_id_are_two_nodes(repo):
    for name in "ab":
        repo.node(f"{name}.md", "---\nid: same\n---\n")
    assert len(exported(repo)) == 2


@pytest.mark.parametrize(("count", "title", "links"), [(40, "Short", 40), (150, "<" * 100, 0)])
def test_mermaid_is_cut_to_what_it_can_draw(repo, count, title, links):
    for number in range(count):
        repo.node(f"n{number}.md", f"---\ntitle: '{title}'\n---\n" + " ".join(f"[[n{n}]]" for n in range(links)))
    cut = repo.kin("graph", "export")
    assert 0.9 < max(cut.out.count("-->") / 500, len(cut.out) / 50_000) <= 1
    assert f"of {count} nodes" in cut.err
    whole = repo.kin("graph", "export", "--limit", count)
    assert len(mermaid_labels(whole.out)) == count and "maxEdges" in whole.err


def test_output_follows_the_files_name_and_spares_nodes(repo):
    chain(repo, "")
    assert repo.json("graph", "export", "--output", "graph.gv")["format"] == "dot"
    before = repo.snapshot()
    assert "a node's file" in repo.kin("graph", "export", "--output", ".kin/nodes/n0.md", status=1).err
    assert "not a plain file" in repo.kin("graph", "export", "--output", ".kin", status=1).err
    assert repo.snapshot() == before
