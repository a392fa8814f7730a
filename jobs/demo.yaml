# The word-order study on generated sentences: a few minutes on two cores, and no download.
corpus: {generate: 12000}
languages:
  [vo-nrel-pre, vo-nrel-post, vo-reln-pre, vo-reln-post,
   ov-nrel-pre, ov-nrel-post, ov-reln-pre, ov-reln-post]
learners: [gpt2]
seeds: 3
tokenizer: {vocabulary: 400}
model: {layers: 2, width: 64, dropout: 0.0}
training: {epochs: 2, batch: 32, learning_rate: 5.0e-3}
