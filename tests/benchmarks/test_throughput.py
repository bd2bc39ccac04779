from benchmarks import throughput
from benchmarks.slow_endpoint import slow_endpoint


def test_both_measurements_make_the_calls_that_they_report(tmp_path):
    with slow_endpoint(0, 64) as url:
        scored = throughput.measure_eval(throughput.write_project(tmp_path / "eval", url, 70, 1), 70)
        folder = throughput.write_project(tmp_path / "optimize", url, 8, 1)
        searched = throughput.measure_optimize(folder, url, "auto", 40)
    assert scored["cases"] == 70
    assert 8 < searched["rollouts"] <= 40
    assert searched["rollouts"] <= searched["stock_rollouts"] < searched["rollouts"] + 8 + 6
