import statistics

import pytest
from PIL import Image

from sourceseek_ros import api
from sourceseek_ros.cli.main import main

TWO_PLANNERS = ("isotropic_19", "--planners", "infotaxis,expected_rate")


def test_statistics_match_individual_searches(run_bench):
    status, summary, _ = run_bench(
        *TWO_PLANNERS, "--runs", 40, "--seed", 7, "--set", "time_limit=15"
    )
    assert status == 0
    charged_steps = {}
    for planner, actual in summary["planners"].items():
        scenario = api.load("isotropic_19", planner=planner, time_limit=15)
        results = [scenario.search(seed).run() for seed in range(7, 47)]
        successful_steps = [result.steps for result in results if result.success]
        steps = charged_steps[planner] = [r.steps if r.success else 15 for r in results]
        ratios = [n / abs(r.truth[0] - 9).sum() for n, r in zip(steps, results)]
        assert 0 < len(successful_steps) < 40
        assert (actual["runs"], actual["false_rate"]) == (40, 0)
        assert actual["success_rate"] == len(successful_steps) / 40
        assert actual["mean_steps"] == actual["mean_seconds"] == statistics.mean(steps)
        assert actual["stderr_steps"] == pytest.approx(statistics.stdev(steps) / 40**0.5)
        assert actual["mean_steps_found"] == statistics.mean(successful_steps)
        assert actual["median_normalized_steps"] == pytest.approx(statistics.median(ratios))
        assert actual["p99_steps"] == 15
        assert actual["cpu_seconds_per_step"] > 0
    differences = [b - a for a, b in zip(*charged_steps.values())]
    difference = summary["differences"]["expected_rate"]
    assert difference["steps"] == pytest.approx(statistics.mean(differences))
    assert difference["stderr_steps"] == pytest.approx(statistics.stdev(differences) / 40**0.5)


def test_false_declaration_is_charged_the_step_limit(run_bench):
    study = ("plume", "--planners", "max_probability", "--runs", 2, "--robots", 2)
    _, summary, _ = run_bench(*study, "--set", "tolerance=1e-6")
    actual = summary["planners"]["max_probability"]
    assert (actual["success_rate"], actual["false_rate"], actual["mean_steps"]) == (0, 1, 1800)
    assert actual["mean_steps_found"] is None
    assert 0 < actual["mean_error"] < 0.5
    assert actual["median_normalized_steps"] > 1


def test_ending_at_weaker_source_counts_as_false(run_bench):
    settings = ["world.source=[3.9,3.9,0.1,0.1]", "world.start=[0.1,0.1]", "grid.resolution=0.2"]
    settings += ["tolerance=0.2", "time_limit=1"]
    _, summary, _ = run_bench("two_sources", "--runs", 1, *(f"--set={s}" for s in settings))
    actual = summary["planners"]["max_probability"]
    assert actual["weaker_source_rate"] == actual["false_rate"] == 1


def test_sweep_prints_table_and_writes_files(tmp_path, capsys, read_rows):
    sweep = ["--planners", "max_probability", "--sweep", "max_probability.alpha=0.1,.9"]
    arguments = ["bench", "isotropic_19", *sweep, "--runs", "20", "--jobs", "1"]
    assert main([*arguments, "--out", str(tmp_path)]) == 0
    table = capsys.readouterr().out
    assert "Differences from max_probability alpha=0.1" in table
    assert table.count("max_probability alpha=0.9") == 2
    rows = read_rows(tmp_path / "runs.csv")[1:]
    assert [row[2] for row in rows] == ["0.1"] * 20 + ["0.9"] * 20
    assert [row[3:] for row in rows[:20]] != [row[3:] for row in rows[20:]]
    assert Image.open(tmp_path / "plots.png").width > 500
    file_names = {path.name for path in tmp_path.iterdir()}
    assert file_names == {"study.json", "runs.csv", "summary.json", "plots.png"}


