//! The kernel checker. Each test runs again in a process with `OXCL_CHECK` set, and there reads its own standard error.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use opencl_sys::cl_icd::_cl_icd_dispatch as Table;
use opencl_sys::*;
use oxcl_conformance::client::{Arg, ImageShape, Info, Kernel, Local, Memory, Object, Program, Range};

use crate::clients::Client;
use crate::{harness, session, spirv, succeed};

const ERRORS: &str = "OXCL_TEST_ERRORS";
const ITEMS: usize = 64;

struct Reports(File);

impl Reports {
    /// Those since the last call, without notices and the counts of repeats.
    fn take(&mut self) -> Vec<String> {
        let reports = self.text();
        let is_fault = |it: &&str| !it.starts_with("note: ") && !it.contains("times in this launch");
        reports.split("oxcl: ").skip(1).filter(is_fault).map(String::from).collect()
    }

    fn text(&mut self) -> String {
        let mut text = String::new();
        self.0.read_to_string(&mut text).unwrap();
        text
    }

    #[track_caller]
    fn expect(&mut self, parts: &[&str]) {
        let reports = self.take();
        assert_eq!(reports.len(), usize::from(!parts.is_empty()), "{reports:#?}");
        assert!(parts.iter().all(|part| reports[0].contains(part)), "{}", reports[0]);
    }
}

/// One thread makes it certain which access of a race comes second.
fn checked(mode: &str, threads: &str, test: impl FnOnce(&mut Reports)) {
    if let Some(path) = std::env::var_os(ERRORS) {
        return test(&mut Reports(File::open(path).unwrap()));
    }
    let (errors, mut command) =
        (tempfile::NamedTempFile::new().unwrap(), Command::new(std::env::current_exe().unwrap()));
    command.args(["--exact", std::thread::current().name().unwrap()]).stderr(errors.reopen().unwrap());
    let output =
        command.env(ERRORS, errors.path()).env("OXCL_CHECK", mode).env("OXCL_THREADS", threads).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{}\n{text}", output.status);
}

fn zeros(flags: cl_mem_flags) -> Memory {
    session().context.buffer_from(flags, &[0_i32; ITEMS]).unwrap()
}

fn fresh() -> Memory {
    session().context.buffer(CL_MEM_READ_WRITE, 4 * ITEMS).unwrap()
}

fn launch(kernel: &Kernel) {
    session().queue.launch(kernel, &Range::groups(&[ITEMS], &[32]), &[]).unwrap().wait().unwrap();
}

fn run(program: &Program, kernel: &str, arguments: &[&dyn Arg]) {
    session().run(program, kernel, arguments, &Range::groups(&[ITEMS], &[32])).unwrap();
}

/// A parameter's name says what it gets.
fn run_by_names(kernel: &Kernel) {
    let (session, mut objects) = (session(), Vec::<Memory>::new());
    for index in 0..kernel.info::<u32>(CL_KERNEL_NUM_ARGS).unwrap() {
        let object = match kernel.arg_info(index).info_text(CL_KERNEL_ARG_NAME).unwrap().as_str() {
            "scratch" => kernel.set_arg(index, &Local(128)).map(|()| None).unwrap(),
            "null" => kernel.set_arg(index, &&[0_usize][..]).map(|()| None).unwrap(),
            "channel" => Some(session.context.pipe(4, 64).unwrap()),
            "fresh" => Some(fresh()),
            "for_reading" => Some(zeros(CL_MEM_READ_ONLY)),
            "for_writing" => Some(zeros(CL_MEM_WRITE_ONLY)),
            "part" => Some(zeros(0).sub_buffer(0, 0, 128).unwrap()),
            "a_again" => objects.first().cloned(),
            "image" => {
                let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
                let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, region: [8, 8, 1] };
                Some(session.context.image(format, shape, None).unwrap())
            }
            _ => Some(zeros(0)),
        };
        objects.extend(object.inspect(|object| kernel.set_arg(index, object).unwrap()));
    }
    launch(kernel);
}

