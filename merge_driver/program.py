"""What git calls: three files in, and the result in place of ours."""

from merge_driver.snapshots import is_snapshot, merge_snapshot
from merge_driver.text import Merge, merge_text
from vault import files
from vault.errors import KinError
from vault.text import decode


def merge_files(base: str, ours: str, theirs: str, path: str, marker_size: int) -> list[str]:
    """Returns the fields that clash."""
    versions = []
    for name in (base, ours, theirs):
        with open(name, "rb") as file:
            versions.append(file.read())
    merge = merge_versions(versions, path, marker_size)
    files.replace(ours, merge.text.encode(errors="surrogateescape"), durable=False)
    return merge.conflicts


def merge_versions(versions: list[bytes], path: str, marker_size: int = 7) -> Merge:
    """Of the base, ours and theirs."""
    base, ours, theirs = (version.decode(errors="surrogateescape") for version in versions)
    if is_snapshot(path):
        return merge_snapshot(base, ours, theirs, path, marker_size)
    try:
        base, ours, theirs = map(decode, versions)
    except KinError:
        return merge_text(base, ours, theirs, marker_size)
    from merge_driver.node import merge_node

    return merge_node(base, ours, theirs, path, marker_size)