def test_low_variance_reports_only_means_and_is_not_pooled_with_sampled_trials(run_bench, tmp_path):
    arguments = ("isotropic_19", "--runs", 20, "--out", tmp_path)
    actual = run_bench(*arguments, "--low-variance")[1]["planners"]["infotaxis"]
    assert actual["mean_steps"] == pytest.approx(13.76, abs=4 * actual["stderr_steps"])
    assert actual["p99_steps"] is actual["mean_steps_found"] is None
    assert "--low-variance" in run_bench(*arguments)[2]


def test_sweep_accepts_list_values(run_bench):
    summary = run_bench("isotropic_19", "--runs", 1, "--sweep", "world.start=[1,2],[3, 4]")[1]
    assert list(summary["planners"]) == ["infotaxis start=[1.0, 2.0]", "infotaxis start=[3.0, 4.0]"]


def test_planner_exception_fails_only_its_trials(run_bench, working_directory):
    planners = "infotaxis,custom:RaisesOnTwoHits,custom:OutOfBounds,custom:ExitsInConstructor"
    status, summary, stderr = run_bench("isotropic_19", "--planners", planners, "--runs", 20)
    scenario = api.load("isotropic_19")
    two_hit_seeds = [seed for seed in range(20) if scenario.search(seed).readings[0].value == 2]
    assert status == 0
    success_rates = [actual["success_rate"] for actual in summary["planners"].values()]
    assert success_rates == [1, 1 - len(two_hit_seeds) / 20, 0, 0]
    failures = {(f["planner"], f["seed"]): f["message"] for f in summary["failures"]}
    failed_seeds = [seed for planner, seed in failures if planner == "custom:RaisesOnTwoHits"]
    assert failed_seeds == two_hit_seeds
    assert "outside the space" in failures["custom:OutOfBounds", 3]
    assert "no weights" in failures["custom:ExitsInConstructor", 0]
    expected_message = "RaisesOnTwoHits raised ZeroDivisionError: =two hits, at once"
    assert f"seed {two_hit_seeds[0]}: {expected_message}" in stderr


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--planners", "infotaxi"], "choose from max_probability, expected_rate"),
        (["--planners", "infotaxis,infotaxis"], "given twice"),
        (["--runs", "0"], "--runs must be"),
        (["--runs", "2000000"], "at most 1,000,000"),
        (["--jobs", "0"], "--jobs must be"),
        (["--sweep", "max_probability.alpha"], "--sweep takes"),
        (["--sweep", "max_probability.alpha=0.5,2"], "below 1"),
        (["--sweep", "seed=1,2"], "cannot be swept"),
        (["--set", "world.start=[50,50]"], "outside the area"),
        (["--set", "time_limit=1e8"], "limit of 2,000,000"),
        (["--low-variance", "--robots", "2"], "needs one robot"),
        (["--set", "model.field=none"], "needs a model"),
    ],
)
def test_bad_input_is_rejected_before_any_file_is_written(
    run_bench, tmp_path, arguments, expected_message
):
    status, _, stderr = run_bench("isotropic_19", *arguments, "--out", tmp_path / "out")
    assert (status, stderr.count("\n")) == (2, 1)
    assert expected_message in stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("sources", ["[9,5,2,2]", "[2,2,9,5]"])
def test_declaration_is_scored_against_every_source(run_bench, sources):
    settings = ["map=", "area.box=[0,0,10,6]", f"world.source={sources}", "world.start=[1,1]"]
    _, summary, _ = run_bench("plume", "--runs", 1, *(f"--set={s}" for s in settings))
    actual = summary["planners"]["lookahead"]
    assert (actual["success_rate"], actual["false_rate"]) == (1, 0)
    assert actual["mean_error"] < 0.5
    # The nearer source is 1.4 m from the start, which is under 10 strides.
    assert actual["mean_steps"] / actual["median_normalized_steps"] < 10