/// A line with `//! A | B` must get one report that has both parts, and no other line any.
fn run_annotated(annotated: &str, reports: &mut Reports) {
    let lines: Vec<_> = annotated.lines().map(|line| line.split_once("//! ").unwrap_or((line, ""))).collect();
    let source: String = lines.iter().map(|(code, _)| format!("{code}\n")).collect();
    let program = session().build(&source, "-cl-std=CL3.0 -cl-kernel-arg-info").unwrap();
    for name in program.info_text(CL_PROGRAM_KERNEL_NAMES).unwrap().split(';') {
        run_by_names(&program.kernel(name).unwrap());
    }
    let (mut reports, mut missing) = (reports.take(), Vec::new());
    for (number, (_, wanted)) in (1..).zip(lines).filter(|(_, (_, wanted))| !wanted.is_empty()) {
        let is_it = |report: &String| {
            report.starts_with(&format!("<source>:{number}:")) && wanted.split(" | ").all(|part| report.contains(part))
        };
        match reports.iter().position(is_it) {
            Some(index) => drop(reports.remove(index)),
            None => missing.push(number),
        }
    }
    assert!(missing.is_empty() && reports.is_empty(), "none for lines {missing:?}; others:\n{}", reports.concat());
}

#[test]
fn bad_accesses_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/bounds.cl"), reports));
}

#[test]
fn overflows_of_rows_and_members_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/subscripts.cl"), reports));
}

#[test]
fn enqueued_kernels_and_pipes_are_checked() {
    checked("1", "1", |reports| {
        let _queue = session().context.default_queue(&session().device).unwrap();
        run_annotated(include_str!("checking/enqueued.cl"), reports);
    });
}

#[test]
fn the_newer_features_give_no_report() {
    checked("1", "2", |reports| {
        crate::features::run_all("");
        reports.expect(&[]);
    });
}

#[test]
fn uses_of_uninitialised_memory_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/uninitialised.cl"), reports));
}

#[test]
fn races_and_divergent_barriers_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/races.cl"), reports));
}

#[test]
fn misaligned_accesses_of_built_ins_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/alignment.cl"), reports));
}

#[test]
fn misaligned_casts_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/casts.cl"), reports));
}

#[test]
fn alignment_does_not_depend_on_where_the_host_puts_a_buffer() {
    let source = "kernel void k(global char *a, global int *b, int at) { b[0] = vload2(0, (global int *)(a + at)).x; }";
    checked("1", "1", |reports| {
        let (program, words) = (session().build(source, "").unwrap(), vec![[0_u8; 4]; ITEMS].leak());
        let odd = session().context.buffer_over(&mut words.as_flattened_mut()[1..]).unwrap();
        run(&program, "k", &[&odd, &zeros(0), &4]);
        reports.expect(&[]);
        run(&program, "k", &[&odd, &zeros(0), &3]);
        reports.expect(&["misaligned access", "offset 3"]);
    });
}

#[test]
fn kernels_that_are_too_large_to_inline_are_checked() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/large.cl"), reports));
}

#[test]
fn misused_async_copies_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/async_copies.cl"), reports));
}

#[test]
fn aliased_restrict_arguments_are_reported() {
    checked("1", "1", |reports| run_annotated(include_str!("checking/restrict.cl"), reports));
}

#[test]
fn a_fault_is_reported_once_for_each_different_program() {
    checked("1", "1", |reports| {
        for (options, parts) in [("-DAT=64", &["offset 256"][..]), ("-DAT=65", &["offset 260"]), ("-DAT=64", &[])] {
            run(&session().build("kernel void k(global int *a) { a[AT] = 1; }", options).unwrap(), "k", &[&zeros(0)]);
            reports.expect(parts);
        }
    });
}

#[test]
fn threads_bring_no_false_race_and_hide_no_true_one() {
    let source = "kernel void right(global int *a) {
        a[1] = 7;
        while (atomic_xchg(a, 1)) {}
        a[2] += a[1];
        atomic_xchg(a, 0);
    }
    kernel void wrong(global int *a) { if (get_local_id(0) == 0) a[0] = get_group_id(0); }";
    checked("1", "4", |reports| {
        let (program, a, range) = (session().build(source, "").unwrap(), zeros(0), Range::groups(&[1 << 16], &[16]));
        session().run(&program, "right", &[&a], &range).unwrap();
        reports.expect(&[]);
        assert_eq!(session().read::<i32>(&a).unwrap()[2], 7 << 16);
        session().run(&program, "wrong", &[&a], &range).unwrap();
        reports.expect(&["data race"]);
    });
}

#[test]
fn strict_checking_reports_writes_of_one_value() {
    checked("strict", "1", |reports| {
        run(&session().build("kernel void k(global int *a) { a[0] = 1; }", "").unwrap(), "k", &[&zeros(0)]);
        reports.expect(&["data race"]);
    });
}

