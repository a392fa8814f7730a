"""The noisy grammar page, when the inferences give it little to show."""

from typolearn.grammar import experiments
from typolearn.grammar.experiments import Result
from typolearn.grammar.experiments_corpora import Counted
from typolearn.grammar.experiments_findings import Findings
from typolearn.report import grammar

SETTINGS = {"paper": {"rerun": True}, "precision": 0.003, "seed": 0, "ud": {"precision": 0.01}}


def test_without_posteriors_no_claim_is_judged_and_every_panel_says_so(tmp_path):
    results = [
        Result(one.question, failure="the starts <disagree>")
        for one in experiments.of_paper(0.003, seed=0, rerun=True)
    ]
    treebanks = {"Silent": Counted({}, drops={"no v": 12}, clauses={"SVO": 12, "SOV": 0})}
    page = grammar.write(Findings("job", results, {}, treebanks, SETTINGS), tmp_path).read_text()
    assert "0 hold under the posterior and 0 fail; 16 cannot be judged" in page
    assert "the starts &lt;disagree&gt;" in page
    assert page.count(">no posterior</text>") == 2 + 3 + 3 + 3 + 2 + 6 + 9 + 4
    assert "Not judged: no strings, 1." in page
