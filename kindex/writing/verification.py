"""Writing down who vouches for a node, and when it stops holding."""

from kindex.trust.claim import claim_digest, is_verified
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.node import Header, Node, OneLine, Plain, mapping_in, one_line
from vault.validity import Interval


def vouch(editor: NodeEditor, by: str, method: str, at: str) -> None:
    """For the node as it is now, so make every other change first."""
    _replace(editor, "verified", OneLine(by=by, method=method, at=Plain(at), digest=claim_digest(editor.node)))


def ending(by: str, code: str, at: str) -> Header:
    return OneLine(by=by, code=code, at=Plain(at))


def end(editor: NodeEditor, by: str, code: str, at: str) -> None:
    """An end that is only brought forward leaves the verification standing until then."""
    before = editor.node
    _replace(editor, "invalidated", ending(by, code, at))
    if at <= Interval.of(before.fields).end:
        carry_over(before, editor)


def carry_over(before: Node, editor: NodeEditor) -> None:
    """Keep a verification through a change of kin's own that alters the text, but not what it claims."""
    if "verified" in before.fields and is_verified(before) and not is_verified(editor.node):
        verified = mapping_in(before.fields, "verified") | {"digest": claim_digest(editor.node)}
        if editor.header_is_patchable:
            _replace(editor, "verified", OneLine(verified))


def withdrawal(before: Node, after: Node) -> str:
    """What to tell of a change that costs a node its verification. Else empty."""
    if "verified" not in after.fields or not is_verified(before) or is_verified(after):
        return ""
    by = one_line(mapping_in(before.fields, "verified").get("by", "someone"), 80)
    return f"'{after.title}' no longer says what {by} verified, so it is untrusted until the next `kin verify`."


def _replace(editor: NodeEditor, key: str, value: Header) -> None:
    held = editor.node.fields.get(key, {})
    if not isinstance(held, dict) and not editor.store.shared:
        raise KinError(
            f"'{editor.node.title}' uses the key '{key}' for something else.", "Rename that key in its file."
        )
    if held != value:
        editor.set(key, "")  # Or it would keep the old layout.
        editor.set(key, value)
