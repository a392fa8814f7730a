# Perkins and Hunter, Tables C2 and C3. Elided words are listed beside their full forms.
format: 1
language: fra
aliases: [fr, french]
clitics: spelling
classes:
  AUX: [va, faut, vas, ai, vais]
  DET: [le, un, "l'", les, une, des, du, ton]
  NAME: [maman, Nanou]
  NEG: [pas]
  PRONOUN: [tu, "t'", ça, il, je, "j'", "on", elle, toi, moi, ils, lui]
  V-SUFFIX: [-é, -ée, -és, -ées, -er]
  OTHER: [est, ce, "c'", que, "qu'", là, et, la, de, "d'", ah, oui, a, non, hein, "y", est-ce, oh,
    à, te, "t'", as, alors, voilà, en, qui, comme, mais, quoi, dans, ben, où, pour, bon, me, "m'",
    allez, ouais, se, "s'", hop, sur, si, mh, es, bah, mhm, ne, "n'", "d'accord", sont, au, euh,
    -ons]
tags:
  "t'":
    PRONOUN: ["pro:sub|*", "part|taire*", "pron|tu*", "pron|*-Nom*"]
noun: [DET _]
verb: [AUX _, AUX NEG _, _ V-SUFFIX]
