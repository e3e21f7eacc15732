//! Words each fault, and folds its repeats.

use std::mem::{Discriminant, discriminant};

use oxcl_check::{Action, Home, Sources, Use};
use oxcl_frontend::check::{Finding, Place, plain, publish};
use oxcl_frontend::log;
use oxcl_ir::Location;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Subject;
use super::order::ORDERED;
use super::worker::Worker;

/// Of a longer source line, this many bytes on each side of the column are shown.
const CONTEXT_BYTES: usize = 100;
/// Of a deeper call stack, this many of the innermost calls are shown.
const MOST_CALLS: usize = 16;

/// A byte of an object.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub span: usize,
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Outside(Spot),
    /// At an address that is in no object.
    Nowhere(u64),
    /// At an address of the client's own, in a launch that has no such argument.
    HostPointer(u64),
    Misaligned(Spot),
    /// With the other argument.
    Aliased(Spot, usize),
    /// With the image's index and the coordinates.
    Texel(Option<usize>, [i64; 3]),
    /// Outside a row or a member.
    Subscript {
        index: i64,
        length: i64,
    },
    /// With 1 for a write.
    Forbidden(Spot, usize),
    /// An uninitialised value is used, is stored in global memory, or is there for an atomic.
    Used,
    Stored(Spot),
    Updated(Spot),
    /// With the other access's stamp.
    Race(Spot, u64),
    /// With a work-item that is elsewhere, and its barrier.
    Divergent(usize, Option<u32>),
    /// With a work-item that has not started the copy.
    MissedCopy(usize),
    /// With the work-item that has started another copy in its stead, and that copy's site.
    UnlikeCopy(usize, u32),
    UnawaitedCopy,
    /// With the site of the copy.
    DuringCopy(Spot, u32),
}

/// Faults that agree in all of this are one.
#[derive(Clone, PartialEq, Hash)]
pub(super) struct Identity {
    program: u64,
    headline: String,
    object: Option<String>,
}

/// How often a worker has met each kind of fault at each site.
pub(super) type Tallies = FxHashMap<(u32, Discriminant<Fault>), (Identity, u64)>;

/// The faults that a launch has been the first to show.
#[derive(Default)]
pub(super) struct Reports(Mutex<Vec<Identity>>);

/// It counts as a fault, since silence would say that the kernel has none.
pub(super) fn unchecked(program: u64, kernel: &str, reason: &str) {
    let title = String::from("incomplete check");
    let headline = format!("{title} of kernel '{}': {}", plain(kernel), plain(reason));
    let identity = Identity { program, headline: headline.clone(), object: None };
    publish(identity, || Finding { title, subject: kernel.into(), place: None, headline, details: String::new() });
}

impl Reports {
    pub fn sum_up(&self, tallies: impl Iterator<Item = Tallies>) {
        let tallies: Vec<_> = tallies.flat_map(Tallies::into_values).collect();
        for identity in self.0.lock().iter() {
            if let total @ 2.. = tallies.iter().filter(|(it, _)| it == identity).map(|(_, count)| count).sum::<u64>() {
                log::write(format_args!("{total} times in this launch: {}", identity.headline));
            }
        }
    }
}

impl Subject<'_> {
    fn place(&self, Location { file, line, column }: Location) -> Option<Place> {
        let file = self.module.files.get(usize::from(file)).filter(|_| line > 0)?.clone();
        Some(Place { file, line, column: column.into() })
    }

    fn position(&self, location: Location) -> String {
        match self.place(location) {
            Some(Place { file, line, column }) => format!("{}:{line}:{column}", plain(&file)),
            None => "<no line information>".into(),
        }
    }

    /// A line for each call that the source shows.
    fn call_stack(&self, site: u32, entered: &FxHashMap<u32, u32>) -> String {
        let calls = self.checked.call_stack(site, entered).filter(|call| call.location.line > 0).take(MOST_CALLS);
        calls
            .map(|it| format!("\n  in '{}', called at {}", source_name(&it.callee), self.position(it.location)))
            .collect()
    }

    fn private_variables(&self, mut declarations: Vec<Location>) -> String {
        const MOST_LISTED: usize = 4;
        declarations.sort_by_key(|it| (it.file, it.line, it.column));
        declarations.dedup();
        if !(1..=MOST_LISTED).contains(&declarations.len()) || declarations.iter().any(|it| it.line == 0) {
            return "a private variable".into();
        }
        let positions: Vec<_> = declarations.into_iter().map(|declared| self.position(declared)).collect();
        format!("the private variable declared at {}", positions.join(" or at "))
    }

    /// The source line, and a mark under the column.
    fn excerpt(&self, Location { file, line, column }: Location) -> String {
        let Some(text) = self.module.lines.get(&(file, line)) else { return String::new() };
        let at = text.floor_char_boundary(usize::from(column.saturating_sub(1)));
        let [start, end] =
            [at.saturating_sub(CONTEXT_BYTES), at + CONTEXT_BYTES].map(|it| text.floor_char_boundary(it));
        let (before, after) = (plain(&text[start..at]), plain(&text[at..end]));
        format!("{line:6} | {before}{after}\n{:6} | {}^\n", "", " ".repeat(before.chars().count()))
    }
}

