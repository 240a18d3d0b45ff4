"""Words that people type to a coding agent whatever the subject. No store's own statistics can tell them."""

import functools

from kindex.cache.keys import plain_words
from kindex.search.stop_words import STOP_WORDS

_CHAT = """
afternoon ah anymore anyway anywhere arent awesome basically btw cant cheers cool couldnt didnt doesnt dont eg etc
everywhere fine gonna guess hello hey hi hmm hows ie im isnt ive kinda lol maybe morning nice nope oh perfect pls
probably remember remind shouldnt somehow somewhere sorry stuff summarise summarize thank thanks thats theres tldr um
via vs wanna wasnt whats wheres wonder wondering wont wouldnt yeah yep yes
"""
CHAT_WORDS = frozenset(_CHAT.split())

_EVERYDAY = """
accept access account action active add address agent allow answer api app application argument array attribute auto
automatic automatically background bar base basic block board body book border bottom box branch break broken browser
bug build bump button cache card case center character check class clean clear cli click client close code collapse
color colour column command comment commit compare compile complete component config configuration configure conflict
connect connection console constant content context continue control convert copy core count cover coverage crash create
css csv custom dark data database date debug default define delete dependency deploy description design detail dev
dialog diff directory disable display doc docs document documentation download draft drag drop dropdown duplicate easy
edit editor element email empty enable endpoint engine enter entry environment error event exception export expression
extension extract fail failure fast feature fetch field file fill filter finish fix flag folder follow font footer form
format free full function generate git github global graph group guide handler header heading height hide highlight
history home hook hour html http icon id image implement implementation import improve index info input insert install
instruction integration interface item job json key keyboard label language latest layout learn left level library life
light limit line link lint list load local log logic login loop manage manager map markdown match menu merge message
method migrate migration minute missing mobile modal mode model modify module month move multiple name navigation night
node note notification null number object open optimise optimize option output package page panel parameter parse pass
password paste path people performance play plugin post pr preview print process production progress project property
pull push python query quick random react read readme record refactor reference refresh release remove rename render
replace repo report repository request reset resolve response rest result return revert review rewrite route row rule
save schema screen script scroll search second section select send server service setting setup share ship shortcut
sidebar simple single site size skip slow smart sort source space speed split sql state status step stop store string
structure style suggest summary support switch sync syntax system tab table tag task team template terminal test text
theme timeout title today toggle tomorrow tool top track tree turn typescript typo ui undo unit unused update upgrade
upload url user validate validation value variable version view wait warning web website week width window word workflow
wrap write yesterday
"""
# Where no spaces show the words, grammar and the commonest requests are cut out before characters are paired.
UNSPACED_GRAMMAR = """
为什么 怎么样 有没有 能不能 是不是 怎么 怎样 如何 什么 哪些 哪里 哪个 这个 那个 一个 一下 可以 我们 帮我 我想
请问 是否 应该 的 了 吗 呢 吧 我 你 是 在 把 和 里 请 给 这 那 有
ください 教えて 方法
어떻게 어디 무엇 방법 알려줘 해줘 주세요 싶어요 하려면 하는 나요 해요 에서 으로
""".split()  # noqa: SIM905


@functools.cache
def everyday_words() -> dict[str, list[str]]:
    """By their first three letters, so that few need to be stemmed."""
    by_start: dict[str, list[str]] = {}
    for word in _EVERYDAY.split():
        by_start.setdefault(word[:3], []).append(word)
    return by_start


def foreign_stop_words(words: list[str]) -> frozenset[str]:
    """Those of the language that these words are in. None if that seems to be English."""
    english = sum(word in STOP_WORDS for word in words)
    everyday = sum(word in everyday_words().get(word[:3], ()) for word in words)
    if len(words) < 3 or english > len(words) / 4 or english + everyday >= len(words) / 2:
        return frozenset()
    from whoosh.lang.stopwords import stoplists

    likeliest = max(stoplists.values(), key=lambda stop_words: sum(word in stop_words for word in words))
    is_foreign = sum(word in likeliest for word in words) > english
    return frozenset(plain_words(" ".join(likeliest)) if is_foreign else ())
