"""English words that carry a question's grammar and not its subject."""

_WORDS = """
a about above after again against all also am an and any anyone anything are aren as at be because been before being
below between both but by can cannot could couldn d did didn do does doesn doing don done down during each either else
ever few for from further had hadn has hasn have haven having he her here hers herself him himself his how i if in into
is isn it its itself just ll m may me might more most much must my myself neither no nor not of off on once only onto or
other ought our ours ourselves out over own please re s same shall she should shouldn so some such t than that the their
theirs them themselves then there these they this those though through to too under until up upon us ve very was wasn we
were weren what when where whether which while who whom whose why will with within would wouldn yet you your yours
yourself yourselves
"""
STOP_WORDS = frozenset(_WORDS.split())

# Words that a question may hold whatever it is about. They are searched, but say little of whether an answer exists.
_VAGUE = """
able actually already always another anybody apply approach around ask available avoid back bad become begin best better
big bring call came change choose chose chosen come consider correct current currently day decide decision describe
different early end enough even every everything exactly example exist expect explain far feel find first found gave
general get give go goe gone good got great handle happen help high idea important include information instead involve
issue keep kind knew know known large last late lately least let like likely little long look lot made main make many
matter mean mention need never new next now often ok okay old one pick place plan point possible prefer problem put
question quite rather really reason recent recently regard relate right run said say see seem set show small someone
something sometime sort start still suppose sure take talk tell thing think thought time told took try type use usual
usually various want way well went work wrong year
"""
_VAGUE_WORDS = frozenset(_VAGUE.split())


def is_vague(word: str) -> bool:
    roots = (word, word.removesuffix("s"), *(word.removesuffix(end) + e for end in ("ed", "ing") for e in ("", "e")))
    return not _VAGUE_WORDS.isdisjoint(roots)
