# Perkins and Hunter, Figure 16: a clause without a subject is no longer noise.
extends: word_order
core: {S: VP, VP: V, NP: np, V: v}
