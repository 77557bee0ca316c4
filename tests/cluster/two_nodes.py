"""A real SLURM of two nodes with two fake GPUs each, in a network namespace that has only loopback.

Jobs in the partition `urgent` preempt the others: those in `gpu` are requeued, and those in `scavenger` cancelled.
With a submit limit, the cluster also has accounting, and the user has the account `lab`.
"""

import os
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from support import wait_for

NODES = ("node1", "node2")
_HARDWARE = "CPUs=4 RealMemory=30000 Gres=gpu:fake-80gb:2"


class Cluster:
    def __init__(self, folder, namespace, submit_limit):
        self.folder, self.submit_limit = folder, submit_limit
        self.prefix = ["nsenter", f"--net=/run/netns/{namespace}"]
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}

    def run(self, *command, check=True):
        """Run a command as the administrator."""
        command = [*self.prefix, *map(str, command)]
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def start(self, *command, log):
        with log.open("a") as file:
            command = [*self.prefix, *map(str, command)]
            return subprocess.Popen(command, env=os.environ | self.env, stdout=file, stderr=file)

    def jobs(self):
        """Every job of the user so far, as `scontrol` describes it."""
        lines = self.run("scontrol", "--oneliner", "show", "jobs").splitlines()
        jobs = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines if "JobId" in line]
        return sorted((job for job in jobs if job["Partition"] != "urgent"), key=lambda job: int(job["JobId"]))

    def gpu_jobs(self, state=None):
        return [job for job in self.jobs() if job["Partition"] != "cpu" and state in (None, job["JobState"])]

    def preempt(self, job):
        """Take the job's whole node for a moment."""
        place = ["--partition=urgent", f"--nodelist={job['NodeList']}", "--exclusive", "--mem=100"]
        self.run("sbatch", *place, "--wait", "--chdir=/", "--output=/dev/null", "--wrap=true")

    def refusals(self):
        """How often the submit limit has refused a job."""
        return (self.folder / "slurmctld.log").read_text().count("AssocMaxSubmitJobLimit")


def _write(path, settings, *lines, mode=0o644):
    path.write_text("\n".join([*(f"{key}={value}" for key, value in settings.items()), *lines, ""]))
    path.chmod(mode)


@contextmanager
def two_nodes(folder, user, submit_limit=None):
    host, namespace = socket.gethostname().partition(".")[0], f"viewrl-{secrets.token_hex(4)}"
    # A requeued job is held until its credential has expired, which by default takes two minutes.
    munge = {"AuthType": "auth/munge", "AuthInfo": f"socket={folder}/munge.socket,cred_expire=20", "SlurmUser": "root"}
    settings = munge | {
        "ClusterName": "viewrl",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "spool-%n",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "%n.pid",
        "SlurmdParameters": "config_overrides",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "REQUEUE",
        "JobAcctGatherType": "jobacct_gather/linux",
        "JobAcctGatherParams": "OverMemoryKill,UsePss",  # enforces a job's memory request without cgroups
        "JobAcctGatherFrequency": 3,
        "GresTypes": "gpu",
        "KillWait": 5,
        "MessageTimeout": 30,  # for a busy machine
        "MinJobAge": 4 * 3600,
    }
    layout = [
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} {_HARDWARE}"
        for port, name in enumerate(NODES, 7001)
    ]
    layout += [
        "PartitionName=cpu Nodes=ALL LLN=YES",  # LLN: on the least loaded node, so that both are used
        "PartitionName=gpu Nodes=ALL LLN=YES",
        "PartitionName=scavenger Nodes=ALL PreemptMode=CANCEL",
        "PartitionName=urgent Nodes=ALL PriorityTier=10 PreemptMode=OFF",
    ]
    folder.mkdir()
    with ExitStack() as stack:
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace], check=True)
        cluster = Cluster(folder, namespace, submit_limit)
        cluster.run("ip", "link", "set", "lo", "up")
        cluster.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # name resolution wants a second address

        def daemon(*command):
            process = cluster.start(*command, log=folder / f"{command[0]}.log")
            stack.callback(process.wait, 120)
            stack.callback(process.terminate)

        cluster.run("mungekey", f"--keyfile={folder}/munge.key")
        files = (f"--{name}={folder}/munge.{name[:6]}" for name in ("socket", "pid-file", "seed-file"))
        daemon("munged", "--foreground", "--force", f"--key-file={folder}/munge.key", *files)
        wait_for((folder / "munge.socket").exists)
        if submit_limit:
            settings |= {
                "AccountingStorageType": "accounting_storage/slurmdbd",
                "AccountingStorageHost": "127.0.0.1",
                "AccountingStoragePass": folder / "munge.socket",
                "AccountingStorageEnforce": "associations,limits",
            }
        _write(folder / "slurm.conf", settings, *layout)
        _write(folder / "gres.conf", {}, *(f"Name=gpu Type=fake-80gb File=/dev/{name}" for name in ("zero", "full")))
        if submit_limit:
            _start_accounting(cluster, daemon, munge, user)
        daemon("slurmctld", "-D")
        for name in NODES:
            daemon("slurmd", "-D", "-N", name)
        states = ["sinfo", "--noheader", "--Node", "--partition=cpu", "--format=%T"]
        wait_for(lambda: cluster.run(*states, check=False).split() == ["idle"] * len(NODES), pause=0.5)
        stack.callback(wait_for, lambda: not cluster.run("squeue", "--noheader"), pause=0.5)
        stack.callback(cluster.run, "scancel", f"--user={user.name}")
        yield cluster


def _start_accounting(cluster, daemon, munge, user):
    folder = cluster.folder
    database = ["--no-defaults", "--user=root", f"--datadir={folder}/database"]
    cluster.run("mariadb-install-db", *database)
    daemon(
        "mariadbd", *database, f"--socket={folder}/database.socket", "--bind-address=127.0.0.1", "--skip-grant-tables"
    )
    wait_for((folder / "database.socket").exists)
    storage = {"StorageType": "accounting_storage/mysql", "StorageHost": "127.0.0.1", "StorageUser": "root"}
    accounts = munge | storage | {"DbdHost": "localhost", "PidFile": folder / "accounts.pid"}
    _write(folder / "slurmdbd.conf", accounts, mode=0o600)
    daemon("slurmdbd", "-D")
    wait_for(lambda: "Cluster" in cluster.run("sacctmgr", "list", "cluster", check=False), pause=0.5)
    limited = f"user {user.name} account=lab MaxSubmitJobs={cluster.submit_limit}"
    for entity in ("cluster viewrl", "account lab", limited):
        cluster.run("sacctmgr", "--immediate", "add", *entity.split())
