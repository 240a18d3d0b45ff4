"""What a person wrote in a prompt, apart from what they pasted or their host added."""

import re

# Of a longer prompt, the two ends are read: a request comes before or after what it is about.
_MOST_CHARACTERS = 4000
_LONGEST_LINE = 4000
_MOST_LINES = 20_000
# More words than this between quotation marks are someone else's.
_LONGEST_QUOTE = 6

_OPENING_TAG = re.compile(r"<([A-Za-z][\w:-]{0,60})(?: [^<>]{0,300})?(?<!/)>")
_MACHINE_LINE = re.compile(
    r"[>$+|{}]|@@|--- |diff |at \S+(?: ?\(|:\d|$)|File \"|Traceback|Caused by|npm [A-Zew]|thread '|\d+ +\|"
    r"|\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\w{3} +\d+ )?\d\d:\d\d:\d\d|\[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|FAIL|PASS)"
    r"|[\w.]*(?:[Ee]rror|Exception|[Ww]arning|fatal|panic)(?:\[\w+\])?:|[^\s:]+:\d+:"
)
_QUOTED = r"`[^`\n]+`|\"[^\"\n]+\"|\[\[[^\[\]\n]+\]\]|(?<!\w)'[^\n']+'(?!\w)"
_QUOTATION_MARKS = str.maketrans(dict.fromkeys("“”„«»「」『』《》", '"') | dict.fromkeys("‘’", "'"))  # noqa: RUF001


def own_text(prompt: str) -> str:
    """Without code, block quotes, logs, stack traces and tagged blocks, and with plain quotation marks."""
    kept, fence = [], ""
    for line in _ends(_untagged(prompt).splitlines()):
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) or bare.endswith(fence) else fence
        elif mark := next((mark for mark in ("```", "~~~") if mark in bare), ""):
            parts = bare.split(mark)
            kept.append(" ".join(parts[::2]))
            fence = "" if len(parts) % 2 else mark
        elif bare and not _is_pasted(line, bare):
            kept.append(bare)
    text = "\n".join(kept)
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n{text[-_MOST_CHARACTERS // 2 :]}"
    return text.encode(errors="replace").decode().translate(_QUOTATION_MARKS)


def _ends(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]


def _is_pasted(line: str, bare: str) -> bool:
    is_indented = line.startswith(("    ", "\t")) and not bare.startswith(("- ", "* "))
    return is_indented or bare.endswith((";", "{", "}")) or bool(_MACHINE_LINE.match(bare[:200]))


def _untagged(text: str) -> str:
    kept, start, unclosed = [], 0, set()
    for tag in _OPENING_TAG.finditer(text):
        if tag.start() >= start and tag[1] not in unclosed and len(unclosed) < 20:
            if (end := text.find(closing := f"</{tag[1]}>", tag.end())) < 0:
                unclosed.add(tag[1])
            else:
                kept.append(text[start : tag.start()])
                start = end + len(closing)
    return "\n".join([*kept, text[start:]])


def quoted_in(text: str) -> list[str]:
    return [found.strip("`\"'[]").partition("|")[0] for found in re.findall(_QUOTED, text)]


def sentences_in(text: str) -> list[str]:
    """Without addresses and long quotations."""
    text = re.sub(_QUOTED, lambda found: found[0] if found[0].count(" ") < _LONGEST_QUOTE else " ", text)
    text = re.sub(r"https?://\S+", " ", text)
    for stop in (". ", "? ", "! ", "。", "？", "！"):  # noqa: RUF001
        text = text.replace(stop, "\n")
    return text.splitlines()
