"""What the server, hooks, instructions and skills have in common."""

import abc
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kindex.hosts.drafts import Draft, Drafts
from kindex.hosts.launch import Launch
from kindex.hosts.sites import Site


class Request(NamedTuple):
    launch: Launch
    notify: Callable[[str], None]
    # Further hook commands to take out, exactly as written.
    retired: Sequence[str] = ()


class Part(abc.ABC):
    """One part of one host's set-up. It changes only drafts."""

    def __init__(self, site: Site, drafts: Drafts, request: Request) -> None:
        self.site, self.host, self.drafts, self.request = site, site.host, drafts, request

    @abc.abstractmethod
    def install(self) -> None: ...

    @abc.abstractmethod
    def uninstall(self) -> None: ...

    @abc.abstractmethod
    def excerpt(self, draft: Draft) -> str:
        """Only what is ours in the file. A diff is made of this, so it can show nothing of the user's."""
