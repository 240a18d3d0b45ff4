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
