"""Each language's project is a small lending library, and must give exactly these edges."""
# ruff: noqa: E501 - a file of a project reads best on one line

import shutil

import pytest

from kindex.derived.following import derived_graph
from kindex.workspace import Workspace

PROJECTS = {
    "python": (
        {
            "src/shop/__init__.py": "from .ledger import Ledger\n",
            "src/shop/json.py": "def loads(text): ...\n",
            "src/shop/ledger.py": "class Ledger:\n    def record(self): ...\n    def settle_all(self): ...\n",
            "src/shop/audit.py": (
                "import json\nfrom shop import (  # the base\n    Ledger as Base,\n)\nfrom . import fees\n"
                "class Audited(Base):\n    def record(self):\n        super().record()\n        json.loads('')\n"
                "    def close(self, other):\n        self.record()\n        fees.cap()\n        other.settle_all()\n"
                "        other.record()\n        close()\n"
            ),
            "src/shop/fees.py": "import shop.ledger\ndef cap():\n    return shop.ledger.Ledger()\n",
        },
        """
        src/shop/__init__.py imports src/shop/ledger.py
        src/shop/audit.py imports src/shop/__init__.py
        src/shop/audit.py imports src/shop/fees.py
        src/shop/fees.py imports src/shop/__init__.py
        src/shop/fees.py imports src/shop/ledger.py
        Audited inherits Ledger
        Audited.record calls Ledger.record
        Audited.close calls Audited.record
        Audited.close calls cap
        Audited.close calls Ledger.settle_all
        cap calls Ledger
        """,
    ),
    "javascript": (
        {
            "lib/ledger.js": "export default class Ledger { record() {} }\nexport const cap = (fee) => fee\nconst n = 1\n",
            "lib/old.js": "exports.round = function (fee) {}\n",
            "app.jsx": (
                "import Ledger, { cap as limit } from './lib/ledger'\nimport React from 'react'\n"
                "const { round } = require('./lib/old.js')\n"
                "class Audited extends Ledger { close() { this.record(); limit(round(1)) } }\n"
                "const Row = () => <b/>\nfunction Page() { new Audited(); return <Row/> }\n"
            ),
        },
        """
        app.jsx imports lib/ledger.js
        app.jsx imports lib/old.js
        Audited inherits Ledger
        Audited.close calls Ledger.record
        Audited.close calls cap
        Audited.close calls round
        Page calls Audited
        Page calls Row
        """,
    ),
    "typescript": (
        {
            "src/books/index.ts": "export * from './ledger.js'\n",
            "src/books/ledger.ts": (
                "export interface Book { record(): void }\nexport abstract class Ledger<T> implements Book { record() {} }\n"
                "export function cap<T>(fee: T): T { return fee }\n"
            ),
            "src/app.ts": (
                "import type { Book } from '@/books'\nimport * as books from './books'\ninterface Big extends Book {}\n"
                "export class Audited extends books.Ledger<string> { close() { this?.record(); books.cap<number>(1) } }\n"
            ),
        },
        """
        src/app.ts imports src/books/index.ts
        src/books/index.ts imports src/books/ledger.ts
        Big inherits Book
        Ledger inherits Book
        Audited inherits Ledger
        Audited.close calls Ledger.record
        Audited.close calls cap
        """,
    ),
    "go": (
        {
            "go.mod": "module example.com/shop\n",
            "http/http.go": "package http\nfunc Get() {}\n",
            "books/ledger.go": "package books\ntype Ledger struct{}\nfunc (l *Ledger) Close() { l.Record(); limit() }\n",
            "books/fees.go": "package books\nfunc limit() {}\nfunc Open() {}\nfunc (l Ledger) Record() {}\n",
            "main.go": (
                'package main\nimport (\n"net/http"\nb "example.com/shop/books"\n)\n'
                "type Audited struct{ *b.Ledger }\nfunc main() { b.Open(); http.Get(); limit() }\n"
            ),
        },
        """
        main.go imports books/fees.go
        main.go imports books/ledger.go
        books/ledger.go imports books/fees.go
        Audited inherits Ledger
        Ledger.Close calls Ledger.Record
        Ledger.Close calls limit
        main calls Open
        """,
    ),
    "rust": (
        {
            "src/lib.rs": "pub mod books;\nmod fees;\npub trait Book { fn close(&self); }\n",
            "src/fees.rs": "pub fn cap() {}\npub fn round() {}\n#[cfg(test)]\nmod tests { fn caps() { super::cap(); } }\n",
            "src/books/mod.rs": (
                "use crate::{Book, fees::{self, cap as limit}};\nuse std::fmt;\npub struct Ledger;\n"
                "impl Ledger { fn new() -> Self { fees::round(); Self::record() } fn record() {} }\n"
                "impl Book for Ledger { fn close(&self) { limit(); self.record(); Ledger::new(); Vec::new(); } }\n"
            ),
        },
        """
        src/lib.rs imports src/books/mod.rs
        src/lib.rs imports src/fees.rs
        src/books/mod.rs imports src/lib.rs
        src/books/mod.rs imports src/fees.rs
        Ledger inherits Book
        Ledger.new calls round
        Ledger.new calls Ledger.record
        Ledger.close calls cap
        Ledger.close calls Ledger.record
        Ledger.close calls Ledger.new
        tests.caps calls cap
        """,
    ),
    "java": (
        {
            "src/shop/books/Ledger.java": "package shop.books;\npublic class Ledger<T> { void record() {} }\n",
            "src/shop/books/Fees.java": "package shop.books;\npublic class Fees { static void cap() {} }\n",
            "src/shop/Book.java": "package shop;\ninterface Book {}\n",
            "src/shop/Audited.java": (
                "package shop;\nimport java.util.List;\nimport shop.books.Ledger;\nimport static shop.books.Fees.cap;\n"
                "class Audited extends Ledger<String> implements Book {\n"
                "  void close() { record(); cap(); new Ledger<>(); List.of(); }\n}\n"
            ),
        },
        """
        src/shop/Audited.java imports src/shop/Book.java
        src/shop/Audited.java imports src/shop/books/Fees.java
        src/shop/Audited.java imports src/shop/books/Ledger.java
        Audited inherits Book
        Audited inherits Ledger
        Audited.close calls Fees.cap
        Audited.close calls Ledger
        Audited.close calls Ledger.record
        """,
    ),
    "c": (
        {
            "include/fees.h": "typedef struct { int cents; } fee;\nint cap(int);\n",
            "include/stdio.h": "",
            "fees.c": '#include "fees.h"\nstatic int check(void) { return 0; }\nint cap(int a) { return check(); }\n',
            "main.c": "#include <stdio.h>\nstatic int check(void) { return 1; }\nint main() { puts(); return cap(check()); }\n",
        },
        """
        fees.c imports include/fees.h
        cap calls check
        main calls cap
        main calls check
        """,
    ),
    "c++": (
        {
            "ledger.hpp": "namespace shop { class Ledger { public: void record(); void close() { record(); } }; }\n",
            "ledger.cpp": '#include "ledger.hpp"\nnamespace shop { int cap() {}\nvoid Ledger::record() { cap(); } }\n',
            "audit.cpp": (
                '#include "ledger.hpp"\nclass Audited : public shop::Ledger {\n'
                "  void end() { this->close(); shop::cap(); std::cap(); }\n};\n"
            ),
        },
        """
        audit.cpp imports ledger.hpp
        ledger.cpp imports ledger.hpp
        Audited inherits shop.Ledger
        Audited.end calls shop.Ledger.close
        Audited.end calls shop.cap
        shop.Ledger.close calls shop.Ledger.record
        shop.Ledger.record calls shop.cap
        """,
    ),
    "c#": (
        {
            "Ledger.cs": "\ufeffnamespace Shop {\r\n interface IBook {}\r\n class Ledger { public void Record() {} }\r\n}\r\n",
            "Fees.cs": "namespace Shop;\nstatic class Fees { public static T Cap<T>(T fee) => fee; }\n",
            "Audited.cs": (
                "using Shop;\nclass Audited : Ledger, IBook {\n"
                "  void Close() { base.Record(); Fees.Cap<int>(1); new Ledger(); Console.Record(); }\n}\n"
            ),
        },
        """
        Audited.cs imports Fees.cs
        Audited.cs imports Ledger.cs
        Audited inherits Shop.IBook
        Audited inherits Shop.Ledger
        Audited.Close calls Fees.Cap
        Audited.Close calls Shop.Ledger
        Audited.Close calls Shop.Ledger.Record
        """,
    ),
    "commonjs": (
        {
            "view.js": "module.exports = View\nfunction View() {}\n",
            "utils.js": "exports.trim = exports.strip = function () {}\nconst api = { load() {} }\nexports.api = api\n",
            "app.js": (
                "var Page = require('./view')\nvar trim = require('./utils').trim\nconst { api } = require('./utils')\n"
                "function render() { new Page(); trim(); api.load(); api() }\n"
            ),
        },
        """
        app.js imports utils.js
        app.js imports view.js
        render calls View
        render calls trim
        render calls api.load
        """,
    ),
    "react": (
        {
            "home.tsx": "function header() {}\nexport default function Home() { return <header/> }\n",
            "nav.tsx": "const Nav = React.memo((() => null) as View)\nexport default connect(Nav)\n",
            "app.tsx": (
                "import Start from './home'\nimport Nav from './nav'\nconst rows = items.map(it => it)\n"
                "const timer = setTimeout(() => {})\nconst App = () => { rows(); timer(); return <Start><Nav/></Start> }\n"
            ),
        },
        """
        app.tsx imports home.tsx
        app.tsx imports nav.tsx
        App calls Home
        App calls Nav
        """,
    ),
    "go, a later major version": (
        {
            "go.mod": "module example.com/shop/v2\n",
            "shop.go": "package shop\nfunc Open() {}\n",
            "cmd/main.go": 'package main\nimport "example.com/shop/v2"\nfunc main() { shop.Open() }\n',
        },
        "cmd/main.go imports shop.go\nmain calls Open",
    ),
    "rust, a crate and its tests": (
        {
            "Cargo.toml": '[[bin]]\nname = "other"\n[package]\nversion = "1.0.0"\nname = "my-shop"\n',
            "src/lib.rs": "pub fn cap() {}\nfn a() {}\ntrait Book {}\nstruct Ledger;\nimpl<'a> Book for &'a mut Ledger {}\n",
            "tests/fake.rs": "struct Fake;\nimpl Fake { fn write_all(&self) {} }\n",
            "tests/fees.rs": "use my_shop::cap;\nfn caps() { assert_eq!(cap(), 1); file.write_all(); }\n",
        },
        "tests/fees.rs imports src/lib.rs\nLedger inherits Book\ncaps calls cap",
    ),
    "c++, macros and private names": (
        {
            "include/book.h": "class Book {};\nclass SHOP_EXPORT Ledger : public Book { void close() { cap(); } };\n",
            "src/fees.cc": "int cap() {}\nstatic int check() {}\nstruct Book {};\n",
            "src/audit.cc": "class Audited : Book {};\nTEST(Fees, Cap) { cap(); check(); }\n",
            "all.cc": '#include "src/fees.cc"\nint main() { check(); }\n',
        },
        """
        all.cc imports src/fees.cc
        Ledger inherits Book
        Audited inherits Book
        Ledger.close calls cap
        src/audit.cc calls cap
        main calls check
        """,
    ),
    "c#, a partial class in UTF-16": (
        {
            "Form.cs": "partial class Form {}\r\n".encode("utf-16"),
            "Form.Designer.cs": "partial class Form {}\n",
            "Dialog.cs": "class Dialog : Form {}\n",
        },
        "Dialog.cs imports Form.cs\nDialog inherits Form",
    ),
}


