#!/usr/bin/env bash
# Runs a command with a Slurm of its own, which has one node and lives in the current folder. It needs root and
# Debian's slurm-wlm. The daemons are in namespaces with no network but loopback, and end with the command.
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --net --uts --pid --mount-proc --fork --kill-child bash "$0" "$@"
fi
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, getaddrinfo takes it that there is no IPv4.
ip address add 127.0.0.2/8 dev lo

state=$PWD/slurm
mkdir "$state" "$state/spool"
mungekey --create --keyfile="$state/key"
munged --force --key-file="$state/key" --socket="$state/munge" --pid-file="$state/munge.pid" \
  --log-file="$state/munge.log" --seed-file="$state/munge.seed"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$state/munge
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost CPUs=8 RealMemory=32000
PartitionName=all Nodes=ALL Default=YES
CONF
slurmctld
slurmd
for _ in $(seq 120); do
  [[ $(sinfo --noheader --format=%T) == idle ]] && break
  sleep 0.5
done
"$@"
