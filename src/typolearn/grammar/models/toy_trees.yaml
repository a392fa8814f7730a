# Perkins and Hunter, Figure 8: the corpus counts rules, such as {"S -> NP VP": 3}.
extends: toy
observed: rules