def edges_in(place, with_containment=False):
    with (workspace := Workspace(str(place.root))).session():
        query = "SELECT a.title, why, b.title FROM edges JOIN nodes a ON node = a.number JOIN nodes b ON target = b.id"
        rows = derived_graph(workspace).caches[0].rows(query)
    return {" ".join(row) for row in rows if with_containment or row[1] != "defined in"}


def ingested(repo, files, *flags):
    for path, text in files.items():
        repo.write(path, text)
    return repo.json("ingest", "code", *flags)[0]


@pytest.mark.parametrize("language", PROJECTS)
def test_imports_inheritance_and_calls(repo, language):
    files, expected = PROJECTS[language]
    ingested(repo, files)
    assert edges_in(repo) == {line.strip() for line in expected.strip().splitlines()}


@pytest.mark.parametrize("language", PROJECTS)
def test_file_by_file_gives_what_all_at_once_does(repo, language):
    files = PROJECTS[language][0]
    for path in reversed(files):
        ingested(repo, {path: files[path]})
    for path in [None, *files]:
        if path:
            (repo.root / path).unlink()
        gradual = edges_in(repo, with_containment=True)
        repo.kin("ingest", "code", "--force")
        assert edges_in(repo, with_containment=True) == gradual


def test_a_symbol_has_its_signature_remark_members_and_place(repo):
    python = '"""Fees."""\n\n@final\nclass Fee(Base):\n    """What is owed.\n\n    More."""\n    def cap(self,\n  most): ...\n'
    ingested(
        repo, {"fees.py": python, "a.go": "package a\n\n// Open reads\n// the ledger.\nfunc Open(path string) {\n}\n"}
    )
    assert repo.json("show", "Fee")["content"] == (
        "class Fee(Base) (fees.py:4)\n\nWhat is owed.\n\n## Members\n- def cap(self, most)"
    )
    assert repo.json("show", "Open")["content"] == "func Open(path string) (a.go:5)\n\nOpen reads the ledger."
    assert {"Fee.cap defined in Fee", "Fee defined in fees.py"} <= edges_in(repo, with_containment=True)


