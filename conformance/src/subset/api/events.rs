//! Events, and the order of commands.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_sys::*;

use crate::client::{Context, Event, Info, Range, Session};
use crate::subset::Check;
use crate::support::require;

/// How long to wait for a callback that must come.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn checks() -> Vec<Check> {
    checks![
        user_events: EVENTS "a command waits for the user events in its list",
        status_callbacks: EVENTS "a callback is called with its status once the event has reached that",
        out_of_order_queue: MARKERS "events and barriers order the commands of an out-of-order queue",
        profiling: PROFILING "a command is queued, submitted, started and ended in that order",
        threads_share_a_queue: THREADS "threads can share a queue, if each has its own kernel object",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        running_user_event: EVENTS "a status that is neither CL_COMPLETE nor negative" => CL_INVALID_VALUE, {
            let event = session.context.user_event()?;
            event.set_status(CL_RUNNING).or_else(|error| event.set_status(CL_COMPLETE).and(Err(error)))
        };
        second_status: EVENTS "a second change of a user event" => CL_INVALID_OPERATION,
            complete_event(&session.context)?.set_status(CL_COMPLETE);
        status_of_a_command: EVENTS "setting the status of a command's event" => CL_INVALID_EVENT,
            session.queue.marker(&[])?.set_status(CL_COMPLETE);
        callback_when_queued: EVENTS "a callback for CL_QUEUED" => CL_INVALID_VALUE,
            session.queue.marker(&[])?.on_status(CL_QUEUED, |_| ());
        foreign_event: MARKERS "an event of another context" => CL_INVALID_CONTEXT,
            session.queue.marker(&[&complete_event(&Context::new(&[&session.device])?)?]);
        unprofiled_times: PROFILING "a query of a queue that does not profile" => CL_PROFILING_INFO_NOT_AVAILABLE,
            session.queue.write(&session.buffer(&[0])?, 0, &[0])?.profile().info::<u64>(CL_PROFILING_COMMAND_END);
    ]
}

/// A platform may wait for ever to release the context of a user event that is never set.
fn complete_event(context: &Context) -> Result<Event> {
    let event = context.user_event()?;
    event.set_status(CL_COMPLETE)?;
    Ok(event)
}

fn user_events(session @ Session { queue, context, .. }: &Session) -> Result<()> {
    let (gate, buffer) = (context.user_event()?, session.buffer(&[0u8; 4])?);
    same!(gate.status()?, CL_SUBMITTED);
    let fill = queue.fill(&buffer, &[7], 0..4, &[&gate])?;
    let later = queue.marker(&[])?;
    queue.flush()?;
    same!(fill.info::<u32>(CL_EVENT_COMMAND_TYPE)?, CL_COMMAND_FILL_BUFFER);
    let waited = fill.status()? > CL_RUNNING && later.status()? > CL_COMPLETE;
    gate.set_status(CL_COMPLETE)?;
    ensure!(waited, "a command did not wait for its event");
    same!(session.read::<u8>(&buffer)?, [7; 4]);
    Ok(())
}

fn status_callbacks(Session { queue, context, .. }: &Session) -> Result<()> {
    let (gate, (sender, calls)) = (context.user_event()?, mpsc::channel());
    let marker = queue.marker(&[&gate])?;
    let watch = |wanted| {
        let sender = sender.clone();
        marker.on_status(wanted, move |given| sender.send((wanted, given)).unwrap_or_default())
    };
    [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].into_iter().try_for_each(watch)?;
    queue.flush()?;
    gate.set_status(CL_COMPLETE)?;
    // No further call is made: a flushed command must progress by itself.
    let mut seen = (0..3).map(|_| calls.recv_timeout(PATIENCE)).collect::<Result<Vec<_>, _>>()?;
    seen.sort();
    same!(seen, [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED].map(|status| (status, status)));
    watch(CL_COMPLETE)?;
    same!(calls.recv_timeout(PATIENCE)?, (CL_COMPLETE, CL_COMPLETE));
    Ok(())
}

fn out_of_order_queue(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let mode = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    require(device.info::<u64>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)? & mode != 0, "out-of-order queues")?;
    let (queue, gate, buffer) = (context.queue(device, mode)?, context.user_event()?, session.buffer(&[0u8; 4])?);
    let first = queue.fill(&buffer, &[1], 0..4, &[&gate])?;
    queue.fill(&buffer, &[2], 1..4, &[&first])?;
    queue.barrier(&[])?;
    queue.fill(&buffer, &[3], 2..3, &[])?;
    gate.set_status(CL_COMPLETE)?;
    queue.finish()?;
    same!(session.read::<u8>(&buffer)?, [1, 2, 3, 2]);
    Ok(())
}

fn profiling(Session { context, device, .. }: &Session) -> Result<()> {
    let (buffer, queue) = (context.buffer(0, 1 << 20)?, context.queue(device, CL_QUEUE_PROFILING_ENABLE)?);
    let mut times = Vec::new();
    for _ in 0..2 {
        let fill = queue.fill(&buffer, &[1], 0..1 << 20, &[])?;
        fill.wait()?;
        for moment in CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END {
            times.push(fill.profile().info::<u64>(moment)?);
        }
    }
    ensure!(times.is_sorted() && times[0] < times[7], "the times are out of order: {times:?}");
    Ok(())
}

fn threads_share_a_queue(session: &Session) -> Result<()> {
    let (program, counts) =
        (session.build("kernel void k(global int* n) { n[get_global_id(0)]++; }", "")?, session.buffer(&[0; 5000])?);
    let add = |_| (0..50).try_for_each(|_| session.run(&program, "k", &[&counts], &Range::items(5000)));
    crate::process::parallel(0..4, 4, |thread| Ok(add(thread)?))?;
    ensure!(session.read::<i32>(&counts)? == [200; 5000], "launches on an in-order queue overlapped");
    Ok(())
}
