//! Clang's dialect, blocks, pipes, sub-groups of each size, and the extensions of the host's interface.

use opencl_sys::*;
use oxcl_conformance::client::{Arg, CommandBuffer, Context, Info, Range, Session};

use crate::session;

/// A check that fails leaves its line in the kernel's buffer.
const PRELUDE: &str = "#define CHECK(condition) ((condition) ? 0 : atomic_max(failed, __LINE__))\n#line 1\n";
const FILES: [(&str, &str); 3] = [
    ("dialect.cl", include_str!("features/dialect.cl")),
    ("blocks.cl", include_str!("features/blocks.cl")),
    ("sub_groups.cl", include_str!("features/sub_groups.cl")),
];

/// With a default queue that other tests do not see.
fn own_session() -> Session {
    Session::new(session().platform).unwrap()
}

pub fn run_all(options: &str) {
    let session = own_session();
    let _queue = session.context.default_queue(&session.device).unwrap();
    for (file, source) in FILES {
        let built = session.build(&format!("{PRELUDE}{source}"), &format!("-cl-std=CL2.0 {options}")).unwrap();
        let stored = session.context.program_from_binary(&session.device, &built.binary().unwrap()).unwrap();
        for program in [built, session.built(stored, "").unwrap()] {
            for name in program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap().split(';') {
                let failed = session.buffer(&[0]).unwrap();
                session.run(&program, name, &[&failed, &3], &Range::groups(&[96], &[96])).unwrap();
                assert_eq!(session.read::<i32>(&failed).unwrap(), [0], "the line of {file} at which {name} fails");
            }
        }
    }
}

#[test]
fn kernels_pass_their_own_checks() {
    run_all("");
    run_all("-cl-opt-disable");
}

/// The launch fails, and the next one on the same queue works.
#[test]
fn traps_deep_recursion_and_stuck_children_fail_only_their_launch() {
    let session = own_session();
    let _queue = session.context.default_queue(&session.device).unwrap();
    let source = "
        int depth(int n) { return n ? depth(n - 1) % 100000 + 1 : 0; }
        #define AFTER(event, block) enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &event, NULL, block)
        kernel void k(global int *out, int mode) {
            clk_event_t gate = create_user_event();
            if (mode == 1 && get_global_id(0) == 5) __builtin_trap();
            AFTER(gate, ^{ if (mode == 2) __builtin_trap(); });
            if (mode != 3) set_user_event_status(gate, mode == 4 ? -1 : CL_COMPLETE);
            out[get_global_id(0)] = depth(mode == 5 ? 4096 : 4095);
        }";
    let (program, out) = (session.build(source, "-cl-std=CL3.0").unwrap(), session.buffer(&[0; 16]).unwrap());
    for mode in 1..=5 {
        assert!(session.run(&program, "k", &[&out, &mode], &Range::items(16)).is_err(), "{mode}");
        // A blocking call reports a failure once.
        _ = session.queue.finish();
        session.run(&program, "k", &[&out, &0], &Range::items(16)).unwrap();
        assert_eq!(session.read::<i32>(&out).unwrap(), [4095; 16]);
    }
}

#[test]
fn blocks_are_enqueued_across_units_and_hidden_from_the_host() {
    let session = own_session();
    let queue = session.context.default_queue(&session.device).unwrap();
    let unit = |name: &str, step, rest| {
        let helper = format!(
            "static void helper(queue_t q, global int *p) {{ enqueue_kernel(q, 0, ndrange_1D(1), ^{{ *p += {step}; }}); }}"
        );
        let source = format!("{helper} void {name}(queue_t q, global int *p) {{ helper(q, p); }} {rest}");
        let program = session.context.program(&source).unwrap();
        program.compile("-cl-std=CL2.0", &[]).map(|()| program).unwrap()
    };
    let kernel = "void b(queue_t, global int *); kernel void k(queue_t q, global int *p) { a(q, p); b(q, p); }";
    let program = session.context.link(&[&unit("b", 10, ""), &unit("a", 1, kernel)], "-cl-std=CL2.0 -DX=1").unwrap();
    assert_eq!(program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap(), "k");
    let sum = session.buffer(&[0]).unwrap();
    session.run(&program, "k", &[&queue, &sum], &Range::items(2)).unwrap();
    assert_eq!(session.read::<i32>(&sum).unwrap(), [22]);
    assert_eq!(program.kernel("k").unwrap().set_arg(0, &session.queue).unwrap_err().code, CL_INVALID_DEVICE_QUEUE);
    assert_eq!(queue.marker(&[]).unwrap_err().code, CL_INVALID_COMMAND_QUEUE);
}

