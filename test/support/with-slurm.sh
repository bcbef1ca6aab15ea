#!/bin/sh
# with-slurm.sh FOLDER COMMAND: runs a shell command beside a new Slurm of one node. That asks for no
# credentials, so start this under `unshare --net --pid --fork`, where nothing else can reach it.
set -eu
folder=$1
mkdir -p "$folder/state" "$folder/spool"
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
export SLURM_CONF="$folder/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/pgid
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=node Default=YES
END
slurmctld -D >"$folder/slurmctld.log" 2>&1 &
slurmd -D -N node >"$folder/slurmd.log" 2>&1 &
for _ in $(seq 100); do
  [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ] && exec sh -ec "$2"
  sleep 0.2
done
cat "$folder"/*.log >&2
exit 1
