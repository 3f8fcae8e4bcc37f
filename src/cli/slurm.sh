#!/bin/sh
# Submits a ringlab run as an array of Slurm tasks, and a merge that fails unless every trial is done.
# Run it with sh, not with sbatch. Its arguments go to sbatch:
#     sh THIS --cpus-per-task=8 --time=2:00:00
# Run it again to finish what was cancelled. --array names some tasks, and how many may run at once:
#     sh THIS --array=0,1
#     sh THIS --array=%20
set -eu
# SETTINGS

refuse() {
    echo "error: $1" >&2
    exit 2
}

# Inside another job, these describe that job, and the tasks would inherit them.
unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_CPUS_PER_TASK SLURM_STEP_TASKS_PER_NODE

# Three options are taken out of the arguments, in each of their spellings. --array is for the array alone, --wait for the merge
# alone, and --quiet would hide the job numbers.
tasks=${SBATCH_ARRAY_INX:-}
wait=${SBATCH_WAIT:+--wait}
unset SBATCH_ARRAY_INX SBATCH_WAIT
is_list=
for word; do
    shift
    if [ -n "$is_list" ]; then
        tasks=$word
        is_list=
        continue
    fi
    case $word in
    -a | --ar | --arr | --arra | --array) is_list=yes ;;
    --ar=* | --arr*=*) tasks=${word#*=} ;;
    -a*) tasks=${word#-a} ;;
    -W | -WQ | -QW | --wait) wait=--wait ;;
    -Q | --qui | --quie | --quiet) ;;
    *) set -- "$@" "$word" ;;
    esac
done
[ -z "$is_list" ] || refuse "--array needs a list, such as 0-3%2"

# A site limits an array's indices, its tasks, and all jobs together, of which half are left to others. 1001 is Slurm's default.
limits=$(scontrol show config 2>/dev/null | awk '
    $1 == "MaxArraySize" { print $3 }
    $1 == "MaxJobCount" { print int($3 / 2) }
    sub(/.*max_array_tasks=/, "") { print $0 + 0 }')
asked=$shards
for limit in ${limits:-1001}; do
    [ "$shards" -le "$limit" ] || shards=$limit
done
[ "$shards" -gt 0 ] || refuse "this Slurm allows no job arrays; submit \`ringlab run\` as one job"
if [ "$shards" != "$asked" ]; then
    echo "note: this Slurm has room for $shards tasks, which share the trials of all $asked; allow each more --time" >&2
fi

case $tasks in
"" | %*) tasks=0-$((shards - 1))$tasks ;;
esac
for index in $(echo "${tasks%%\%*}" | sed 's/:[0-9]*//g; s/[^0-9]/ /g'); do
    [ "$index" -lt "$shards" ] || refuse "there is no task $index; they are numbered from 0 to $((shards - 1))"
done

eval "cd $here && $program run --deal $shards $arguments"
# The number of shards is written out: Slurm's own count changes when a few tasks are resubmitted. --chdir moves only the logs.
array=$(sbatch --parsable --job-name=ringlab "$@" --array="$tasks" \
    --wrap="cd $here && exec $program run --shard \$SLURM_ARRAY_TASK_ID/$shards --apart $arguments") ||
    refuse "sbatch took no task. If that is for a limit on your jobs, make this script again with a lower --slurm"
[ -n "$array" ] || refuse "sbatch gave no job number, so no merge can follow; leave out --test-only"

# The array's number is printed at once, since the merge may be refused or waited for. sbatch ends the line.
printf 'submitted array %s and merge ' "$array"
sbatch --parsable --job-name=ringlab-merge $wait "$@" --dependency="afterany:${array%%;*}" \
    --wrap="cd $here && exec $program merge $folder -o $folder --complete"
