from hypothesis import given
from hypothesis import strategies as st

from merge_driver.node import merge_node
from vault.editor import NodeEditor, canonical_text
from vault.node import Edge
from vault.reader import parse_node
from vault.store import Store

STORE = Store("vault", "/v")
BASE = canonical_text(
    {"id": "a", "title": "T", "tags": ["t0", "t1"]}, [Edge("blocks", "n0"), Edge("blocks", "n1")], "Text."
)
EDITS = {
    "tag": lambda editor, n: editor.add_tags([f"t{n}"]),
    "untag": lambda editor, n: editor.remove_tags([f"t{n}"]),
    "link": lambda editor, n: editor.add_edge(Edge("blocks", f"n{n}")),
    "unlink": lambda editor, n: editor.remove_edges(lambda edge: edge.target == f"n{n}"),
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
    return {*node.tags, *(edge.target for edge in node.edges), *node.body.strip().split("\n\n")}


@given(edits, edits)
def test_no_addition_is_lost_and_no_removal_undone_whichever_side_is_ours(our_steps, their_steps):
    ours, theirs = edited(our_steps), edited(their_steps)
    merge, swapped = merge_node(BASE, ours, theirs), merge_node(BASE, theirs, ours)
    old, left, right = map(contents, (BASE, ours, theirs))
    assert merge.conflicts == swapped.conflicts == []
    assert contents(merge.text) == (left & right) | (left - old) | (right - old)
    assert merge.text == swapped.text
    assert merge_node(BASE, ours, BASE).text == merge_node(BASE, BASE, ours).text == ours