/// Writers and readers on threads of their own, through a ring that wraps many times.
#[test]
fn a_pipe_delivers_each_packet_once() {
    const PACKETS: usize = 20_000;
    let source = "
        kernel void send(write_only pipe long2 to, global int *sent) {
            long2 packet = (long2)(get_global_id(0), ~get_global_id(0));
            if (!sent[packet.x]) sent[packet.x] = write_pipe(to, &packet) == 0;
        }
        kernel void receive(read_only pipe long2 from, global int *received) {
            uint count = get_pipe_num_packets(from) > 3 ? 3 : 1;
            reserve_id_t id = reserve_read_pipe(from, count);
            if (!is_valid_reserve_id(id)) return;
            for (long2 packet; count--;) {
                if (read_pipe(from, id, count, &packet) == 0 && packet.x == ~packet.y) atomic_inc(received + packet.x);
            }
            commit_read_pipe(from, id);
        }";
    let session = session();
    let (program, pipe) = (session.build(source, "-cl-std=CL2.0").unwrap(), session.context.pipe(16, 999).unwrap());
    let work = |name, items| {
        let (queue, kernel) = (session.context.queue(&session.device, 0).unwrap(), program.kernel(name).unwrap());
        let counts = session.buffer(&[0; PACKETS]).unwrap();
        (0..).zip([&pipe, &counts]).for_each(|(index, object)| kernel.set_arg(index, object).unwrap());
        let round =
            || queue.launch(&kernel, &Range::items(items), &[]).and_then(|_| queue.read::<i32>(&counts, 0, PACKETS));
        let mut rounds = std::iter::repeat_with(round).map(Result::unwrap).take(1_000_000);
        assert_eq!(rounds.find(|counts| !counts.contains(&0)), Some(vec![1; PACKETS]), "{name}");
    };
    std::thread::scope(|scope| {
        scope.spawn(|| work("send", PACKETS));
        work("receive", 500);
    });
    assert_eq!(session.queue.read::<u8>(&pipe, 0, 1).unwrap_err().code, CL_INVALID_MEM_OBJECT);
}

const ADD: &str = "kernel void add(global int *numbers, int step) { numbers[get_global_id(0)] += step; }";

#[test]
fn shared_memory_knows_its_bounds() {
    let Session { context, device, queue, .. } = session();
    let (memory, kernel) =
        (context.shared_memory(device, 64).unwrap(), session().build(ADD, "").unwrap().kernel("add").unwrap());
    assert_eq!(memory.info(63, CL_MEM_ALLOC_BASE_PTR_INTEL).unwrap(), memory.start as usize);
    assert_eq!(memory.info(5, CL_MEM_ALLOC_SIZE_INTEL).unwrap(), 64);
    assert_eq!(memory.fill(queue, 7, 68).unwrap_err().code, CL_INVALID_VALUE);
    memory.fill(queue, 7, 64).unwrap();
    memory.pass(&kernel, 0, 56).and_then(|()| kernel.set_arg(1, &2)).unwrap();
    queue.launch(&kernel, &Range::items(2), &[]).unwrap().wait().unwrap();
    // SAFETY: the memory has 64 bytes, and its commands have ended.
    assert_eq!(unsafe { &*memory.start.cast::<[i32; 16]>() }[12..], [7, 7, 9, 9]);
}

#[test]
fn a_command_buffer_keeps_its_arguments_and_its_objects() {
    let Session { device, .. } = session();
    let context = Context::new(&[device]).unwrap();
    let (queue, program) = (context.queue(device, 0).unwrap(), context.program(ADD).unwrap());
    let (kernel, numbers) =
        (program.build("").and_then(|()| program.kernel("add")).unwrap(), context.buffer_from(0, &[0; 4]).unwrap());
    (0..).zip([&numbers as &dyn Arg, &5]).for_each(|(index, argument)| kernel.set_arg(index, argument).unwrap());
    let commands =
        CommandBuffer::of_launches(device, &queue, &[(&kernel, &Range::items(4)), (&kernel, &Range::items(1))])
            .unwrap();
    kernel.set_arg(1, &1000).unwrap();
    let gate = context.user_event().unwrap();
    commands.enqueue(&[]).and_then(|_| commands.enqueue(&[&gate])).unwrap();
    drop((commands, kernel, program));
    gate.set_status(CL_COMPLETE).unwrap();
    assert_eq!(queue.read::<i32>(&numbers, 0, 4).unwrap(), [20, 10, 10, 10]);
}
