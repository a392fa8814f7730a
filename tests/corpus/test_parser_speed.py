import numpy as np
from stanza.models.common.chuliu_edmonds import chuliu_edmonds_one_root

from typolearn.corpus.parser_speed import best_tree


def test_the_shortcut_finds_stanzas_tree():
    random = np.random.default_rng(0)
    for size in random.integers(2, 15, 200):
        scores = np.log(random.dirichlet(np.ones(size), size)).astype(np.float32)
        assert best_tree(scores)[1:].tolist() == chuliu_edmonds_one_root(scores)[1:].tolist()
