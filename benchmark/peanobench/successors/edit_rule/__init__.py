"""A successor that turns one level's automaton into the next level's by a learned, local rule.

The rule edits every state at once, and decides each edit from the neighbourhood of that state. It
sees no state numbers and no level, so it applies at any size. For brackets nested up to depth k,
it can be: "where an opening bracket leads nowhere, add a state; from the new state, a closing
bracket leads back to its parent".

In reading order:

- `step`: the states of a growing automaton, and what a rule can see of them.
- `program`: what a rule is, as lists of conditions and actions.
- `growth`: `EditRule`, which applies a program any number of times.
- `learning` and `search`: finding the cheapest program that explains some automata.
- `checking`: testing a learned rule, and giving a verdict.
- `description`: a rule in English.
- `successor`: the class that the benchmark calls.

The modules import each other relatively, so a copy of this folder works under any name.
"""
