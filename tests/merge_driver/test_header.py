import pytest

from merge_driver.node import merge_node


def merged(base, ours, theirs):
    """The merged header, which must not depend on the side that is ours."""
    texts = [f"---\nid: a\n{header}---\nBody\n" for header in (base, ours, theirs)]
    result, swapped = merge_node(*texts), merge_node(texts[0], texts[2], texts[1])
    assert (result.conflicts, swapped) == ([], result)
    return result.text.removeprefix("---\nid: a\n").removesuffix("---\nBody\n")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("tags:\n  - a\n", "tags:\n  - a\n  - c\n", "tags:\n  - a\n  - b\n", "tags:\n  - a\n  - b\n  - c\n"),
        ("tags: [a, draft]\n", "tags: [a]\n", "tags: [a, draft, b]\n", "tags: [a, b]\n"),
        ("tags: [draft]\n", "", "tags: [draft, b]\n", "tags: [b]\n"),
        ("tags: a, b\n", "tags: a, b, c\n", "tags: b\n", "tags: b, c\n"),
        ("x: 1\n", "Tags: [b]\nx: 1\n", "x: 1\nTags: [a]\n", None),
        ("title: A\nmine: 1\n", "title: B\nmine: 1\n", "title: A\nmine: 2 # two\n", "title: B\nmine: 2 # two\n"),
        ("", "expires: 2027-01-01\n", "tags: [a]\n", "tags: [a]\nexpires: 2027-01-01\n"),
        ("state:\n  a: 1\n", "state:\n  a: 2\n", "state:\n  a: 1\n  b: 3\n", "state:\n  a: 2\n  b: 3\n"),
        ("weight: 0.1\n", "weight: 0.9\n", "weight: 0.1 # low\n", "weight: 0.9 # low\n"),
        (
            "tags:\n  - a\n",
            "tags:\n  - a\n  - b # one\n",
            "tags:\n  - a\n  - c # two\n",
            "tags:\n  - a\n  - b # one\n  - c # two\n",
        ),
        ("x: 1\n", "# ours\nx: 1\n", "# theirs\nx: 2\n", "# ours\n# theirs\nx: 2\n"),
        ("status: open\n", "status: in_progress\n", "status: done\n", "status: done\n"),
        ("steps: [a, b]\n", "steps: [x, a, b]\n", "steps: [a, b, y]\n", "steps: [x, a, b, y]\n"),
        (
            'blocks: ["[[a-7f3a9c21b0de]]"]\n',
            'blocks: ["[[b-7f3a9c21b0de]]"]\n',
            'blocks: ["[[a-7f3a9c21b0de|why]]", "[[c]]"]\n',
            'blocks: ["[[b-7f3a9c21b0de|why]]", "[[c]]"]\n',
        ),
    ],
)
def test_changes_that_do_not_contradict_are_both_kept(base, ours, theirs, expected):
    if expected is None:  # A text merge would double the key. Where the one key stands may differ.
        text = merge_node(*(f"---\n{header}---\n" for header in (base, ours, theirs))).text
        assert sorted(text.splitlines()) == ["---", "---", "Tags: [a, b]", "x: 1"]
    else:
        assert merged(base, ours, theirs) == expected


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("x: 1\n", "x: 2\n", ""),
        ("referent: {path: a, digest: x}\n", "referent: {path: b, digest: x}\n", "referent: {path: a, digest: y}\n"),
        ("", "x: 2\n", "x: 3\n"),
        ("x: [a, b]\n", "x: [c, b]\n", "x: [d, b]\n"),
        ("x: {a: 1}\n", "", "x: {b: 1}\n"),
        ('blocks: "[[a|one]]"\n', 'blocks: "[[a|two]]"\n', 'blocks: "[[a|three]]"\n'),
        ("status: open\n", "status: done\n", "status: cancelled\n"),
    ],
)
def test_contradictions_clash(base, ours, theirs):
    assert merge_node(*(f"---\nid: a\n{header}---\n" for header in (base, ours, theirs))).conflicts


def test_markers_enclose_just_the_field_that_clashes():
    def file(title, tags, count):
        return f"---\r\ntitle: {title}\r\ntags: [{tags}]\r\nstate:\r\n  k: 1\r\n  n: {count}\r\n---\r\nBody\r\n"

    merge = merge_node(file("A", "a", 1), file("B", "a, b", 2), file("A", "a, c", 3))
    assert merge.conflicts == ["state"]
    assert merge.text == file("B", "a, b, c", 0).replace(
        "  n: 0", "<<<<<<< ours\r\n  n: 2\r\n=======\r\n  n: 3\r\n>>>>>>> theirs"
    )


def test_different_ids_are_different_nodes():
    base = "---\nid: a\ntype: concept\n---\nOne\n"
    assert merge_node(base, base.replace("id: a", "id: b"), base + "More\n").conflicts == ["id"]


def test_a_first_edit_on_one_side_and_a_hand_edit_on_the_other():
    assert merge_node("One\n", "---\nid: a\n---\nOne\n", "Two\n") == ("---\nid: a\n---\nTwo\n", [])


def test_a_broken_header_falls_back_to_a_text_merge():
    base = "---\ntitle: A: b\n\nx: 1\n---\nOne\n"
    assert merge_node(base, base.replace("A: b", "A: c"), base.replace("One", "Two")) == (
        "---\ntitle: A: c\n\nx: 1\n---\nTwo\n",
        [],
    )
    assert merge_node(base, base.replace("x: 1", "x: 2"), base.replace("x: 1", "x: 3")).conflicts


def test_a_yaml_node_merges_its_content_as_a_body():
    base = "id: a\ncontent: |\n  One here. Two here.\n"
    merge = merge_node(base, base.replace("One", "First"), base.replace("Two", "Second"), "a.yaml")
    assert merge == ("id: a\ncontent: |\n  First here. Second here.\n", [])
