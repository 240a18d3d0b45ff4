"""What one source file defines and uses, before any name is traced to another file."""

from typing import NamedTuple


class Symbol(NamedTuple):
    # In full, joined by dots.
    name: str
    is_class: bool
    is_member: bool
    line: int
    last_line: int
    signature: str
    about: str = ""


class Import(NamedTuple):
    # The module as the language writes it. Empty where JavaScript makes one of its own names the default export.
    module: str
    # What is taken from it. Empty for the module itself.
    name: str = ""
    # What that is called here. `*` brings in all of its names.
    alias: str = ""


class Use(NamedTuple):
    # The symbol that it stands in. Empty at the top of the file.
    user: str
    # Joined by dots. A leading `?` is a receiver that has no name.
    name: str
    is_base: bool = False


class Outline(NamedTuple):
    # Which parsers read it. Empty if none could.
    read_by: str = ""
    about: str = ""
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    uses: tuple[Use, ...] = ()
    # What other files call it by, where that is not its path: a Go module's name, or a Unity asset's GUID.
    known_as: str = ""
    has_errors: bool = False