#[test]
fn a_bad_access_is_not_carried_out_and_its_repeats_are_folded() {
    let source = "kernel void k(global int *a, global int *b) { int i = get_global_id(0); a[i] = 5; b[i] = a[i]; }";
    checked("1", "1", |reports| {
        let [whole, copy] = [(); 2].map(|()| session().buffer(&[1; ITEMS]).unwrap());
        let part = whole.sub_buffer(0, 0, 128).unwrap();
        for times in [2, 0] {
            run(&session().build(source, "").unwrap(), "k", &[&part, &copy]);
            let text = reports.text();
            let counts = ["oxcl: <source>", "oxcl: 32 times in this launch"].map(|it| text.matches(it).count());
            assert_eq!(counts, [times; 2], "{text}");
        }
        assert_eq!(session().read::<i32>(&whole).unwrap(), [[5; 32], [1; 32]].concat());
        assert_eq!(session().read::<i32>(&copy).unwrap(), [[5; 32], [0; 32]].concat());
    });
}

#[test]
fn what_the_host_writes_is_initialised() {
    checked("1", "1", |reports| {
        let (queue, buffer, other) = (&session().queue, fresh(), fresh());
        let mut first_gap = |name: &str, buffer: &Memory, offset: Option<usize>| {
            let source = format!(
                "kernel void {name}(global int *a, global int *b) {{ b[get_global_id(0)] = a[get_global_id(0)]; }}"
            );
            run(&session().build(&source, "").unwrap(), name, &[buffer, &fresh()]);
            let place = offset.map(|offset| format!("depends on offset {offset} of argument 0"));
            reports.expect(place.as_deref().as_slice());
        };
        first_gap("untouched", &buffer, Some(0));
        queue.write(&buffer, 0, &[1; 8]).unwrap();
        first_gap("written", &buffer, Some(32));
        queue.fill(&buffer, &[0], 32..64, &[]).unwrap();
        queue.map(&buffer, CL_MAP_READ, 32..256, |_| ()).unwrap();
        first_gap("filled", &buffer, Some(64));
        queue.map(&buffer, CL_MAP_WRITE, 64..128, |bytes| bytes.fill(0)).unwrap();
        first_gap("mapped", &buffer, Some(128));
        queue.copy((&zeros(0), 0), (&buffer, 128), 128).unwrap();
        first_gap("copied", &buffer, None);
        queue.copy((&other, 0), (&buffer, 16), 4).unwrap();
        first_gap("spoilt", &buffer, Some(16));
        first_gap("host_pointer", &session().context.buffer_over(vec![0; 4 * ITEMS].leak()).unwrap(), None);
    });
}

#[test]
fn shared_virtual_memory_has_bounds_however_it_is_reached() {
    let source = "kernel void direct(global int *p) { p[(int)get_global_id(0) - 8] = 1; }
        kernel void unused(global int *p) { if (get_global_id(0) > 99) *p = 1; }
        kernel void skewed(global int *p) { atomic_inc(p); }
        kernel void indirect(global int *global *p) { p[0][get_global_id(0)] = 1; }";
    checked("1", "1", |reports| {
        let (program, context) = (session().build(source, "-cl-std=CL3.0").unwrap(), session().context.raw());
        let mut own = [0_i32; ITEMS];
        // SAFETY: an object begins with its table, and each pointer is to memory that outlives the launches.
        unsafe {
            let table = &**context.cast::<*const Table>();
            let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
            let [whole, short] = [256, 252].map(|bytes| table.clSVMAlloc.unwrap()(context, flags, bytes, 0));
            let mut run = |name: &str, pointer: *const std::ffi::c_void, parts: &[&str]| {
                let kernel = program.kernel(name).unwrap();
                assert_eq!(table.clSetKernelArgSVMPointer.unwrap()(kernel.raw(), 0, pointer), CL_SUCCESS);
                launch(&kernel);
                reports.expect(parts);
            };
            run("direct", whole.add(32), &[]);
            run("direct", whole.add(28), &["offset -32 of argument 0 'p', which points 28 bytes into"]);
            run("skewed", whole.add(4), &[]);
            run("skewed", whole.add(2), &["misaligned access", "points 2 bytes into an allocation"]);
            let holder = table.clSVMAlloc.unwrap()(context, flags, 8, 0);
            for (target, parts) in [
                (whole, &[][..]),
                (short, &["offset 252 of an alloc"]),
                (std::ptr::null_mut(), &["in no object"]),
                (own.as_mut_ptr().cast(), &["use of host pointer in kernel 'indirect'", "OpenCL did not allocate"]),
            ] {
                holder.cast::<*mut std::ffi::c_void>().write(target);
                run("indirect", holder, parts);
            }
            run("unused", own.as_mut_ptr().cast(), &[]);
            run("direct", own.as_mut_ptr().add(8).cast(), &["incomplete check of kernel 'direct'"]);
        }
        assert_eq!(own, [1; ITEMS]);
    });
}

