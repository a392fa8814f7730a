# Perkins and Hunter, Figure 13: a fifth grammar allows all four orders.
extends: word_order
grammars:
  SVO: {S: NP VP, VP: V NP}
  SOV: {S: NP VP, VP: NP V}
  VOS: {S: VP NP, VP: V NP}
  OVS: {S: VP NP, VP: NP V}
  FREE: {S: NP VP | VP NP, VP: V NP | NP V}
