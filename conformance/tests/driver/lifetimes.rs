//! Object lifetimes, exit handlers and leaks.

use crate::clients::{Client, cases, is_installed};

cases![
    "lifetimes.c":
    callbacks_keep_programs_alive,
    exit_handlers_can_call_in,
    objects_can_be_released_in_any_order,
    a_context_outlives_its_last_release,
    over_released_sub_devices_stay_usable,
    threads_build_the_same_source,
    null_buffers_are_valid_arguments,
    kernels_run_after_fork,
    kernels_that_were_being_compiled_run_after_fork,
    machine_code_is_unmapped,
];

#[test]
fn a_static_destructor_can_release_a_program() {
    if is_installed("c++") {
        Client::compile("c++", "static_cache.cpp").pass(&[], "cache");
    }
}

#[test]
fn nothing_is_lost_once_everything_is_released() {
    if !is_installed("valgrind") {
        return;
    }
    let valgrind = [
        "valgrind",
        "--quiet",
        "--error-exitcode=1",
        "--leak-check=full",
        "--default-suppressions=no",
        "--show-leak-kinds=definite,indirect,possible",
        "--errors-for-leak-kinds=definite,indirect,possible",
        // Optimised code may compare the padding of an enum before it looks at the tag.
        "--undef-value-errors=no",
        // Spinning threads would starve the others under its default scheduler.
        "--fair-sched=yes",
    ];
    Client::compile("cc", "lifetimes.c").pass(&valgrind, "release_everything");
}
