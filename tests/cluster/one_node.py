"""A real one-node SLURM with two fake GPUs, in a network namespace that has only loopback."""

import os
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from support import script, wait_for


class Cluster:
    def __init__(self, folder, namespace):
        self.folder = folder
        self.prefix = ["nsenter", f"--net=/run/netns/{namespace}"]
        # Snakemake's job-step plugin clears SLURM_CONF, which a real cluster does not need.
        srun = script(folder / "bin/srun", f'exec env SLURM_CONF={folder}/slurm.conf /usr/bin/srun "$@"')
        self.env = srun | {"SLURM_CONF": str(folder / "slurm.conf")}

    def run(self, *command, check=True):
        command = [*self.prefix, *map(str, command)]
        return subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True, check=check).stdout

    def start(self, *command, log, cwd=None):
        with log.open("a") as file:
            command = [*self.prefix, *map(str, command)]
            return subprocess.Popen(command, env=os.environ | self.env, cwd=cwd, stdout=file, stderr=file)

    def jobs(self):
        """Every job so far, as `scontrol` describes it."""
        lines = self.run("scontrol", "--oneliner", "show", "jobs").splitlines()
        return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines if "JobId" in line]


def _write(path, settings, *lines):
    path.write_text("\n".join([*(f"{key}={value}" for key, value in settings.items()), *lines, ""]))
    path.chmod(0o600)


@contextmanager
def one_node(folder, accounting):
    host, namespace = socket.gethostname().partition(".")[0], f"viewrl-{secrets.token_hex(4)}"
    munge = {"AuthType": "auth/munge", "AuthInfo": f"socket={folder}/munge.socket", "SlurmUser": "root"}
    settings = munge | {
        "ClusterName": "viewrl",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        "SlurmdParameters": "config_overrides",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "GresTypes": "gpu",
        "KillWait": 5,
        "MinJobAge": 3600,
    }
    with ExitStack() as stack:
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace], check=True)
        cluster = Cluster(folder, namespace)
        cluster.run("ip", "link", "set", "lo", "up")
        cluster.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # name resolution wants a second address

        def daemon(*command):
            process = cluster.start(*command, log=folder / f"{command[0]}.log")
            stack.callback(process.wait, 60)
            stack.callback(process.terminate)

        cluster.run("mungekey", f"--keyfile={folder}/munge.key")
        files = (f"--{name}={folder}/munge.{name[:6]}" for name in ("socket", "pid-file", "seed-file"))
        daemon("munged", "--foreground", "--force", f"--key-file={folder}/munge.key", *files)
        wait_for((folder / "munge.socket").exists, 30)
        if accounting:
            settings |= {
                "AccountingStorageType": "accounting_storage/slurmdbd",
                "AccountingStorageHost": "127.0.0.1",
                "AccountingStoragePass": folder / "munge.socket",
                "AccountingStorageEnforce": "associations",
            }
        node = f"NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=20000 Gres=gpu:fake:2"
        _write(folder / "slurm.conf", settings, node, *(f"PartitionName={name} Nodes=ALL" for name in ("cpu", "gpu")))
        _write(folder / "gres.conf", {}, *(f"Name=gpu Type=fake File=/dev/{name}" for name in ("zero", "full")))
        if accounting:
            _start_accounting(cluster, daemon, munge)
        daemon("slurmctld", "-D")
        daemon("slurmd", "-D")
        wait_for(lambda: "idle" in cluster.run("sinfo", check=False), 60, 0.5)
        stack.callback(wait_for, lambda: not cluster.run("squeue", "--noheader"), 60, 0.5)
        stack.callback(cluster.run, "scancel", "--me")
        yield cluster


def _start_accounting(cluster, daemon, munge):
    folder = cluster.folder
    database = ["--no-defaults", "--user=root", f"--datadir={folder}/database"]
    cluster.run("mariadb-install-db", *database)
    daemon(
        "mariadbd", *database, f"--socket={folder}/database.socket", "--bind-address=127.0.0.1", "--skip-grant-tables"
    )
    wait_for((folder / "database.socket").exists, 60)
    storage = {"StorageType": "accounting_storage/mysql", "StorageHost": "127.0.0.1", "StorageUser": "root"}
    _write(folder / "slurmdbd.conf", munge | storage | {"DbdHost": "localhost", "PidFile": folder / "accounts.pid"})
    daemon("slurmdbd", "-D")
    wait_for(lambda: "Cluster" in cluster.run("sacctmgr", "list", "cluster", check=False), 60, 0.5)
    for entity in ("cluster viewrl", "account lab", "user root account=lab"):
        cluster.run("sacctmgr", "--immediate", "add", *entity.split())
