"""Questions on subjects so scattered that any one person's notes answer few of them."""

_QUESTIONS = """
How long should a brisket rest before it is carved?
Which river forms the border between Laos and Thailand?
Why do octopuses have three hearts?
When did the Hanseatic League lose its last trading post?
What is the offside rule in field hockey?
How are bell bronzes tuned after casting?
Who composed the opera about a cunning little vixen?
What causes black spot on rose leaves?
How much yarn does a raglan cardigan need?
Which vaccines does a ferret require?
What is the tax treatment of an inherited annuity?
How do glaciers carve hanging valleys?
When is the best season to prune a quince tree?
What does a notary charge for witnessing a deed?
Why did the Ottoman navy rebuild so fast after Lepanto?
How is the accusative formed in Finnish?
What dose of ibuprofen is safe for a toddler?
Which knot should moor a dinghy to a ring?
How do bees decide on a new nest site?
What is the melting point of tungsten carbide?
Who won the snooker championship in 1985?
How do I bleed a radiator that stays cold?
What distinguishes Theravada from Mahayana monasteries?
Which grapes go into white Rioja?
How deep must a fence post be set in clay?
Why are pulsars such regular clocks?
What happened to Amundsen's sledge dogs?
How is indigo dye fermented?
What does a bishop's crozier symbolise?
Where do European eels spawn?
How often should a horse be shod?
What is the penalty for late filing of a customs declaration?
Which pharaoh built the bent pyramid?
How do you whip aquafaba into meringue?
What gauge of string suits a twelve-string guitar?
Why does Venice flood in November?
How are sumo wrestlers ranked?
What is the difference between a sonnet and a villanelle?
Which mushrooms can be mistaken for chanterelles?
How does a canal lock save water?
When did Oskar and Ingrid sell the bakery?
What did Priyanka give her uncle for his retirement?
Where has Tobias parked the camper van?
Why was Mrs Okafor late for choir practice?
What hobbies do Dmitri and his sister share?
How did Yolanda feel after the wedding?
Which team does Hiroshi support?
What is Beatrix planning for the summer holidays?
replacing a worn timing belt
medieval guild apprenticeship
sourdough hydration ratio
coral bleaching recovery
parliamentary quorum rules
orthodontic retainer care
lunar eclipse photography
cattle auction prices
Baroque ceiling frescoes
avalanche beacon training
kidney stone symptoms
origami crane folding
mortgage escrow shortage
llama wool grading
volcanic soil drainage
chess endgame opposition
"""
PROBES = _QUESTIONS.strip().splitlines()
