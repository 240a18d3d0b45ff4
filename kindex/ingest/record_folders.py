"""Where decision records are kept."""

import functools
import os
import re
from collections.abc import Iterator

from kindex.ingest.tree import read_text
from vault.errors import KinError

_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:m?adrs?|[^/]{0,40}\bdecisions|[^/]{0,40}decision[-_ ]?(?:records?|logs?)|\w{0,40}_decisions)/"
)
_NO_RECORD = re.compile(
    r"(?i)(?:readme|_?index|toc|(?:(?:m?adr|decision|record|[0x]*+)[-_ ]){0,3}template)\.|m?adr[-_]template"
)
_SETTINGS = {".adr-dir": r"\A\s*+(\S.*)", ".log4brains.yml": r"(?m)^[ \t-]*+adrFolder: *+['\"]?([^'\"\n#]+)"}


class RecordFolders:
    """Tells which files lie among decision records, by the folder's name or by a tool's settings at `top`."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._named = tuple(f"{os.path.normpath(os.path.join(top, it.strip()))}/" for it in self._configured())
        self._is_of_records = functools.cache(self._looks_so)

    def _configured(self) -> Iterator[str]:
        for name, pattern in _SETTINGS.items():
            try:
                yield from re.findall(pattern, read_text(os.path.join(self._top, name)))
            except KinError:
                continue

    def hold(self, file: str) -> bool:
        folder, _, name = file.rpartition("/")
        return self._is_of_records(f"{folder}/") and not _NO_RECORD.match(name)

    def _looks_so(self, folder: str) -> bool:
        # The top's own name counts, as a repository may be nothing but records.
        return folder.startswith(self._named) or bool(_FOLDER.search(folder.removeprefix(os.path.dirname(self._top))))
