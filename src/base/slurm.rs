//! What Slurm has given this process, by the environment variables of sbatch and srun.

/// The value of an environment variable.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn of_this_process(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// `--mem=0` means all there is, so 0 is no limit.
fn number(environment: Lookup, name: &str) -> Option<u64> {
    environment(name)?.parse().ok().filter(|&number| number > 0)
}

/// The processes that srun or mpirun has started on this node, which share its CPUs and memory.
fn tasks_on_this_node(environment: Lookup) -> u64 {
    // The tasks of each node are written like `4(x2),3`.
    let of_srun = || {
        let mut node = environment("SLURM_NODEID").and_then(|node| node.parse().ok()).unwrap_or(0u64);
        environment("SLURM_STEP_TASKS_PER_NODE")?.split(',').find_map(|group| {
            let (tasks, nodes) = group.trim_end_matches(')').split_once("(x").unwrap_or((group, "1"));
            let later = node.checked_sub(nodes.parse().ok()?);
            node = later.unwrap_or(node);
            later.is_none().then(|| tasks.parse().ok())?
        })
    };
    let of_mpirun = number(environment, "OMPI_COMM_WORLD_LOCAL_SIZE").or(number(environment, "MPI_LOCALNRANKS"));
    of_mpirun.or_else(of_srun).unwrap_or(1).max(1)
}

/// Without an affinity plugin a task sees every core of its node, so the count of cores does not tell.
pub fn cpus(environment: Lookup) -> Option<u64> {
    let share = || Some((number(environment, "SLURM_CPUS_ON_NODE")? / tasks_on_this_node(environment)).max(1));
    number(environment, "SLURM_CPUS_PER_TASK").or_else(share)
}

/// A task's share of `--mem` or `--mem-per-cpu`, in bytes. A job that another job submitted may have both, one of them
/// inherited, and only the smaller is safe: a site without control groups enforces a limit by killing the job.
pub fn memory(environment: Lookup) -> Option<u64> {
    const MEBIBYTE: u64 = 1 << 20;
    let tasks = tasks_on_this_node(environment);
    let cpus =
        number(environment, "SLURM_CPUS_ON_NODE").unwrap_or(cpus(environment).unwrap_or(1).saturating_mul(tasks));
    let by_cpus = number(environment, "SLURM_MEM_PER_CPU").map(|each| each.saturating_mul(cpus));
    let of_node = by_cpus.into_iter().chain(number(environment, "SLURM_MEM_PER_NODE")).min()?;
    Some(of_node.saturating_mul(MEBIBYTE) / tasks)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(variables: &str, resource: fn(Lookup) -> Option<u64>) -> Option<u64> {
        resource(&|name| variables.split(' ').find_map(|pair| pair.strip_prefix(&format!("{name}="))).map(String::from))
    }

    #[test]
    fn a_task_gets_its_share_of_the_nodes_memory() {
        let mebibytes = |variables| given(variables, memory).map(|bytes| bytes >> 20);
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=500"), Some(500));
        assert_eq!(mebibytes("SLURM_MEM_PER_CPU=100 SLURM_CPUS_ON_NODE=8"), Some(800));
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=800 SLURM_STEP_TASKS_PER_NODE=4(x2),3"), Some(200));
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=64000 SLURM_MEM_PER_CPU=100 SLURM_CPUS_ON_NODE=2"), Some(200));
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=0"), None);
        assert_eq!(mebibytes("SLURM_CPUS_ON_NODE=8"), None);
    }

    #[test]
    fn a_task_gets_its_share_of_the_nodes_cpus() {
        let cpus = |variables| given(variables, cpus);
        assert_eq!(cpus("SLURM_CPUS_ON_NODE=12"), Some(12));
        assert_eq!(cpus("SLURM_CPUS_ON_NODE=12 SLURM_CPUS_PER_TASK=2"), Some(2));
        assert_eq!(cpus("SLURM_CPUS_ON_NODE=12 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID=1"), Some(3));
        assert_eq!(cpus("SLURM_CPUS_ON_NODE=12 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID=2"), Some(4));
        assert_eq!(cpus("SLURM_CPUS_ON_NODE=2 OMPI_COMM_WORLD_LOCAL_SIZE=4"), Some(1));
        assert_eq!(cpus("SLURM_MEM_PER_NODE=500"), None);
    }
}