RUBY = {"ledger.rb": "class Ledger\n  def record\n  end\nend\n", "-audit.rb": "class Audited < Ledger\nend\n"}


@pytest.mark.skipif(not shutil.which("ctags"), reason="needs Universal Ctags")
def test_ctags_reads_other_languages_and_takes_no_options_from_the_project(repo):
    ingested(repo, RUBY | {".ctags.d/a.ctags": "--languages=-Ruby\n"})
    assert {"Audited inherits Ledger", "Ledger.record defined in Ledger"} <= edges_in(repo, with_containment=True)


@pytest.mark.skipif(not shutil.which("cscope"), reason="needs cscope")
def test_cscope_finds_the_calls_in_a_grammar_file(repo):
    ingested(repo, {"fees.c": "int cap() {}\n", "parse.y": "%%\nrule: ;\n%%\nint yyerror(char *s)\n{\n  cap();\n}\n"})
    assert any(edge.endswith("calls cap") for edge in edges_in(repo))


def test_without_ctags_another_language_has_plain_modules(repo, monkeypatch):
    monkeypatch.setattr("kindex.code.programs.is_installed", lambda _: False)
    assert ingested(repo, RUBY)["added"] == 2
    assert repo.json("show", "ledger.rb")["content"] == "Ruby, 4 lines."


