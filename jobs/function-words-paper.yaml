# The function-word paper at full size, with its authors' choices. It needs GPUs.
#   typolearn run function-words-paper --set corpus.path=wikipedia --set pairs.path=blimp
# Add --set preset=null for typolearn's own choices.
study: function-words
preset: authors
corpus: {words: 76000000, validation: 0.0014, test: 0.0028}
languages:
  [natural, no-function, five-function, more-function, bigram-dep, random-dep, within-boundary]
seeds: [42, 53, 67]
tokenizer: {type: bpe, vocabulary: 32768}
model: {layers: 12, width: 768, heads: 12, dropout: 0.1}
training:
  epochs: 10
  block: 128
  batch: 128
  learning_rate: 5.0e-4
  warmup: 0.1
  weight_decay: 0.1
  precision: bf16
  keep: last
resources: {runs_per_gpu: 1}
