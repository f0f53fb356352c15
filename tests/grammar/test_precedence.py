from benchmarks import precedence


def test_captaincook4d_agrees_with_a_direct_check(shared):
    counts = precedence.measure()
    assert counts["graphs compiled"] == 24
    assert counts["agree"] == counts["checked"] > 250
    assert min(counts["steps left out"], counts["broken precedences"]) > 100
    aside = counts["their performances"] + counts["performances set aside for a repeated step"]
    assert counts["checked"] + aside == 384