#[test]
fn every_kind_of_program_gives_its_lines() {
    checked("1", "1", |reports| {
        let session = session();
        let source = "#line 7 \"a\\33[2Jb.cl\"\nkernel void k(global int *a) {\ta[64] = 1; } /* \x1b[2J \u{202e} é */";
        let program = session.build(source, "").unwrap();
        run(&program, "k", &[&zeros(0)]);
        reports.expect(&[
            "a\\u{1b}[2Jb.cl:7:38: out",
            "7 | kernel void k(global int *a) { a[64] = 1; } /* \\u{1b}[2J \\u{202e} é */",
        ]);

        let loaded = session.context.program_from_binary(&session.device, &program.binary().unwrap()).unwrap();
        loaded.build("").unwrap();
        run(&loaded, "k", &[&zeros(0)]);
        reports.expect(&["b.cl:7:", "a [ 64 ] = 1 ;"]);

        let units =
            ["void f(global int *); kernel void k(global int *a) { f(a); }", "void f(global int *p) { p[99] = 1; }"];
        let units = units.map(|unit| session.context.program(unit).unwrap());
        units.iter().for_each(|unit| unit.compile("", &[]).unwrap());
        run(&session.context.link(&units.each_ref(), "").unwrap(), "k", &[&zeros(0)]);
        reports.expect(&["1 | void f(global int *p) { p[99] = 1; }"]);

        let shader = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
@compute @workgroup_size(32) fn k(@builtin(global_invocation_id) id: vec3u) {
    a[0] = id.x;
}";
        run(&session.build(shader, "-x wgsl").unwrap(), "k", &[&zeros(0)]);
        reports.expect(&["<source>:3:5: data race", "3 |     a[0] = id.x;"]);

        let module = spirv::module(
            "String %file 'k.cl; Source 3 0 %file 'out[i]=i",
            "",
            "Line %file 1 7; IAdd %int %result %i %0",
        );
        let program = session.program_from_il(&module, &[]).unwrap();
        program.build("").unwrap();
        run(&program, "k", &[&session.buffer(&[0; ITEMS - 1]).unwrap()]);
        reports.expect(&["k.cl:1:7: out-of-bounds write", "1 | out[i]=i"]);
    });
}

#[test]
fn a_panic_of_naga_fails_the_build_and_prints_nothing() {
    checked("0", "1", |reports| {
        let shader = "enable f16; const C = i32(f16(100000i));";
        let program = session().context.program(shader).unwrap();
        assert_eq!(program.build("-x wgsl").unwrap_err().code, CL_BUILD_PROGRAM_FAILURE);
        let log = program.build_info(&session().device).info_text(CL_PROGRAM_BUILD_LOG).unwrap();
        assert!(log.starts_with("error: the WGSL compiler cannot handle"), "{log}");
        assert_eq!(reports.text(), "");
    });
}

#[test]
fn a_launch_that_is_too_large_to_check_is_reported() {
    checked("1", "1", |reports| {
        let program = session().build("kernel void k(global int *a) { a[0] = 1; }", "").unwrap();
        assert!(session().run(&program, "k", &[&zeros(0)], &Range::items(1 << 60)).is_err());
        reports.expect(&["incomplete check of kernel 'k': the launch has too many work-items"]);
    });
}

#[test]
fn a_launch_that_outlives_its_process_is_reported() {
    let list = tempfile::NamedTempFile::new().unwrap();
    let client = Client::compile("cc", "survival.c");
    let mut command = client.command(&[]);
    succeed(command.arg("exit_with_commands_in_flight").env("OXCL_CHECK", "1").env("OXCL_CHECK_LIST", list.path()));
    let faults = fs::read_to_string(list).unwrap();
    assert!(faults.contains("incomplete check of kernel 'fill': the process ended before a launch did"), "{faults}");
}

#[test]
fn race_free_kernels_give_their_results_and_no_report() {
    let list = tempfile::NamedTempFile::new().unwrap();
    for arguments in [
        &["kernels", "--count=30"][..],
        &["subset", "--only=language,images,bad_input/struct,oxcl/language,oxcl/image"],
    ] {
        succeed(harness().env("OXCL_CHECK", "1").env("OXCL_CHECK_LIST", list.path()).args(arguments));
    }
    assert_eq!(fs::read_to_string(list).unwrap(), "");
}