/// What follows a dot tells symbols of one name apart.
fn source_name(symbol: &str) -> String {
    plain(symbol.split('.').next().unwrap_or_default())
}

fn noun(action: Action) -> &'static str {
    match action {
        Action::Read { .. } | Action::Printf => "read",
        Action::Write { .. } => "write",
        Action::Atomic { .. } => "atomic operation",
        _ => "access",
    }
}

impl Worker<'_> {
    #[cold]
    pub fn report(&mut self, site: u32, item: usize, fault: Fault) {
        if let Some((_, count)) = self.tallies.get_mut(&(site, discriminant(&fault))) {
            *count += 1;
            return;
        }
        let (subject, facts) = (self.run.subject, &self.sites[site as usize]);
        let (title, span) = match fault {
            Fault::Outside(spot) => (format!("out-of-bounds {}", noun(facts.action)), Some(spot.span)),
            Fault::Nowhere(_) => (format!("out-of-bounds {}", noun(facts.action)), None),
            Fault::HostPointer(_) => ("use of host pointer".into(), None),
            Fault::Misaligned(spot) => ("misaligned access".into(), Some(spot.span)),
            Fault::Aliased(spot, _) => ("aliased restrict pointer".into(), Some(spot.span)),
            Fault::Texel(image, _) => ("out-of-bounds image access".into(), image),
            Fault::Subscript { .. } => ("out-of-bounds index".into(), None),
            Fault::Forbidden(spot, 0) => ("read of write-only memory".into(), Some(spot.span)),
            Fault::Forbidden(spot, _) => ("write to read-only memory".into(), Some(spot.span)),
            Fault::Used => ("use of uninitialised memory".into(), None),
            Fault::Stored(spot) | Fault::Updated(spot) => ("use of uninitialised memory".into(), Some(spot.span)),
            Fault::Race(spot, _) => ("data race".into(), Some(spot.span)),
            Fault::Divergent(..) => ("divergent barrier".into(), None),
            Fault::MissedCopy(_) | Fault::UnlikeCopy(..) => ("divergent async copy".into(), None),
            Fault::UnawaitedCopy => ("unawaited async copy".into(), None),
            Fault::DuringCopy(spot, _) => ("access during async copy".into(), Some(spot.span)),
        };
        let headline =
            format!("{}: {title} in kernel '{}'", subject.position(facts.location), plain(&subject.kernel.name));
        let (program, object) = (subject.owner.fingerprint(), span.map(|span| self.name(span)));
        let identity = Identity { program, headline: headline.clone(), object };
        let finding = || {
            let (excerpt, stack) = (subject.excerpt(facts.location), subject.call_stack(site, &self.entered));
            let details = format!("{excerpt}  {}\n  {}{stack}", self.work_item(item), self.details(site, item, fault));
            Finding {
                title,
                subject: subject.kernel.name.clone(),
                place: subject.place(facts.location),
                headline,
                details,
            }
        };
        if publish(&identity, finding) {
            self.run.reports.0.lock().push(identity.clone());
        }
        self.tallies.insert((site, discriminant(&fault)), (identity, 1));
    }

    /// In the running group.
    fn work_item(&self, item: usize) -> String {
        self.run.grid.describe(self.order.fields.group(self.order.now), item)
    }

    fn position(&self, site: u32) -> String {
        self.run.subject.position(self.sites[site as usize].location)
    }

    fn name(&self, span: usize) -> String {
        let Subject { module, kernel, checked, .. } = self.run.subject;
        match checked.objects.get(span).map(|object| (&object.home, object.space)) {
            Some((Home::Argument, _)) => format!("argument {span} '{}'", plain(&kernel.params[span].name)),
            Some((Home::Variable(symbol), _)) if !module.variables.contains_key(symbol) => {
                "the values of a work-group function".into()
            }
            Some((Home::Variable(symbol), space)) => {
                format!("{space} variable '{}'", source_name(symbol))
            }
            Some((&Home::Private { declared, .. }, _)) => self.run.subject.private_variables(vec![declared]),
            None if span == checked.objects.len() => "the address space".into(),
            None => "an allocation that is no argument".into(),
        }
    }

    fn place_of(&self, Spot { span, offset }: Spot) -> String {
        format!("offset {offset} of {}", self.name(span))
    }

    fn details(&self, site: u32, item: usize, fault: Fault) -> String {
        let facts = &self.sites[site as usize];
        let access = match facts.action {
            Action::Printf => "read of a string".into(),
            action => format!("{}-byte {}", facts.bytes, noun(action)),
        };
        match fault {
            Fault::Outside(spot) => {
                let span = &self.spans[spot.span];
                let bounds = match span.zero - span.start {
                    _ if span.start == 0 && !span.is_private => "is a null pointer".into(),
                    0 => format!("has {} bytes", span.size),
                    before => format!("points {before} bytes into an allocation of {}", span.size),
                };
                format!("{access} at {}, which {bounds}", self.place_of(spot))
            }
            Fault::Nowhere(address) => format!("{access} at address {address:#x}, which is in no object"),
            Fault::HostPointer(address) => format!(
                "{access} at address {address:#x}, which OpenCL did not allocate\n  \
                 only a device with fine-grained system SVM can follow such a pointer"
            ),
            Fault::Misaligned(spot) => {
                let span = &self.spans[spot.span];
                let cause = match span.zero - span.start {
                    _ if (1..facts.align).contains(&span.align) => {
                        format!(", which is declared with an alignment of {}", span.align)
                    }
                    0 => String::new(),
                    before => format!(", which points {before} bytes into an allocation"),
                };
                format!("{access} at {}{cause}\n  it needs an alignment of {}", self.place_of(spot), facts.align)
            }
            Fault::Aliased(spot, other) => {
                let done = if let Action::Read { .. } = facts.action { "written" } else { "accessed" };
                format!("{access} at {}\n  the same bytes are {done} through {}", self.place_of(spot), self.name(other))
            }
            Fault::MissedCopy(other) => format!("not reached by {}", self.work_item(other)),
            Fault::UnlikeCopy(other, copy) if copy == site => {
                format!("{} passes other arguments", self.work_item(other))
            }
            Fault::UnlikeCopy(other, copy) => {
                format!("{} starts the copy at {} instead", self.work_item(other), self.position(copy))
            }
            Fault::UnawaitedCopy => "the kernel ends without passing its event to wait_group_events".into(),
            Fault::DuringCopy(spot, copy) => {
                format!(
                    "{access} at {}\n  the copy at {} has not been awaited",
                    self.place_of(spot),
                    self.position(copy)
                )
            }
            Fault::Texel(image, [x, y, z]) => {
                format!("({x}, {y}, {z}) is not in {}", image.map_or("the image".into(), |image| self.name(image)))
            }
            Fault::Subscript { index, length } => format!("index {index} of an array of {length} elements"),
            Fault::Forbidden(spot, _) => format!("{access} at {}", self.place_of(spot)),
            Fault::Used => {
                let purpose = match facts.action {
                    Action::Use(Use::Condition) => "a condition",
                    Action::Use(Use::Address) => "an address",
                    _ => "an argument of a built-in function",
                };
                format!("{purpose} depends on {}", self.source_of(site, item))
            }
            Fault::Stored(spot) => {
                format!("{access} at {}\n  the value depends on {}", self.place_of(spot), self.source_of(site, item))
            }
            Fault::Updated(spot) => format!("{access} at {}, which nothing has written", self.place_of(spot)),
            Fault::Race(spot, stamp) => {
                format!("{access} at {}\n  {}", self.place_of(spot), self.rival(item, spot, stamp))
            }
            Fault::Divergent(other, None) => format!("not reached by {}", self.work_item(other)),
            Fault::Divergent(other, Some(barrier)) => {
                format!("not reached by {}, which waits at {}", self.work_item(other), self.position(barrier))
            }
        }
    }

    /// Reads of private variables are not recorded, so those are only known to be possible.
    fn source_of(&self, site: u32, item: usize) -> String {
        let Sources { reads, variables, crosses_calls } = self.run.subject.checked.sources(site);
        let reads = reads.into_iter().filter_map(|read| Some((read, self.bad_reads.get(&(read, item))?)));
        match reads.max_by_key(|(_, (number, _))| number) {
            Some((read, &(_, spot))) => format!("{}, read at {}", self.place_of(spot), self.position(read)),
            None if crosses_calls => "a value from another function, or a private variable".into(),
            None => self.run.subject.private_variables(variables),
        }
    }

    fn rival(&self, item: usize, spot: Spot, stamp: u64) -> String {
        let (fields, is_local) = (self.order.fields, self.spans[spot.span].is_local);
        let noun = noun(self.sites[fields.site(stamp) as usize].action);
        if self.order.distance(fields.with_spread(stamp, ORDERED), item, is_local) == ORDERED {
            return format!("races with an earlier {noun} by another work-item");
        }
        let other = self.run.grid.describe(fields.group(stamp), fields.item(stamp));
        format!("races with the {noun} at {} by {other}", self.position(fields.site(stamp)))
    }
}
