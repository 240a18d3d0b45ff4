"""Where an operation runs: a project, the user's settings, and the stores in reach of both."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from git_hooks import driver_setup
from kindex import notices
from kindex.cache.cache import Cache
from kindex.cache.database import Disposable
from kindex.config import profiles
from kindex.config.config import Config
from kindex.config.project import Project, find_project, project_around, shorten_home
from kindex.graph.graph import Graph
from vault import files, transaction
from vault.errors import KinError
from vault.git import find_repository, git_text
from vault.store import Store, is_inside

if TYPE_CHECKING:
    from kindex.cache.shelf import Shelf
    from kindex.state.leases import Holder
    from kindex.state.state import State


_PER_OPERATION = ("project", "config", "stores", "graph", "state", "user", "agent")


class Workspace:
    """Pass one to any operation. Each call sees the files and settings as they are then."""

    def __init__(
        self,
        project_path: str | None = None,
        data_dir: str | None = None,
        config: str | None = None,
        profile: str | None = None,
    ) -> None:
        self.project_path = project_path
        self.config_file = config
        self.data_dir = data_dir
        self.profile = profile
        # What the last operation had to say beside its result.
        self.notices: list[str] = []
        # An operation whose result lists what is wrong with files turns this off.
        self.mentions_flaws = True
        # A front end with a person at it sets these five.
        self.progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _: items
        self.announce: Callable[[str], None] = self.notify
        self.run_editor: Callable[[str], None] | None = None
        self.confirm: Callable[[str], bool] | None = None
        self.ask: Callable[[str], str | None] | None = None  # It gives None at the end of the input.
        # And this, if the process ends with the operation: some libraries are then not worth loading.
        self.is_brief = False
        # Or this, if it lasts: databases then stay open, and files are watched.
        self.shelf: Shelf | None = None
        self._named_agent = ""
        self._borrowed: dict[object, Disposable] = {}
        self.caches: list[Cache] = []
        # Other databases that the operation has opened, by what each is of.
        self.databases: dict[str, Disposable] = {}
        self._depth = 0
        self._is_locked = False

    def notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """The span of one operation. One that another calls shares its caller's."""
        if not self._depth:
            self.notices, self.mentions_flaws, self._named_agent = [], True, ""
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if not self._depth:
                self.forget()

    def forget(self) -> None:
        """Close everything, so that the next use starts from the files again."""
        for database in {*self.caches, *self.databases.values(), *self._borrowed.values()}:
            key = next((key for key, it in self._borrowed.items() if it is database), None)
            if self.shelf and key:
                self.shelf.put(key, database)
            else:
                database.close()
        self.caches, self.databases, self._borrowed = [], {}, {}
        if "state" in vars(self):
            self.state.close()
        for name in _PER_OPERATION:
            vars(self).pop(name, None)

    def opened[D: Disposable](self, key: object, make: Callable[[], D]) -> D:
        """A database for the rest of the operation, and with a shelf for later ones too."""
        if key not in self._borrowed:
            self._borrowed[key] = (self.shelf and self.shelf.take(key)) or make()
        return cast(D, self._borrowed[key])

    def discard_databases(self) -> None:
        """After SQLite has found damage in one of them. Vectors are dear, so they go only if it is theirs."""
        for database in (*self.caches, *self.databases.values()):
            database.discard()
        for database in set(self._borrowed.values()).difference(self.caches):
            if database.is_damaged():
                database.discard()
                self.notify(f"{database.file} was corrupt, and is now empty. Run `kin embed` to fill it.")
        self.databases = {}
        self.refresh()

    def move_to(self, folder: str) -> None:
        """For the rest of the operation, work in the project nearest to this folder."""
        self.forget()
        self.project = project_around(folder)

    @cached_property
    def project(self) -> Project:
        return find_project(self.project_path)

    @cached_property
    def config(self) -> Config:
        config = Config(self.project, self.config_file, self.data_dir, self.profile)
        for notice in notices.about_config(config) if self.mentions_flaws else []:
            self.notify(notice)
        return config

    @cached_property
    def user(self) -> str:
        """Who new nodes are by."""
        named: str = self.config["user"]
        return named or git_text(self.project.start, "config", "user.name") or _login()

    def act_as(self, agent: str) -> None:
        """For the rest of the operation. An empty name changes nothing."""
        self._named_agent = " ".join(agent.split()) or self._named_agent
        vars(self).pop("agent", None)

    def _given_name(self) -> str:
        return self._named_agent or os.environ.get("KIN_AGENT_ID") or str(self.config["agent_id"])

    @cached_property
    def agent(self) -> str:
        """Who holds locks and claims, and whom the activity log names. Each linked worktree has its own."""
        if named := self._given_name():
            return named
        repository = self.project.repository
        worktree = repository.git_dir if repository and repository.git_dir != repository.common_dir else ""
        return f"{self.user}@{os.uname().nodename.partition('.')[0]}" + (worktree and f"/{os.path.basename(worktree)}")

    @property
    def holder(self) -> Holder:
        from kindex.state.leases import Holder

        return Holder(self.agent, os.getpid() if self.shelf and not self._given_name() else 0)

    def data_path(self, *parts: str) -> str:
        return os.path.join(self.config.data_dir, *parts)

    def prepare_data_dir(self) -> None:
        if not os.path.isdir(self.data_path("cache")) or not os.path.exists(self.data_path(".gitignore")):
            os.makedirs(self.data_path("cache"), mode=0o700, exist_ok=True)
            os.chmod(self.data_path(), 0o700)
            if not os.path.exists(self.data_path(".gitignore")):
                files.replace(self.data_path(".gitignore"), b"*\n", durable=False)
        if self.config.owns_data_dir:
            profiles.stamp(self.data_path(), self.config.profile)

    def cache_folder(self) -> str:
        with contextlib.suppress(OSError):  # In a read-only folder the caches are kept in memory.
            self.prepare_data_dir()
        return self.data_path("cache")

    @property
    def vectors_folder(self) -> str:
        """Beside the cache, which may be deleted at any time."""
        return self.data_path("vectors")

    @property
    def local_store(self) -> Store:
        return Store("local", os.path.realpath(self.data_path("vault")))

    @cached_property
    def stores(self) -> list[Store]:
        stores = self.project.stores()
        passed_over = {*self.config.withheld_stores, *(store.root for store in stores)}
        stores += [store for store in self.config.inherited_stores if store.root not in passed_over]
        if left_out := self.project.left_out():
            folder = left_out[0][: left_out[0].index(".kin") + 4]
            self.notify(f"A sparse checkout leaves out {folder}. Get it with `git sparse-checkout add {folder}`.")
        vault = self.config.vault
        if vault and not os.path.isdir(vault):
            self.notify(f"Your vault {vault} is not there, so its notes are missing from this answer.")
        elif vault and not any(is_inside(vault, store.root) for store in (*stores, self.local_store)):
            stores.append(Store("vault", vault))
        return [*stores, self.local_store]

    @cached_property
    def graph(self) -> Graph:
        folder = self.cache_folder()
        if transaction.is_interrupted(self.data_path()):
            with contextlib.suppress(OSError), self.locked():
                pass
        self.caches = self.caches or [self.opened((it, folder), partial(Cache, it, folder)) for it in self.stores]
        for cache in self.caches:
            cache.is_resident, cache.may_fork = self.shelf is not None, self.is_brief
            cache.project = (self.project.key, self.project.top)
            cache.refresh(self.progress)
            if self.mentions_flaws:
                self._report_problems(cache)
        return Graph(self.caches)

    def refresh(self) -> None:
        """Look at the files again, after changing them or waiting for a person."""
        vars(self).pop("graph", None)
        for cache in self.caches:
            cache.release()

    def cache_of(self, store: Store) -> Cache:
        """Without looking at the other stores. It need not be one that is in reach."""
        if "graph" in vars(self) and (own := [cache for cache in self.caches if cache.store.root == store.root]):
            return own[0]
        cache = self.databases.get(store.root)
        if not isinstance(cache, Cache):
            cache = self.databases[store.root] = Cache(store, self.cache_folder())
        cache.refresh(self.progress)
        return cache

    def view(self, caches: list[Cache]) -> None:
        """Read these in place of the files, until the operation ends. Their flaws are no longer anyone's to mend."""
        for cache in self.caches:
            cache.close()
        self.caches, self.mentions_flaws = caches, False
        self.refresh()

    def _report_problems(self, cache: Cache) -> None:
        for notice in notices.about_files(cache, self.display):
            self.notify(notice)
        if cache.store.shared and (cache.is_new or cache.problems("code = 'conflict'", 1)):
            self.mention_a_missing_driver()

    def mention_withheld_rules(self) -> None:
        """For an answer that would else pass for all the constraints there are."""
        for root in self.config.withheld_stores:
            self.notify(f"Any constraints in {shorten_home(root)} apply too, and are left out until `kin trust`.")

    def mention_a_missing_driver(self) -> None:
        """Someone who only reads and edits by hand would first learn of it from a needless conflict."""
        repository = self.project.repository
        if repository and self.opted_in and not self._is_locked and not driver_setup.is_registered(repository):
            self.notify("Run `kin setup-merge` once in this clone, so that git merges nodes field by field.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, from reading a file to replacing it."""
        if self._is_locked:
            yield
            return
        self.prepare_data_dir()
        locks = [self.data_path("write.lock")]
        # Other profiles and users write to the same repository. A sandbox may protect its git folder.
        if (repository := self.project.repository) and self.project.folders and os.access(repository.git_dir, os.W_OK):
            locks.append(os.path.join(repository.git_dir, "kindex.lock"))
        with transaction.locked(locks):
            self._is_locked = True
            try:
                for path in transaction.recover(self.data_path()):
                    self.notify(
                        f"An interrupted change skipped {path}, which was edited since. "
                        f"What kin meant to write is in {self.data_path('recovery')}."
                    )
                self.refresh()
                yield
            finally:
                self._is_locked = False

    @cached_property
    def state(self) -> State:
        from kindex.state.state import State

        with contextlib.suppress(OSError):  # In a read-only folder it can still be read.
            self.prepare_data_dir()
        return State(self.data_path("state.db"), self.notify)

    def repository_key(self, store: Store) -> str:
        """What local state about a store's nodes is filed under. Linked worktrees share it."""
        repository = store.repository() if store.read_only else None
        return shorten_home(repository.main_root) if repository else self.project.key if store.shared else ""

    @property
    def own_store(self) -> Store | None:
        """The nearest `.kin`'s, which takes shared writes."""
        return next((store for store in self.stores if store.shared and not store.read_only), None)

    @property
    def opted_in(self) -> bool:
        return bool(self.project.repository and self.config["format"] and self.own_store)

    def home_for(self, audience: str) -> Store:
        """The store for a new node of this audience."""
        if audience != "private" and self.opted_in:
            return self.stores[0]
        if not self.config.vault:
            return self.local_store
        if not os.path.isdir(self.config.vault):
            raise KinError(
                f"Your vault {self.config.vault} is not there.",
                "Mount it, or choose another with `kin init --vault PATH`.",
            )
        if lies_in_a_shared_repository(self.config.vault):
            return self.local_store
        return next((store for store in self.stores if store.kind == "vault"), self.local_store)

    def display(self, file: str) -> str:
        """A path as short as it can be, and still good for opening from where the user stands."""
        in_project = (self.project.repository or self.project.folders) and is_inside(file, self.project.top)
        if in_project and is_inside(os.getcwd(), self.project.top):
            return file if file == os.getcwd() else os.path.relpath(file)
        return shorten_home(file)


def lies_in_a_shared_repository(vault: str) -> bool:
    """There, a private node would be one `git add` away from the whole team."""
    repository = find_repository(vault)
    return repository is not None and os.path.lexists(os.path.join(repository.root, ".kin"))


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except KeyError, OSError:
        return "unknown"
