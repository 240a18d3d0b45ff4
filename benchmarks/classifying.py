"""How often `kin classify` is right without a model, on real notes whose own tags and types are hidden.

Each top folder of the notes is a vault. A fifth of its labelled notes lose their labels, five times over, so that
each is judged once. Backlog.md calls its tags `labels`.
"""

import os
import random
import re
import shutil
import time
from collections import Counter
from pathlib import Path

from corpus import all_notes, notes_in
from kindex.operations.classify import classify
from kindex.workspace import Workspace
from tools import option_parser
from vault.editor import NodeEditor
from vault.names import fold
from vault.store import Store

FOLDS = 5


def workspace_for(vault: Path, work: Path) -> Workspace:
    (config := work / "kin.yaml").write_text(f"vault: {vault}\n")
    return Workspace(str(work), str(work / "data"), str(config))


def hide_labels(editor: NodeEditor) -> str:
    editor = NodeEditor(editor.text, editor.store, editor.path)
    tags = editor.node.tags
    editor.remove_tags(tags)
    editor.set("type", "")
    # Those in the text go too, or they would give the answer away.
    return re.sub("|".join(rf"(?i:#{re.escape(tag)})(?![\w/-])" for tag in tags) or "(?!)", "", editor.text)


def labels_of(editor: NodeEditor) -> dict[str, set[str]]:
    return {"tags": set(map(fold, editor.node.tags)), "type": {fold(editor.node.text("type"))} - {""}}


def measure(source: Path, work: Path) -> None:
    vault = Path(shutil.copytree(source, work / source.name))
    store, editors = Store("vault", str(vault)), {}
    for file in notes_in(vault):
        text = file.read_text(errors="replace")
        if "\nlabels:" in text and "\ntags:" not in text:
            file.write_text(text := text.replace("\nlabels:", "\ntags:", 1))
        editor = NodeEditor(text, store, str(file.relative_to(vault)))
        if editor.header_is_patchable and any(labels_of(editor).values()):
            editors[file] = editor
    files = random.Random(1).sample(sorted(editors), len(editors))
    counts: dict[str, Counter[str]] = {"tags": Counter(), "type": Counter()}
    for number in range(FOLDS):
        hidden = files[number::FOLDS]
        for file in hidden:
            file.write_text(hide_labels(editors[file]))
        found = classify(workspace_for(vault, work), limit=10**6)["proposals"]
        proposed = {Path(it["file"]): {"tags": it["tags"], "type": [it["type"]] * bool(it["type"])} for it in found}
        for key, count in counts.items():
            shown = Counter(it for file in set(files) - set(hidden) for it in labels_of(editors[file])[key])
            commonest = {label for label, _ in shown.most_common(1)}
            for file in hidden:
                if truth := labels_of(editors[file])[key]:
                    given = set(map(fold, proposed.get(file, {}).get(key, [])))
                    count.update(notes=1, covered=bool(given), given=len(given), right=len(given & truth))
                    count.update(baseline=len(commonest & truth))
        for file in hidden:
            file.write_text(editors[file].text)
    for key, count in counts.items():
        if notes := count["notes"]:
            precision = f"{count['right'] / count['given']:.0%} of {count['given']}" if count["given"] else "none given"
            shares = f"{count['covered'] / notes:.0%} | {precision} | {count['baseline'] / notes:.0%}"
            print(f"| {source.name} | {key} | {notes} | {shares} |", flush=True)
    # Nobody has said what these should get, so the share says only how forward the classifier is.
    result = classify(workspace_for(vault, work), limit=10**6)
    unasked = sum(Path(it["file"]) not in editors for it in result["proposals"])
    total = len(notes_in(vault)) - len(editors)
    print(f"| {source.name} | never labelled | {total} | {unasked / max(total, 1):.0%} | | |", flush=True)


def main() -> None:
    options = option_parser(__doc__).parse_args()
    notes = all_notes(options.data, options.work, 10_000)
    top = next(folder for folder in (notes / "notes", notes) if folder.is_dir())
    work = options.work / "classifying"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    print("| Vault | Hidden | Notes | Coverage | Precision | Always the commonest |\n|---|---|---|---|---|---|")
    for source in sorted(top.iterdir()) if options.data else [top]:
        measure(source, work)
    classify(workspace := workspace_for(top, work), limit=1)
    for limit in (20, 10**6):
        started = time.process_time()
        result = classify(workspace, limit=limit)
        print(f"--limit {limit}: {result['looked_at']} notes looked at in {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    main()
