"""Where a host keeps its files, on this machine or in a project."""

import os
import shutil
from typing import NamedTuple

from kindex.config.config import Config
from kindex.config.settings import DEFAULTS
from kindex.hosts.table import HOSTS, Files, Host


class Site(NamedTuple):
    host: Host
    folder: str
    # A project's files are shared, and came with a clone.
    is_project: bool = False
    home: str = ""

    @property
    def files(self) -> Files:
        return self.host.project if self.is_project else self.host.user

    def path(self, name: str) -> str:
        is_moved = self.folder != _absolute(DEFAULTS[self.host.setting])
        beside = self.folder if is_moved else self.home
        return os.path.join(self.folder, name.format(home=self.home, beside=beside))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def user_site(host: Host, config: Config) -> Site:
    home, folder = _absolute("~"), config[host.setting] or DEFAULTS[host.setting]
    if folder == DEFAULTS[host.setting]:
        for variable, below in host.variables:
            if value := os.environ.get(variable):
                is_a_home = os.path.join("~", below) == folder
                return Site(host, _absolute(os.path.join(value, below)), home=_absolute(value) if is_a_home else home)
    return Site(host, _absolute(folder), home=home)


def project_site(host: Host, top: str) -> Site:
    return Site(host, top, is_project=True)


def is_home(folder: str) -> bool:
    """There, a project's files would be the user's own."""
    return folder == os.path.realpath(_absolute("~"))


def installed_hosts(config: Config) -> list[Host]:
    sites = [user_site(host, config) for host in HOSTS]
    certain = [
        site
        for site in sites
        if any(map(shutil.which, site.host.programs)) or any(os.path.exists(site.path(it)) for it in site.host.signs)
    ]
    # A folder that no other host accounts for is the first one's whose it could be.
    owners = {site.folder: site for site in [*reversed(sites), *certain] if os.path.isdir(site.folder)}
    return [site.host for site in sites if site in certain or site in owners.values()]
