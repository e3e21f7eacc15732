//! What a process may do to the driver: fork, exit, unload it, confine it, starve it and call it from many threads.

use std::process::Command;
use std::sync::mpsc;

use opencl_sys::CL_COMPLETE;
use oxcl_conformance::client::{Event, Queue};

use crate::clients::{Client, cases};
use crate::{harness, session, succeed};

cases![
    "survival.c":
    fork_while_other_threads_call_in,
    waiting_commands_run_in_both_processes,
    a_running_command_fails_in_the_child,
    a_child_that_only_polls_sees_its_commands_end,
    fork_handlers_can_call_in,
    a_fork_handler_can_wait_for_a_thread_that_calls_in,
    exit_with_commands_in_flight,
    output_is_printed_once_at_exit,
    kernels_run_where_memory_cannot_become_executable,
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
    no_wait_succeeds_after_a_failed_launch,
    buffers_take_little_more_than_their_size,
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

/// Far more than a test's stack would hold if each link took a frame.
const LINKS: usize = 100_000;

fn new_queue() -> Queue {
    session().context.queue(&session().device, 0).unwrap()
}

#[test]
fn a_long_chain_of_events_passes_on_success_and_failure() {
    for status in [CL_COMPLETE, -1] {
        let (queues, gate) = ([new_queue(), new_queue()], session().context.user_event().unwrap());
        let last = (0..LINKS).fold(gate.clone(), |last, link| queues[link % 2].marker(&[&last]).unwrap());
        gate.set_status(status).unwrap();
        assert_eq!(last.wait().is_ok(), status == CL_COMPLETE);
    }
}

#[test]
fn callbacks_can_start_one_another_without_end() {
    fn next(queue: Queue, left: usize, done: mpsc::Sender<usize>) {
        let gate = (left < LINKS / 2).then(|| session().context.user_event().unwrap());
        let event: Event = gate.clone().unwrap_or_else(|| queue.marker(&[]).unwrap());
        let go_on = move |_| if left == 0 { done.send(left).unwrap() } else { next(queue, left - 1, done) };
        event.on_status(CL_COMPLETE, go_on).unwrap();
        gate.iter().for_each(|gate| gate.set_status(CL_COMPLETE).unwrap());
    }
    let (done, outcome) = mpsc::channel();
    next(new_queue(), LINKS, done);
    assert_eq!(outcome.recv(), Ok(0));
}
