"""Where each grammar has its imports, base classes and calls.

A `@call` ends where the called name does. A `@base` belongs to the definition around it, or else to an `@heir`.
"""

_JAVASCRIPT = """
[(import_statement) (export_statement source: (_))] @import
(call_expression function: [(identifier) (member_expression) (import)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)
"""
_JSX = """
(jsx_opening_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
(jsx_self_closing_element name: (_) @call (#match? @call "^[A-Z]|[.]"))
"""
_TYPESCRIPT = """
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
"""
_C = """
(preproc_include path: (_) @import)
(call_expression function: [(identifier) (field_expression)] @call)
"""

BY_GRAMMAR = {
    "tree_sitter_python.language": """
        [(import_statement) (import_from_statement)] @import
        (class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
        (call function: [(identifier) (attribute)] @call)
    """,
    "tree_sitter_javascript.language": _JAVASCRIPT + _JSX + "(class_heritage (_) @base)",
    "tree_sitter_typescript.language_typescript": _JAVASCRIPT + _TYPESCRIPT,
    "tree_sitter_typescript.language_tsx": _JAVASCRIPT + _JSX + _TYPESCRIPT,
    "tree_sitter_go.language": """
        (import_spec) @import
        (field_declaration !name type: (_) @base)
        (interface_type (type_elem (_) @base))
        (call_expression function: [(identifier) (selector_expression)] @call)
        (composite_literal type: [(type_identifier) (qualified_type)] @call)
    """,
    "tree_sitter_rust.language": """
        [(use_declaration) (mod_item !body)] @import
        (impl_item trait: (_) @base type: (_) @heir)
        (trait_item bounds: (trait_bounds (_) @base))
        (call_expression function: [(identifier) (field_expression) (scoped_identifier)] @call)
        (generic_function function: (_) @call)
        (struct_expression name: (_) @call)
        (token_tree (identifier) @call . (token_tree . "("))
    """,
    "tree_sitter_java.language": """
        (import_declaration) @import
        (superclass (_) @base)
        (super_interfaces (type_list (_) @base))
        (extends_interfaces (type_list (_) @base))
        (method_invocation name: (_) @call)
        (object_creation_expression type: [(type_identifier) (scoped_type_identifier)] @call)
        (object_creation_expression type: (generic_type . (_) @call))
    """,
    "tree_sitter_c.language": _C,
    "tree_sitter_cpp.language": _C
    + """
        (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
        (call_expression function: (qualified_identifier) @call)
        (template_function name: (_) @call)
        (new_expression type: (_) @call)
    """,
    "tree_sitter_c_sharp.language": """
        (base_list (_) @base)
        (invocation_expression function: [(identifier) (member_access_expression)] @call)
        (invocation_expression function: (generic_name . (_) @call))
        (invocation_expression function: (member_access_expression name: (generic_name . (_) @call)))
        (object_creation_expression type: [(identifier) (qualified_name)] @call)
        (object_creation_expression type: (generic_name . (_) @call))
    """,
}
