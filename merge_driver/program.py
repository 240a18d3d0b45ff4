"""What git calls: three files in, and the result in place of ours."""

from merge_driver.node import merge_node, merge_text
from vault import files
from vault.document import decode
from vault.errors import KinError


def merge_files(base: str, ours: str, theirs: str, path: str, marker_size: int) -> list[str]:
    """Returns the fields that clash."""
    versions = []
    for name in (base, ours, theirs):
        with open(name, "rb") as file:
            versions.append(file.read())
    try:
        old, left, right = map(decode, versions)
    except KinError:
        old, left, right = (version.decode(errors="surrogateescape") for version in versions)
        merge = merge_text(old, left, right, marker_size)
    else:
        merge = merge_node(old, left, right, path, marker_size)
    files.replace(ours, merge.text.encode(errors="surrogateescape"), durable=False)
    return merge.conflicts
