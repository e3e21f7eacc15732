//! A region that the host has mapped.

use std::sync::Arc;

use opencl_sys::*;

use crate::area::{Access, Area};
use crate::check::Label;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mapping {
    /// In the device's memory.
    pub area: Area,
    pub flags: cl_map_flags,
}

impl Mapping {
    pub fn shows_content(&self) -> bool {
        self.flags != CL_MAP_WRITE_INVALIDATE_REGION
    }

    pub fn is_writable(&self) -> bool {
        self.flags != CL_MAP_READ
    }
}

/// Those whose map has run and whose unmap has not, each with its map.
#[derive(Default)]
pub(crate) struct OpenMappings(Vec<(Mapping, Arc<Label>)>);

impl OpenMappings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, mapping: Mapping, map: Arc<Label>) {
        self.0.push((mapping, map));
    }

    pub fn remove(&mut self, is_it: impl Fn(&Mapping) -> bool) -> Option<Arc<Label>> {
        self.0.iter().rposition(|(mapping, _)| is_it(mapping)).map(|index| self.0.remove(index).1)
    }

    pub fn has_writable(&self) -> bool {
        self.0.iter().any(|(mapping, _)| mapping.is_writable())
    }

    /// Reports an access that a mapping forbids, and says whether it is one.
    pub fn forbid(&self, access: &Access, label: &Label) -> bool {
        let forbids =
            |mapping: &Mapping| (access.writes || mapping.is_writable()) && mapping.area.overlaps(&access.area);
        let Some((mapping, map)) = self.0.iter().find(|(mapping, _)| forbids(mapping)) else { return false };
        let memory = access.owner.as_ref().map_or("SVM".into(), |owner| owner.describe());
        let (verb, purpose) = if mapping.is_writable() { ("uses", "writing") } else { ("writes", "reading") };
        let details = format_args!("{label} {verb} {memory}\n{map} mapped it for {purpose}, and it is still mapped");
        label.report("use of mapped memory", Some(map), details);
        true
    }
}
