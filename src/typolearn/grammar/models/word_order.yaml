# Perkins and Hunter, Figure 11: four basic orders of subject, verb and object.
noise:
  S: NP VP | VP NP | VP | NP S | S NP
  VP: V NP | NP V | V | NP VP | VP NP
  NP: np | NP NP
  V: v
core: {VP: V, NP: np, V: v}
grammars:
  SVO: {S: NP VP, VP: V NP}
  SOV: {S: NP VP, VP: NP V}
  VOS: {S: VP NP, VP: V NP}
  OVS: {S: VP NP, VP: NP V}
shares:
  subject_first: {of: S -> NP VP, against: S -> VP NP}
  object_first: {of: VP -> NP V, against: VP -> V NP}