@pytest.mark.skipif(not shutil.which("ctags"), reason="needs Universal Ctags")
def test_files_are_read_again_only_once_ctags_has_come(repo, home, monkeypatch):
    with monkeypatch.context() as without:
        without.setattr("kindex.code.programs.is_installed", lambda _: False)
        ingested(repo, RUBY)
    assert ingested(repo, {})["updated"] == 2
    shutil.rmtree(home.root / ".kindex/cache")
    assert "Audited inherits Ledger" in edges_in(repo)
    assert ingested(repo, {})["unchanged"] == 2


def test_unity_assets_are_opt_in_and_joined_by_guid(repo):
    guid = "0123456789abcdef" * 2
    files = {
        "Assets/Player.cs": "class Player {}\n",
        "Assets/Player.cs.meta": f"fileFormatVersion: 2\nguid: {guid}\n",
        "Assets/Hero.prefab": f"%YAML 1.1\n  m_Name: Hero\n  m_Script: {{fileID: 1, guid: {guid}, type: 3}}\n",
        "Assets/Big.asset": b"\0\1\2",
        "Assets/Water.shader": "Shader {}\n",
    }
    assert ingested(repo, files)["added"] == 1
    repo.write(".kin/config", "format: 1\ncode_ingest:\n  include_extensions:\n    .shader: Unity Shader\n")
    assert ingested(repo, {}, "--unity")["added"] == 3
    assert edges_in(repo) == {"Assets/Hero.prefab imports Assets/Player.cs"}
    assert repo.json("show", guid)["title"] == "Assets/Player.cs"
    assert "in binary" in repo.json("show", "Assets/Big.asset")["content"]
    assert "Unity Shader" in repo.json("show", "Assets/Water.shader")["content"]
