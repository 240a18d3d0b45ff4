"""Which files are source code, and in which language."""

_NAMES = {
    "Python": "py pyi", "JavaScript": "js jsx mjs cjs", "TypeScript": "ts tsx mts cts", "Go": "go", "Rust": "rs",
    "Java": "java", "C": "c h", "C++": "cc cpp cxx hh hpp hxx", "C#": "cs", "Yacc": "y", "Lex": "l",
    "Ruby": "rb", "PHP": "php", "Kotlin": "kt kts", "Swift": "swift", "Scala": "scala", "Dart": "dart",
    "Objective-C": "m mm", "Lua": "lua", "Perl": "pl pm", "R": "r", "Julia": "jl", "Shell": "sh bash zsh",
    "PowerShell": "ps1", "Elixir": "ex exs", "Erlang": "erl", "Haskell": "hs", "OCaml": "ml", "F#": "fs",
    "Clojure": "clj", "Lisp": "el lisp scm", "Zig": "zig", "Nim": "nim", "D": "d", "Groovy": "groovy",
    "Fortran": "f90 f95", "Pascal": "pas", "Tcl": "tcl", "SQL": "sql", "Protobuf": "proto", "Terraform": "tf",
    "Vue": "vue", "Svelte": "svelte", "Solidity": "sol", "CUDA": "cu", "Verilog": "v sv", "VHDL": "vhd vhdl",
}  # fmt: skip
LANGUAGES = {extension: name for name, extensions in _NAMES.items() for extension in extensions.split()}
UNITY_ASSETS = {
    "unity": "Unity Scene", "prefab": "Unity Prefab", "asset": "Unity Asset", "mat": "Unity Material",
    "controller": "Unity Animator", "anim": "Unity Animation",
}  # fmt: skip
# The files that say what a package is imported as.
MANIFESTS = {"go.mod": "Go", "Cargo.toml": "Rust"}
_SHARED_NAMES = {"TypeScript": "JavaScript", "C++": "C", "Yacc": "C", "Lex": "C"}


def extension_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def family_of(path: str) -> str:
    """Languages of one family can name each other's definitions."""
    language = LANGUAGES.get(extension_of(path), "")
    return _SHARED_NAMES.get(language, language)
