"""The grammars that come with the install, and which of their nodes define something."""

from typing import NamedTuple


class Language(NamedTuple):
    # The module, and its function that returns the grammar.
    grammar: str
    # Definitions with nothing inside that has a name from outside: functions, constants, fields.
    leaves: str
    # Definitions that hold others.
    containers: str
    # What gives its name to the definitions inside, and is none itself.
    scopes: str = ""
    # What belongs to the one definition that it is around, such as `export` or `template <…>`.
    wrappers: str = ""
    # What belongs to the definition that follows it.
    prefixes: str = ""
    # What has no name, and hides the definitions inside.
    opaque: str = ""


_PYTHON = Language(
    "tree_sitter_python.language",
    "function_definition assignment type_alias_statement",
    "class_definition",
    wrappers="decorated_definition",
)
_JAVASCRIPT = Language(
    "tree_sitter_javascript.language",
    "function_declaration generator_function_declaration method_definition field_definition pair"
    " public_field_definition function_signature method_signature abstract_method_signature property_signature"
    " type_alias_declaration enum_declaration assignment_expression",
    "class_declaration abstract_class_declaration interface_declaration internal_module module variable_declarator",
    wrappers="export_statement lexical_declaration variable_declaration ambient_declaration",
    prefixes="decorator",
    opaque="arrow_function function_expression generator_function arguments array class_static_block",
)
_TYPESCRIPT = _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_typescript")
_TSX = _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_tsx")
_GO = Language(
    "tree_sitter_go.language",
    "function_declaration method_declaration method_elem field_declaration const_spec var_spec type_alias",
    "type_spec",
)
_RUST = Language(
    "tree_sitter_rust.language",
    "function_item function_signature_item const_item static_item type_item macro_definition field_declaration"
    " enum_variant",
    "struct_item enum_item union_item trait_item mod_item",
    scopes="impl_item",
    prefixes="attribute_item",
)
_JAVA = Language(
    "tree_sitter_java.language",
    "method_declaration constructor_declaration variable_declarator enum_constant",
    "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
    wrappers="field_declaration constant_declaration",
    opaque="block",
)
_C = Language(
    "tree_sitter_c.language",
    "function_definition declaration field_declaration type_definition preproc_def preproc_function_def enumerator"
    " alias_declaration concept_definition",
    "struct_specifier union_specifier enum_specifier class_specifier namespace_definition",
    wrappers="template_declaration",
)
_CPP = _C._replace(grammar="tree_sitter_cpp.language")
_C_SHARP = Language(
    "tree_sitter_c_sharp.language",
    "method_declaration constructor_declaration property_declaration event_declaration delegate_declaration"
    " variable_declarator enum_member_declaration local_function_statement",
    "class_declaration struct_declaration interface_declaration enum_declaration record_declaration",
    scopes="namespace_declaration",
    wrappers="variable_declaration field_declaration event_field_declaration",
    opaque="block",
)

BY_EXTENSION = {
    extension: language
    for language, extensions in (
        (_PYTHON, "py pyi"),
        (_JAVASCRIPT, "js jsx mjs cjs"),
        (_TYPESCRIPT, "ts mts cts"),
        (_TSX, "tsx"),
        (_GO, "go"),
        (_RUST, "rs"),
        (_JAVA, "java"),
        (_C, "c"),
        # A `.h` may be either, and C++'s grammar reads nearly all of C.
        (_CPP, "h cc cpp cxx hh hpp hxx"),
        (_C_SHARP, "cs"),
    )
    for extension in extensions.split()
}
