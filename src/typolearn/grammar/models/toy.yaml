# Perkins and Hunter, Figure 6b: the subject comes first; does the object follow the verb?
noise:
  S: NP VP | VP NP | VP | NP S | S NP
  VP: V NP | NP V | V
  NP: np
  V: v
core: {S: NP VP, VP: V, NP: np, V: v}
grammars:
  SVO: {VP: V NP}
  SOV: {VP: NP V}
