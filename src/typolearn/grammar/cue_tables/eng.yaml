# Perkins and Hunter, Tables C2 and C3.
format: 1
language: eng
aliases: [en, english]
# Their examples leave `anything` and `morning` whole.
inflected_only: true
contractions:
  gonna: going to
  let's: let us
classes:
  # `genmod` is the lemma of 'd in the older %mor.
  AUX: [do, did, will, can, does, would, genmod]
  DET: [the, a, your, some, my, his]
  NAME: [Sarah, Adam, Eve]
  NEG: [not]
  N-SUFFIX: [-s]
  PRONOUN: [you, it, I, he, she, me, we, they, them, him]
  V-SUFFIX: [-ing, -ed]
  OTHER: [is, what, that, to, are, "no", and, oh, in, "on", yeah, there, this, one, here, "yes",
    where, of, for, with, right, up, how, well, now, why, huh, who, was, all, out, her, alright,
    be, down, just, at, so, okay, am, hm, if, when, mhm, too, two]
noun: [DET _, _ N-SUFFIX]
verb: [AUX _, AUX NEG _, _ V-SUFFIX]
