# The function-word study on generated sentences and pairs: a few minutes, and no download.
study: function-words
corpus: {generate: 12000}
pairs: {generate: 100, every: 2}
languages:
  [natural, no-function, five-function, more-function, bigram-dep, random-dep, within-boundary]
seeds: 3
tokenizer: {type: bpe, vocabulary: 1000}
model: {layers: 2, width: 64, heads: 4, dropout: 0.0}
training: {epochs: 3, block: 48, batch: 12, learning_rate: 5.0e-3, keep: last}
