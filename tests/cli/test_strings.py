import json


def test_from_transcripts_to_a_posterior(typolearn, data, tmp_path):
    eve = data("childes") / "Brown/Eve/eve01.cha"
    done = typolearn("grammar", "strings", eve, "--json", "--speaker", "MOT", "--max-age", "1;6")
    counts = json.loads(done.stdout)
    assert f"kept {sum(counts.values())} of" in done.stderr and "target child" in done.stderr
    table = tmp_path / "eve.tsv"
    table.write_text(typolearn("grammar", "strings", eve).stdout)
    arguments = "--model", "word_order", "--likelihood", "coverage", "--json"
    coverage = json.loads(typolearn("grammar", "infer", table, *arguments).stdout)["posterior"]
    assert max(coverage, key=coverage.get) == "SVO"


def test_a_folder_without_a_corpus(typolearn, tmp_path):
    assert "holds no .cha" in typolearn("grammar", "strings", tmp_path, status=2).stderr
