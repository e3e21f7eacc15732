//! The host API where the specification is silent, allows several answers or leaves the behaviour undefined.

use std::sync::mpsc;

use anyhow::{Result, ensure};
use opencl_sys::*;

use crate::client::{Context, Info, Local, Range, Session};
use crate::subset::Check;
use crate::subset::api::devices::UNKNOWN_QUEUE_PROPERTY;
use crate::subset::api::events::PATIENCE;
use crate::subset::api::kernels::{launch_behind_an_event, launch_empty, mixed};
use crate::subset::api::programs::{ANSWER, EMPTY, NO_BINARY, answer, compiled};

const CALLER: &str = "int f(void); kernel void k(global int* out) { *out = f(); }";

pub fn checks() -> Vec<Check> {
    checks![
        reference_counts: OXCL "an object's count is that of the client's references",
        map_counts: OXCL "a buffer's count of maps is exact",
        failed_user_event: OXCL "a failure reaches all that depend on it, and the context stays usable",
        release_behind_an_event: OXCL "a kernel can be released while its launches wait for a user event",
        option_spellings: OXCL "-D needs no space, and its value can be quoted",
        large_units: OXCL "a unit can have 12,000 functions",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        no_device_type: OXCL "a device type of zero" => CL_INVALID_DEVICE_TYPE, session.platform.first_device(0);
        unknown_queue_property: OXCL "an unknown property of a queue" => CL_INVALID_VALUE,
            session.context.queue(&session.device, UNKNOWN_QUEUE_PROPERTY);
        invalid_binary: OXCL "an invalid binary, as soon as it is loaded," => CL_INVALID_BINARY,
            session.context.program_from_binary(&session.device, NO_BINARY);
        undefined_function: OXCL "a link with a function that no unit defines" => CL_LINK_PROGRAM_FAILURE,
            session.context.link(&[&compiled(session, CALLER, &[])?], "");
        two_definitions: OXCL "a link with a function that two units define" => CL_LINK_PROGRAM_FAILURE, {
            let define = || compiled(session, "int f(void) { return 1; }", &[]);
            session.context.link(&[&compiled(session, CALLER, &[])?, &define()?, &define()?], "")
        };
        uncompiled_link: OXCL "a link of programs of which none is compiled" => CL_INVALID_OPERATION,
            session.context.link(&[&session.context.program(EMPTY)?], "");
        value_for_local_memory: OXCL "a value for a local argument" => CL_INVALID_ARG_VALUE,
            mixed(session)?.set_arg(2, &0);
        null_value: OXCL "no value for an argument that is a number" => CL_INVALID_ARG_VALUE,
            mixed(session)?.set_arg(3, &Local(16));
        short_buffer_argument: OXCL "a buffer argument of fewer bytes than a handle" => CL_INVALID_ARG_SIZE,
            mixed(session)?.set_arg(0, &&[0u8; 3][..]);
        no_dimensions: OXCL "a range of no dimensions" => CL_INVALID_WORK_DIMENSION,
            launch_empty(session, &Range::default())?;
    ]
}

fn reference_counts(session: &Session) -> Result<()> {
    fn counts<T: Clone + Info>(object: T, query: u32) -> Result<[u32; 3]> {
        let (first, copy) = (object.info(query)?, object.clone());
        let retained = object.info(query)?;
        drop(copy);
        Ok([first, retained, object.info(query)?])
    }
    let (context, source) = (&session.context, EMPTY);
    same!(counts(Context::new(&[&session.device])?, CL_CONTEXT_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.queue(&session.device, 0)?, CL_QUEUE_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.buffer(0, 4)?, CL_MEM_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.program(source)?, CL_PROGRAM_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(session.build(source, "")?.kernel("k")?, CL_KERNEL_REFERENCE_COUNT)?, [1, 2, 1]);
    same!(counts(context.user_event()?, CL_EVENT_REFERENCE_COUNT)?, [1, 2, 1]);
    Ok(())
}

fn map_counts(session: &Session) -> Result<()> {
    for buffer in [session.context.buffer_over(vec![0; 8].leak())?, session.buffer(&[0u8; 8])?] {
        let count = || buffer.info::<u32>(CL_MEM_MAP_COUNT);
        same!([session.queue.map(&buffer, CL_MAP_WRITE, 0..4, |_| count())??, count()?], [1, 0]);
    }
    Ok(())
}

fn failed_user_event(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let (gate, buffer, queue) = (context.user_event()?, session.buffer(&[0u8; 4])?, context.queue(device, 0)?);
    let first = queue.marker(&[&gate])?;
    let (second, (sender, calls)) = (queue.fill(&buffer, &[7], 0..4, &[&first])?, mpsc::channel());
    second.on_status(CL_COMPLETE, move |status| sender.send(status).unwrap_or_default())?;
    gate.set_status(-5)?;
    refuses!(second.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    ensure!(second.status()? < 0 && calls.recv_timeout(PATIENCE)? < 0, "the failure did not reach a dependant");
    same!(session.read::<u8>(&buffer)?, [0; 4]);
    Ok(())
}

fn release_behind_an_event(session: &Session) -> Result<()> {
    launch_behind_an_event(session, drop)
}

fn option_spellings(session: &Session) -> Result<()> {
    for options in ["-DVALUE=5", "-D VALUE=\"2 + 3\""] {
        same!((options, answer(session, &session.build(ANSWER, options)?)?), (options, 5));
    }
    Ok(())
}

/// A compiler may well treat a unit of many unused functions differently.
fn large_units(session @ Session { context, .. }: &Session) -> Result<()> {
    let functions: String = (0..12_000).map(|number| format!("int f{number}(void) {{ return {number}; }}\n")).collect();
    let large = compiled(session, &format!("{functions}#define VALUE f7()\n{ANSWER}"), &[])?;
    same!(answer(session, &context.link(&[&large], "")?)?, 7);
    let caller = compiled(session, "int f9(void); kernel void other(global int* out) { *out = f9(); }", &[])?;
    same!(answer(session, &context.link(&[&large, &caller], "")?)?, 7);
    let rival = compiled(session, "int f9(void) { return 0; }", &[])?;
    refuses!(context.link(&[&large, &rival], ""), CL_LINK_PROGRAM_FAILURE);
    Ok(())
}
