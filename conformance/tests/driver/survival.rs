//! What a process may do to the driver: fork, exit, unload it, confine it, starve it and call it from many threads.

use std::process::Command;

use crate::clients::{Client, cases};
use crate::{harness, succeed};

cases![
    "survival.c":
    fork_while_other_threads_call_in,
    waiting_commands_run_in_both_processes,
    a_running_command_fails_in_the_child,
    exit_with_commands_in_flight,
    the_library_can_be_closed_and_opened_again,
    processes_run_side_by_side,
    threads_follow_affinity,
    an_idle_driver_uses_no_cpu,
    signals_are_left_alone,
    the_floating_point_mode_is_left_alone,
];

cases![
    "memory.c":
    large_objects_are_refused,
    private_memory_is_refused,
    large_programs_are_refused,
    commands_run_without_threads,
    a_full_heap_gives_errors,
];

/// Shows a command the files of a group with one core's time and 1 GiB, in both versions of cgroups.
const MOCK_CGROUP: &str = r#"set -e
mount -t tmpfs mock /sys/fs/cgroup
cd /sys/fs/cgroup
for group in $(cut -d: -f3 /proc/self/cgroup); do
    mkdir -p ".$group" "cpu$group" memory
    touch ".$group/cgroup.controllers"
    echo 100000 100000 >".$group/cpu.max"
    echo 100000 | tee "cpu$group/cpu.cfs_quota_us" >"cpu$group/cpu.cfs_period_us"
done
echo 1073741824 | tee memory.max >memory/memory.limit_in_bytes
exec "$@"
"#;

#[test]
fn the_device_follows_its_cgroup() {
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOCK_CGROUP, "sh"];
    if !Command::new("env").args(wrapper).arg("true").output().unwrap().status.success() {
        return eprintln!("skipped: this machine gives a process no mount namespace of its own");
    }
    Client::compile("cc", "survival.c").pass(&wrapper, "the_device_follows_its_cgroup");
}

#[test]
fn threads_make_random_calls_on_shared_objects() {
    let output = succeed(harness().args(["stress", "--calls=100000"]));
    assert!(output.contains("no hang, wrong result or leak"), "{output}");
}
