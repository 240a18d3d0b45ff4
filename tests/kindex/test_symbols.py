import pytest

from kindex.code.symbols import NoSuchSymbol, find_symbol

# Each source has «» around the definitions that the name means.
CASES = [
    ("a.py", "A.b", "class A:\n  «@property\n  def b(self):\n    b = 1»\n  «@b.setter\n  def b(self, v): ...»\n"),
    ("a.py", "LIMIT", "if x:\n    «LIMIT: int = 3»\ndef f():\n    LIMIT = 4\n"),
    ("a.py", "b", "«async def b(): ...»\nclass A:\n    def b(self): ...\n"),
    ("a.py", "ok", "«def ok():\n    return 1»\n\ndef broken(:\n"),
    ("a.js", "f", "«export const f = () => { const f = 1 }»\ntest('x', () => { const f = 2 })\n"),
    ("a.js", "A#b", "export default class A { «static async b() {}» c() {} }"),
    ("a.js", "api.get", "const api = { «get() {}», put: 1 }"),
    ("a.js", "exports.run", "«module.exports.run = function () {}»;"),
    ("a.ts", "A.b", "class A {\n  «@Get()\n  b(): void {}»\n  c = 1\n}"),
    ("a.ts", "f", "«export function f(a: string): void;»\n«export function f(a: any) {}»"),
    ("a.ts", "N.I", "namespace N { «export interface I { a: string }» }"),
    ("a.tsx", "App", "«function App() { return <p>x</p> }»"),
    ("a.go", "Stack.Push", "package a\ntype Stack[T any] struct{}\n«func (s *Stack[T]) Push(v T) {}»\nfunc Push() {}"),
    ("a.go", "Max", "package a\nconst (\n\tMin = 1\n\t«Max = 2»\n)"),
    ("a.go", "Stack", "package a\ntype «Stack struct{ n int }»\nfunc (s Stack) Len() {}"),
    ("a.rs", "A::fmt", "struct A<T>(T);\nimpl<T> fmt::Display for A<T> {\n«#[inline]\n/// Doc\nfn fmt(&self) {}»\n}"),
    ("a.rs", "A", "mod m {\n«#[derive(Debug)]\npub struct A { b: u8 }»\nimpl A { fn new() {} }\n}"),
    ("A.java", "A.b", "class A { «@Override void b() {}» int c; «void b(int c) {}» }"),
    ("A.java", "MAX", "class A { «static final int MAX = 1;» }"),
    ("a.c", "name", "«static char *name(void);»\nint x;\n«static char *name(void) { return 0; }»"),
    ("a.c", "point", "«struct point { int x; }»;\nstruct point origin;"),
    ("a.h", "size", "«typedef struct { int w; } size;»\n#define MAX 3\n"),
    ("a.cpp", "n::A::b", "namespace n { class A { «int &b();» };\n«int &A::b() { return c; }» }"),
    ("a.cpp", "max", "«template <class T> T max(T a) { return a; }»"),
    ("a.cpp", "A::~A", "A::A() {}\n«A::~A() {}»"),
    ("A.cs", "Shop.Core.A.B", "namespace Shop.Core { class A { «[Test] public int B() => 1;» int C { get; } } }"),
    ("A.cs", "A.max", "namespace Shop;\nclass A { «const int max = 1;» }"),
    ("a.md", "## set up kin", "# Ü\n«## Set up `kin`\n```\n# no\n```\n### Deep\nx\n»## Next\n"),
    ("a.md", "B::Notes", "---\na: b\n---\n# A\n## Notes\n\nB\n=\n«## Notes\nx\n»"),
]  # fmt: skip


@pytest.mark.parametrize(("path", "name", "marked"), CASES, ids=[f"{path}::{name}" for path, name, _ in CASES])
def test_a_name_means_its_definitions(path, name, marked):
    source = marked.replace("«", "").replace("»", "").encode()
    symbol = find_symbol(source, path, name)
    expected = [piece.partition("»")[0] for piece in marked.split("«")[1:]]
    assert [source[it.start : it.end].decode() for it in symbol.definitions] == expected
    assert find_symbol(source, path, symbol.name) == symbol


def test_a_name_that_could_mean_two_is_refused():
    with pytest.raises(NoSuchSymbol, match=r"A\.run, B\.run"):
        find_symbol(b"class A:\n  def run(): ...\nclass B:\n  def run(): ...\n", "a.py", "run")


def test_deep_nesting_and_stray_bytes_do_no_harm():
    assert find_symbol(b"(" * 5000 + b"1" + b")" * 5000 + b"\n# \xff\ndef f(): ...\n", "a.py", "f").name == "f"
    source = b"\xff\xfe\n\n# Head\ntext\n"
    assert source[find_symbol(source, "a.md", "Head").definitions[0].start :] == b"# Head\ntext\n"
