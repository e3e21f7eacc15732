//! Launches with unusual memory, lengths, sizes and ranges.

use crate::clients::{Client, cases};
use crate::code_generators;

cases![
    "launches.c":
    pointers_reach_all_of_their_allocation,
    a_pointer_can_lead_to_a_programs_variable,
    indices_reach_far_back_from_a_pointer,
    a_launch_after_short_ones_leaves_its_caller_free,
    a_launch_after_short_ones_gets_all_threads,
    the_reported_group_size_runs,
    what_cannot_run_is_refused_at_the_enqueue,
    each_device_has_its_own_variables,
];

#[test]
fn ranges_end_at_the_limits_of_integers() {
    let client = Client::compile("cc", "launches.c");
    for name in code_generators() {
        client.pass(&[&format!("OXCL_CODEGEN={name}"), "OXCL_TUNE=all"], "ranges_end_at_the_limits_of_integers");
    }
}
