import difflib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from vault.editor import NodeEditor, canonical_text
from vault.errors import KinError
from vault.names import file_name, portability_fault
from vault.node import Edge
from vault.reader import parse_node
from vault.store import Store
from vault.yaml_emit import mapping_lines
from vault.yaml_patch import patch
from vault.yaml_tree import parse_mapping

STORE = Store("vault", "/v")
awkward = st.sampled_from(
    ["no", "007", "1e3", "~", "a: b", "- x", "#c", "[[a|b]]", "'", '"', "---", " ", "é", "\n", "{{x}}"]
)
texts = st.one_of(st.text(max_size=12), st.lists(awkward, max_size=3).map("".join))
keys = st.text("abc:# é", min_size=1, max_size=3)
values = st.recursive(
    texts, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
)
headers = st.dictionaries(keys, values, max_size=4)


def editor_of(text, path="note.md"):
    return NodeEditor(text, STORE, path)


@given(headers)
def test_what_we_write_reads_back_the_same_here_and_in_a_typed_reader(header):
    text = "".join(line + "\n" for line in mapping_lines(header))
    assert parse_mapping(text).value == header
    assert (yaml.safe_load(text) or {}) == header


@given(headers, headers, st.sampled_from([None, True, False]), st.sampled_from(["\n", "\r\n"]))
def test_any_header_can_be_patched_into_any_other(old, new, flow, newline):
    if flow is None:
        text = "".join(line + "\n" for line in mapping_lines(old))
    else:
        text = yaml.safe_dump({"x": old}, default_flow_style=None if flow else False, allow_unicode=False)
        new = {"x": new}
    text = ("# kept\n" + text).replace("\n", newline)
    patched = patch(text, new, newline)
    assert parse_mapping(patched).value == new
    assert "# kept" in patched


@given(
    texts.filter(str.strip),
    st.text(max_size=40),
    texts,
    st.sampled_from(["blocks", "my_own"]),
    st.none() | st.just(0.8),
)
def test_a_new_node_round_trips(title, body, why, edge_type, weight):
    edge = Edge(edge_type, "other", why, weight)
    text = canonical_text({"title": title, "id": "00123456", "tags": ["a", "2031"]}, [edge], body)
    node = parse_node(text, STORE, "n.md")
    assert (node.id, node.fields["title"], node.tags[:2]) == ("00123456", title, ["a", "2031"])
    assert [found._replace(line=0) for found in node.edges if found.declared] == [edge]
    assert node.body.rstrip("\r\n") == body.replace("\r\n", "\n").rstrip("\r\n").replace("\r\n", "\n")
    assert canonical_text(node.fields, [], text.split("\n---\n", 1)[1].replace("\r\n", "\r\r\n")) == text


@given(
    st.lists(
        st.sampled_from(
            [
                "---",
                "\n",
                "\r\n",
                "a: b",
                "tags:",
                " - x",
                "\ufeff",
                "+++",
                "{",
                "}",
                "[[",
                "]]",
                "\t",
                "é",
                "\x00",
                "&a ",
                "*a",
                "? ",
                "|",
            ]
        )
    )
)
def test_any_text_reads_without_failing_and_is_kept_to_the_byte(pieces):
    text = "".join(pieces)
    editor = editor_of(text)
    assert editor.node.title
    assert editor.text == text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tags:\n    - a # why\n", "tags:\n    - a # why\n    - new\n"),
        ("Tags:\n- a\n- \nnext: 1\n", "Tags:\n- a\n- \n- new\nnext: 1\n"),
        ("tags: [a,'b'] # c\n", "tags: [a,'b',new] # c\n"),
        ("tags: []\n", "tags: [new]\n"),
        ("tags: # none yet\nz: 1\n", "tags: # none yet\n  - new\nz: 1\n"),
        ("tags: a, b\n", "tags: a, b, new\n"),
        ("tags: a b\n", "tags: a b new\n"),
        ("tags: #a #b\n", 'tags: "#a #b new"\n'),
        ("domains: [a]\n", "domains: [a, new]\n"),
        ("title: 'é 😀' # ask\nreview_by: sam\n", "title: 'é 😀' # ask\ntags:\n  - new\nreview_by: sam\n"),
        ("title: >\n  long\n\n# end\n", "title: >\n  long\ntags:\n  - new\n\n# end\n"),
    ],
)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff\n", "\r\n")])
def test_adding_a_tag_patches_only_what_it_must(old, new, start, newline):
    def file(header):
        return f"{start}---\n{header}---\nBody".replace("\n", newline)

    editor = editor_of(file(old))
    editor.add_tags(["new"])
    assert editor.text == file(new)
    editor.add_tags(["NEW"])
    assert editor.text == file(new)
    editor.remove_tags(["new"])
    assert editor.node.tags == editor_of(file(old)).node.tags


def test_a_header_is_added_to_a_file_without_one():
    editor = editor_of("\ufeff# Title\r\n")
    editor.add_tags(["a"])
    assert editor.text == "\ufeff---\r\ntags:\r\n  - a\r\n---\r\n# Title\r\n"


@pytest.mark.parametrize(
    "text",
    ['---\ntitle: "open\n---\n', "---\na: 1\na: 2\n---\n", "+++\na = 1\n+++\n", "---\ntags: &t [a]\nb: *t\n---\n"],
)
def test_a_header_that_cannot_be_patched_safely_is_refused(text):
    editor = editor_of(text)
    with pytest.raises(KinError, match="by hand"):
        editor.add_tags(["x"])
    assert editor.text == text


def test_a_yaml_file_keeps_its_body_under_content():
    editor = editor_of("# note\nid: a\ncontent: |\n  One.\nz: 1\n", "a.yaml")
    editor.append("Two.")
    assert [
        line
        for line in difflib.ndiff(["# note", "id: a", "content: |", "  One.", "z: 1"], editor.text.splitlines())
        if line[0] != " "
    ] == ["+ ", "+   Two."]


@given(st.text() | st.sampled_from(["Con", "Why retry?", "a" * 500]))
def test_file_names_are_portable(title):
    name = file_name(title, "7f3a9c21b0de")
    assert portability_fault(name) is None
    assert len(name) <= 80
