//! The ways to copy a loop: as it is, unrolled, after a loop that makes several trips at once, or several times.
//!
//! Needs: LCSSA, for any but the first.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{Args, BinaryOp, Block, Builder, Function, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::{Copier, finish};
use crate::analysis::trip_counts::Counted;
use crate::loops::unroll;
use crate::rewrite::simplify::Simplifier;
use crate::vectorise::WideLoop;

/// What to do with a loop in LCSSA.
pub(crate) enum Treatment {
    /// A counted loop gets one before it that makes this many trips with one test.
    Repeat(u8),
    /// The same, with the trips in the lanes of vectors.
    Widen(Box<WideLoop>),
    /// A loop without effects runs this many times. Each argument of its only exit comes from the numbered run.
    Split { runs: u8, exit: Block, sources: Vec<u8> },
}

/// By the loop's header.
pub(crate) type Treatments = FxHashMap<Block, Treatment>;

pub(crate) fn treat_loops(source: &Function, treatments: &Treatments) -> Function {
    let mut out = Simplifier::like(source);
    let params = out.params();
    let result =
        Copier { treatments: Some(treatments), ..Copier::new(&mut out, source, &mut |_, _, _| None) }.body(&params);
    finish(out, result)
}

/// Emits one trip of a counted loop that is known to pass its test, and gives the next trip's arguments. `outside` has
/// the copies of the values from before the loop.
pub(crate) fn copy_trip(
    out: &mut Simplifier,
    (source, cfg, loops): (&Function, &Cfg, &Loops),
    (copied, counted): (Loop, Counted),
    outside: impl Iterator<Item = (Value, Value)>,
    args: &[Value],
) -> Option<Args> {
    let mut keep = |_: &mut Simplifier, _: &_, _: &[Value]| None;
    let mut copier = Copier { forced: Some((counted.test, counted.stays)), ..Copier::new(out, source, &mut keep) };
    outside.for_each(|(value, copy)| copier.values[value] = Some(copy));
    copier.trip(cfg, loops, copied, args)
}

/// The indices of the parameters that a loop changes by a logical shift alone.
fn shifted_params<'a>(source: &'a Function, cfg: &Cfg, header: Block) -> impl Iterator<Item = usize> + 'a {
    let back = match cfg.predecessors(header) {
        &[_, latch]
            if let Terminator::Jump(back) = &source[latch].terminator
                && cfg.is_back_edge(latch, header) =>
        {
            &back.args[..]
        }
        _ => &[],
    };
    (0..back.len()).filter(move |&at| {
        let next = &source[back[at]];
        matches!(next.op, Op::Binary(BinaryOp::Shl | BinaryOp::LShr)) && next.args[0] == source[header].params[at]
    })
}

impl Copier<'_, '_> {
    pub(super) fn whole_loop(&mut self, cfg: &Cfg, loops: &Loops, copied: Loop, mut args: Args) {
        let header = loops.all[copied].header;
        let constant = |value: Value| self.out.function().as_const(self.values[value]?);
        let initial: Vec<_> = args.iter().map(|&arg| self.out.function().as_const(arg)).collect();
        // Nested loops multiply, so the copy's size so far decides too.
        if self.unroll
            && self.out.function().values.len() + self.copied_blocks < unroll::LARGEST_COPY
            && let Some(trips) = unroll::trips_to_unroll(self.source, cfg, loops, copied, initial, constant)
        {
            self.unrolled = true;
            // The last copy only leaves. If its test does not fold after all, a loop follows for the rest.
            let Some(rest) = (0..=trips).try_fold(args, |args, _| self.trip(cfg, loops, copied, &args)) else { return };
            args = rest;
        }
        let counted = Counted::of(self.source, cfg, loops, copied).map(|counted| (counted, self.value(counted.bound)));
        let run = |this: &mut Self, args: &[Value]| {
            let (new_header, params) = this.open_loop(header, args, counted);
            for at in shifted_params(this.source, cfg, header) {
                if this.out.known_bits(args[at]).is_single_bit {
                    this.out.assume_single_bit(params[at]);
                }
            }
            if let Some(next) = this.trip(cfg, loops, copied, &params) {
                this.out.jump(new_header, &next);
            }
        };
        match (self.treatments.and_then(|treatments| treatments.get(&header)), counted) {
            (Some(&Treatment::Repeat(trips)), Some(counted)) => {
                args = self.in_strides(header, &args, counted, trips, |this, params| {
                    this.forced = Some((counted.0.test, counted.0.stays));
                    let next = (0..trips).try_fold(params, |args, _| this.trip(cfg, loops, copied, &args));
                    this.forced = None;
                    next
                });
            }
            (Some(Treatment::Widen(wide)), Some(counted)) => {
                let outside: Vec<_> = wide.outside().iter().map(|&value| self.value(value)).collect();
                let reductions = wide.begin(self.out);
                args = self.in_strides(header, &args, counted, wide.lanes(), |this, params| {
                    Some(wide.iterate(this.out, &outside, &params, &reductions))
                });
                wide.end(self.out, &reductions, &mut args);
            }
            (Some(&Treatment::Split { runs, exit, ref sources }), _) => {
                let mut merged = Args::new();
                for number in 0..runs {
                    run(self, &args);
                    let Some(results) = self.arrive(exit) else { return };
                    let pick = |at: usize| if sources[at] < number { merged[at] } else { results[at] };
                    merged = (0..results.len()).map(pick).collect();
                }
                return self.arrivals[exit].push((self.out.current_block(), merged));
            }
            _ => {}
        }
        run(self, &args);
    }

    /// A loop of `stride`, while there are so many trips left. Gives the arguments for the rest.
    fn in_strides(
        &mut self,
        header: Block,
        args: &[Value],
        (counted, bound): (Counted, Value),
        trips: u8,
        stride: impl FnOnce(&mut Self, Args) -> Option<Args>,
    ) -> Args {
        let (new_header, params) = self.open_loop(header, args, None);
        let has_trips = counted.has_trips(self.out, params[counted.counter], bound, trips);
        let [many, few] = self.out.fork(has_trips);
        self.out.switch_to(many);
        if let Some(extension) = counted.safe_extension() {
            self.out.assume_room(params[counted.counter], extension, counted.stride as u64 * u64::from(trips - 1));
        }
        if let Some(next) = stride(self, params.clone()) {
            self.out.jump(new_header, &next);
        }
        self.out.switch_to(few);
        params
    }

    fn open_loop(&mut self, header: Block, args: &[Value], counted: Option<(Counted, Value)>) -> (Block, Args) {
        let new_header = self.out.add_block();
        self.out.function_mut()[new_header].cold = self.out.function()[self.out.current_block()].cold;
        self.out.function_mut()[new_header].unroll = self.source[header].unroll;
        let params: Args = args.iter().map(|&arg| self.out.add_param(new_header, self.out.ty(arg))).collect();
        if let Some((counted, bound)) = counted
            && let Some(largest) = counted.largest(self.out, args[counted.counter], bound)
        {
            self.out.assume_at_most(params[counted.counter], largest);
        }
        self.out.jump(new_header, args);
        self.out.enter_loop(new_header);
        (new_header, params)
    }

    /// Copies the loop's blocks once, and gives the next trip's arguments if there can be one.
    fn trip(&mut self, cfg: &Cfg, loops: &Loops, copied: Loop, args: &[Value]) -> Option<Args> {
        let header = loops.all[copied].header;
        self.block(header, args);
        self.blocks(cfg, loops, &loops.blocks(copied)[1..]);
        self.arrive(header)
    }
}
