from hypothesis import given, settings
from hypothesis import strategies as st

from merge_driver.node import merge_node
from vault.editor import NodeEditor, canonical_text
from vault.node import Edge
from vault.reader import parse_node
from vault.store import Store

STORE = Store("vault", "/v")
BASE = canonical_text(
    {"id": "a", "title": "T", "tags": ["t0", "t1"], "aliases": ["a0"]},
    [Edge("blocks", "n0"), Edge("blocks", "n1")],
    "Text.",
)
EDITS = {
    "tag": lambda editor, n: editor.add_tags([f"t{n}"]),
    "untag": lambda editor, n: editor.remove_tags([f"t{n}"]),
    "link": lambda editor, n: editor.add_edge(Edge("blocks", f"n{n}")),
    "unlink": lambda editor, n: editor.remove_edges(lambda edge: edge.target == f"n{n}"),
    "alias": lambda editor, n: editor.add_members("aliases", [f"a{n}"] * (f"a{n}" not in editor.node.aliases)),
    "unalias": lambda editor, n: editor.remove_members("aliases", lambda member: member == f"a{n}"),
    "path": lambda editor, n: editor.add_members("paths", [f"src/{n}/**"]),
    "state": lambda editor, n: editor.set("state", editor.node.fields.get("state", {}) | {f"s{n}": "on"}),
    "append": lambda editor, n: editor.append(f"Paragraph {n}."),
}
edits = st.lists(st.tuples(st.sampled_from(sorted(EDITS)), st.integers(0, 3)), max_size=5, unique=True)


def edited(steps):
    editor = NodeEditor(BASE, STORE, "a.md")
    for name, number in steps:
        EDITS[name](editor, number)
    return editor.text


def contents(text):
    node = parse_node(text, STORE, "a.md")
    assert node.problems == []
    return {
        *node.aliases,
        *node.texts("paths"),
        *node.fields.get("state", {}),
        *node.tags,
        *(edge.target for edge in node.edges),
        *node.body.strip().split("\n\n"),
    }


@given(edits, edits)
def test_no_addition_is_lost_and_no_removal_undone_whichever_side_is_ours(our_steps, their_steps):
    ours, theirs = edited(our_steps), edited(their_steps)
    merge, swapped = merge_node(BASE, ours, theirs), merge_node(BASE, theirs, ours)
    old, left, right = map(contents, (BASE, ours, theirs))
    assert merge.conflicts == swapped.conflicts == []
    assert contents(merge.text) == (left & right) | (left - old) | (right - old)
    assert merge.text == swapped.text
    assert merge_node(BASE, ours, BASE).text == merge_node(BASE, BASE, ours).text == ours


# Files as people type them: any of these lines, in any order, whether or not they make sense together.
HEADER_LINES = [
    "title: One", "title: 'Two'  # why", "tags: [a, b]", "tags:\n  - b\n  - c", "tags: a, d", "# A comment", "",
    "status: done", "status: in_progress", "own: {x: 1, y: 2}", "own:\n  x: 2\n  z: 3", "list: [1, 2]", "list: [2, 3]",
    'blocks: ["[[n1|why]]"]', 'blocks:\n  - "[[n1]]"\n  - "[[n2]]"', "broken: [",
]  # fmt: skip
BODY_LINES = ["First one. Second one.", "First one. Another one.", "", "- item", "- other item", "# Head", "```", "x()"]
files = st.builds(
    lambda header, body, newline: "\n".join(["---", "id: a", *header, "---", *body, ""]).replace("\n", newline),
    st.lists(st.sampled_from(HEADER_LINES), max_size=5, unique_by=lambda line: line.partition(":")[0]),
    st.lists(st.sampled_from(BODY_LINES), max_size=5),
    st.sampled_from(["\n", "\n", "\r\n"]),
)


@given(files, files)
def test_merging_with_an_unchanged_side_is_the_identity(base, changed):
    assert merge_node(base, changed, base) == merge_node(base, base, changed) == (changed, [])


def meaning(text):
    node = parse_node(text, STORE, "a.md")
    sets = {key: sorted(map(repr, value)) for key, value in node.fields.items() if isinstance(value, list)}
    return node.fields | sets, node.body


@settings(max_examples=300)
@given(files, files, files)
def test_swapping_the_sides_gives_the_same_node(base, ours, theirs):
    merge, swapped = merge_node(base, ours, theirs), merge_node(base, theirs, ours)
    assert sorted(merge.conflicts) == sorted(swapped.conflicts)
    assert ("<<<<<<< ours" in merge.text) == bool(merge.conflicts)
    assert merge.conflicts or meaning(merge.text) == meaning(swapped.text)
