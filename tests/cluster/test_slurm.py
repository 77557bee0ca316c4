"""The shipped profile on a real SLURM. Its GPUs are fake, so the runs are told to use the CPU."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster.one_node import one_node

from viewrl.analysis.scores.csv_io import read_table

from support import outcome, saves, viewrl, wait_for

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("cluster")]
LONG = """
algorithms: [ppo]
tasks: [probe/reach]
seeds: [0]
outputs: [curves]
settings: {{steps: {0}, evaluation.every: {0}}}
"""


@pytest.fixture
def cluster(request, tmp_path_factory, scratch):
    with one_node(tmp_path_factory.mktemp("slurm"), accounting=getattr(request, "param", False)) as running:
        yield running


@pytest.fixture
def submit(cluster, image, in_clone, clone, scratch, request):
    """Run the profile with only its marked lines filled in, polling faster than a shared cluster would like."""
    results = scratch / request.node.name.replace("[", "-").replace("]", "")
    profile = shutil.copytree(clone / "workflow/profiles/slurm", results / "profile")
    text = (profile / "config.yaml").read_text().replace("# gpu_model: a100", "gpu_model: fake")
    if (cluster.folder / "slurmdbd.conf").exists():
        text = text.replace("# slurm_account: my-lab", "slurm_account: lab")
    (profile / "config.yaml").write_text(text)

    def run(*config, options=(), check=True):
        polling = ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
        config = ["scale=smoke", f"results={results}", f"image={image}", *config]
        arguments = ["--profile", profile, *polling, *options, "--config", *config]
        return in_clone(*arguments, env=cluster.env, prefix=cluster.prefix, check=check)

    run.results = results
    return run


def undisturbed(steps, folder):
    settings = [f"steps={steps}", f"evaluation.every={steps}"]
    subprocess.run(
        viewrl("train", "ppo", "probe/reach", "--scale=smoke", f"--out={folder}", "--set", *settings), check=True
    )
    return outcome(folder)


def test_the_smoke_quickstart_with_two_runs_a_gpu(cluster, submit):
    submit("device=cpu", "runs_per_gpu=2")
    assert list(read_table(submit.results / "smoke/tables/quickstart-scores.csv")["status"]) == ["done"] * 8
    requests = sorted((j["Partition"], j.get("TresPerJob"), j["NumCPUs"], j["JobState"]) for j in cluster.jobs())
    analysis = [("cpu", None, "1", "COMPLETED")] * 5
    inspection, training = ([("gpu", "gres:gpu:fake:1", cores, "COMPLETED")] * 4 for cores in "12")
    assert requests == analysis + inspection + training


def test_a_run_outlasts_the_time_limit_without_using_a_retry(cluster, submit, experiment, tmp_path):
    """A job has 25 s to train, so the run takes several on any processor."""
    path = experiment(LONG.format(steps := 64_000))
    with ThreadPoolExecutor() as pool:
        expected = pool.submit(undisturbed, steps, tmp_path / "whole")
        submit("device=cpu", "max_runtime=1", f"experiments={path}", options=["--retries=0"])
    legs = [job for job in cluster.jobs() if job["Partition"] == "gpu"]
    assert len(legs) > 1
    assert {(job["JobState"], job["TimeLimit"]) for job in legs} == {("COMPLETED", "00:01:00")}
    assert outcome(next(submit.results.rglob("result.json")).parent) == expected.result()


def test_a_job_whose_gpu_does_not_work_stops_at_once(submit, experiment):
    assert submit(f"experiments={experiment(LONG.format(512))}", options=["--retries=0"], check=False).returncode
    assert "cuda was asked for" in subprocess.check_output(viewrl("status", submit.results), text=True)


@pytest.mark.verify
@pytest.mark.skipif(not shutil.which("slurmdbd"), reason="needs root and `.ci/install slurmdbd mariadb-server`")
@pytest.mark.parametrize("cluster", [True], indirect=True, ids=["accounting"])
def test_a_run_survives_scancel_requeue_and_a_sudden_time_limit(cluster, submit, experiment, tmp_path):
    path = experiment(LONG.format(steps := 64_000))
    faults = [
        lambda job: cluster.run("scancel", job),
        lambda job: [
            cluster.run("scontrol", "requeue", job),
            wait_for(lambda: "PENDING" in cluster.run("squeue", "--format=%T"), pause=0.5),
            cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now"),
        ],
        lambda job: cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+1"),
    ]

    with ThreadPoolExecutor() as pool:
        expected = pool.submit(undisturbed, steps, tmp_path / "whole")
        study = pool.submit(submit, "device=cpu", "checkpoint_seconds=1", f"experiments={path}")
        for fault in faults:
            goal = saves(submit.results) + 4
            wait_for(lambda goal=goal: saves(submit.results) >= goal or (study.done() and study.result()), pause=0.2)
            fault(cluster.run("squeue", "--noheader", "--states=RUNNING", "--format=%i").strip())
        study.result()
    legs = [(job["JobState"], job["Restarts"], job["Account"]) for job in cluster.jobs() if job["Partition"] == "gpu"]
    assert legs == [("CANCELLED", "0", "lab"), ("TIMEOUT", "1", "lab"), ("COMPLETED", "0", "lab")]
    assert outcome(next(submit.results.rglob("result.json")).parent) == expected.result()
