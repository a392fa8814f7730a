# The function-word study on a small English treebank: about 15 minutes on two cores.
#   typolearn run function-words-small --set corpus.path=UD_English-EWT --set pairs.path=blimp
study: function-words
pairs: {sample: 100, every: 5}
parser: {treebank: corpus}
languages:
  [natural, no-function, five-function, more-function, bigram-dep, random-dep, within-boundary]
seeds: 3
tokenizer: {type: bpe, vocabulary: 2000}
model: {layers: 2, width: 96, heads: 4, dropout: 0.0}
training: {epochs: 3, block: 64, batch: 8, learning_rate: 3.0e-3, weight_decay: 0.1, keep: last}
