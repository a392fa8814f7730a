# All 480 runs of the word-order paper. It needs OntoNotes 5 (English, v12), and GPUs.
#   typolearn run word-order-paper --set corpus.path=conll-formatted-ontonotes-5.0/data
languages:
  [vo-nrel-pre, vo-nrel-post, vo-reln-pre, vo-reln-post,
   ov-nrel-pre, ov-nrel-post, ov-reln-pre, ov-reln-post]
learners:
  - {type: bert, model: {layers: 12, feed_forward: 768}}
  - {type: gpt2, model: {layers: 8}}
seeds: 10
tokenizer: {vocabulary: [5000, 10000, 20000]}
model: {width: 768, heads: 12, dropout: 0.1}
# The paper leaves the optimizer at the Transformers defaults.
training: {epochs: 50, evaluations: 50, batch: 16, learning_rate: 5.0e-5, warmup: 0.0, precision: bf16}
