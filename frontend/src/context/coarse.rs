//! Coarse-grained SVM on a discrete device, which the host may use only while it is mapped.
//!
//! Kernels and the host share its addresses. So while no command runs, the content of a block that is not mapped is put
//! aside and its pages are discarded: the host sees none of it, and its stray accesses show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use oxcl_os::pages;
use parking_lot::Mutex;

use crate::area::{Access, bytes, bytes_mut};
use crate::check::{self, Finding, Label};
use crate::error::try_copy;
use crate::mem::mapping::{Mapping, OpenMappings};

#[derive(Default)]
pub(crate) struct CoarseBlocks(Mutex<State>);

/// Each block is named by its start.
#[derive(Default)]
struct State {
    blocks: BTreeMap<usize, Block>,
    /// With the content, and whether a touch of the pages will show.
    hidden: BTreeMap<usize, (Vec<u8>, bool)>,
    /// Only the blocks that a command has named are hidden again, so that the others cost nothing.
    to_hide: BTreeSet<usize>,
    running_commands: usize,
}

struct Block {
    pages: Range<usize>,
    open: OpenMappings,
    last_command: Option<Arc<Label>>,
    /// A buffer has it as its memory, and maps it by the buffer's rules.
    is_lent: bool,
}

/// No block is hidden while this lives.
pub(crate) struct Running<'a>(&'a CoarseBlocks);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.0.lock().running_commands -= 1;
    }
}

impl State {
    fn holding(&mut self, address: usize) -> Option<&mut Block> {
        self.blocks.range_mut(..=address).next_back().map(|(_, block)| block).filter(|it| it.pages.contains(&address))
    }

    fn reveal(&mut self, start: usize) {
        let Some((content, shows_touches)) = self.hidden.remove(&start) else { return };
        let block = &self.blocks[&start];
        if shows_touches && check::enabled() && pages::are_touched(&block.pages) {
            block.report_stray_access();
        }
        // SAFETY: a block leaves this table before its memory is freed.
        unsafe { bytes_mut(block.pages.clone()) }.copy_from_slice(&content);
    }

    fn reveal_all(&mut self) {
        while let Some((&start, _)) = self.hidden.first_key_value() {
            self.reveal(start);
        }
    }
}

impl Block {
    fn report_stray_access(&self) {
        let (title, deed) = ("SVM used without map", "the host used coarse-grained SVM that was not mapped");
        match &self.last_command {
            Some(last) => last.report(title, None, format_args!("{deed}, after {last}")),
            None => drop(check::publish(title, || Finding {
                title: title.into(),
                subject: "clSVMAlloc".into(),
                place: None,
                headline: format!("{title} at clSVMAlloc"),
                details: format!("  {deed}, before any command had named it"),
            })),
        }
    }
}

impl CoarseBlocks {
    /// # Safety
    /// The range must be of whole pages that belong to the block alone, and stay valid until `remove`.
    pub(super) unsafe fn add(&self, pages: Range<usize>) {
        let mut state = self.0.lock();
        state.to_hide.insert(pages.start);
        state.blocks.insert(pages.start, Block { pages, open: Default::default(), last_command: None, is_lent: false });
        drop(state);
        self.hide();
    }

    /// The content stays, for commands that have yet to run.
    pub(super) fn remove(&self, start: usize) {
        let mut state = self.0.lock();
        state.reveal(start);
        state.to_hide.remove(&start);
        state.blocks.remove(&start);
    }

    pub fn contain(&self, address: usize) -> bool {
        self.0.lock().holding(address).is_some()
    }

    /// Shows the block at this address for good, if there is one.
    pub fn lend(&self, address: usize) {
        let mut state = self.0.lock();
        let Some(block) = state.holding(address) else { return };
        block.is_lent = true;
        let start = block.pages.start;
        state.reveal(start);
    }

    pub fn begin(&self, label: &Arc<Label>, accesses: &[Access]) -> Running<'_> {
        let mut state = self.0.lock();
        state.running_commands += 1;
        // A kernel may follow pointers from one block to any other.
        if label.runs_kernels() || accesses.iter().any(|access| access.area.place.address == 0) {
            state.reveal_all();
        }
        for access in accesses.iter().filter(|access| access.owner.is_none()) {
            let Some(start) = state.holding(access.area.place.address).map(|block| block.pages.start) else { continue };
            state.reveal(start);
            state.to_hide.insert(start);
            let block = state.blocks.get_mut(&start).expect("it was just found");
            block.last_command = Some(label.clone());
            if label.runs_kernels() {
                block.open.forbid(access, label);
            }
        }
        Running(self)
    }

    pub fn map(&self, mapping: Mapping, map: Arc<Label>) {
        if let Some(block) = self.0.lock().holding(mapping.area.place.address) {
            block.open.add(mapping, map);
        }
    }

    pub fn unmap(&self, address: usize) {
        if let Some(block) = self.0.lock().holding(address) {
            block.open.remove(|mapping| mapping.area.place.address == address);
        }
    }

    /// For when the host has its turn.
    pub fn hide(&self) {
        let State { blocks, hidden, to_hide, running_commands: 0 } = &mut *self.0.lock() else { return };
        let due = std::mem::take(to_hide).into_iter().map(|start| &blocks[&start]);
        for Block { pages, .. } in due.filter(|block| block.open.is_empty() && !block.is_lent) {
            // SAFETY: the block is there, and no command runs. Without room for its content, it stays as it is.
            if let Ok(content) = try_copy(unsafe { bytes(pages.clone()) }) {
                // SAFETY: the content has been put aside.
                hidden.insert(pages.start, (content, unsafe { pages::discard(pages) }));
            }
        }
    }

    /// Reports the stray accesses that no later command has brought to light.
    pub fn check_at_end(&self) {
        self.0.lock().reveal_all();
    }
}
