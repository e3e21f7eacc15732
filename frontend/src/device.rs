//! Devices and their partitioning. A sub-device is a limit on the threads that one launch may use.

mod info;

use std::sync::Arc;

use opencl_sys::*;

use crate::backend::{self, DeviceDescription, Version};
use crate::ensure;
use crate::error::Result;
use crate::object::{Kind, Object};
use crate::platform::Platform;

pub type Device = Object<DeviceData>;

pub struct DeviceData {
    platform: usize,
    pub(crate) backend: &'static dyn backend::Device,
    pub(crate) description: &'static DeviceDescription,
    pub(crate) compute_units: usize,
    parent: Option<Arc<Device>>,
    /// The list that made this sub-device.
    partition: Vec<cl_device_partition_property>,
}

impl Kind for DeviceData {
    const TAG: [u8; 4] = *b"oxDv";
    const INVALID: (cl_int, &str) = (CL_INVALID_DEVICE, "device");
}

impl Device {
    pub(crate) fn root(platform: &Platform, backend: &'static dyn backend::Device) -> Arc<Self> {
        let description = backend.description();
        platform.create(DeviceData {
            platform: platform.handle(),
            backend,
            description,
            compute_units: description.compute_units,
            parent: None,
            partition: Vec::new(),
        })
    }

    pub fn is_root(&self) -> bool {
        self.parent.is_none()
    }

    /// This device, its parent, and so on.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Device> {
        std::iter::successors(Some(self), |device| device.parent.as_deref())
    }

    /// Where this device, or else its nearest ancestor, is in `devices`.
    #[inline]
    pub(crate) fn position_in(&self, devices: &[Arc<Device>]) -> Option<usize> {
        self.lineage().find_map(|device| devices.iter().position(|listed| **listed == *device))
    }

    fn max_sub_devices(&self) -> usize {
        if self.compute_units > 1 && self.description.has_sub_devices { self.compute_units } else { 0 }
    }

    /// `properties` reads the client's list at an index; only its own content says where it ends.
    pub fn partition(&self, properties: impl Fn(usize) -> cl_device_partition_property) -> Result<Vec<Arc<Device>>> {
        let available = self.compute_units as isize;
        let scheme = properties(0);
        ensure!(
            self.max_sub_devices() > 0 && matches!(scheme, CL_DEVICE_PARTITION_EQUALLY | CL_DEVICE_PARTITION_BY_COUNTS),
            CL_INVALID_VALUE,
            "the device does not support the partition scheme {scheme:#x}"
        );
        let (counts, partition) = if scheme == CL_DEVICE_PARTITION_EQUALLY {
            let each = properties(1);
            ensure!(each > 0, CL_INVALID_VALUE, "a sub-device cannot have {each} compute units");
            ensure!(each <= available, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has {available} compute units");
            ensure!(each < available, CL_DEVICE_PARTITION_FAILED, "one part would be the whole device");
            (vec![each; (available / each) as usize], vec![scheme, each, 0])
        } else {
            let listed = (1..).map(&properties).take_while(|&count| count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
            let counts: Vec<isize> = listed.take(self.compute_units + 1).collect();
            ensure!(!counts.is_empty(), CL_INVALID_VALUE, "the list of counts is empty");
            ensure!(
                counts.iter().all(|count| (1..=available).contains(count)) && counts.iter().sum::<isize>() <= available,
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "{available} compute units cannot be split into {counts:?}"
            );
            let partition = [&[scheme], &counts[..], &[CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0]].concat();
            (counts, partition)
        };
        let sub_device = |count: isize| DeviceData {
            compute_units: count as usize,
            parent: Some(self.share()),
            partition: partition.clone(),
            ..**self
        };
        Ok(counts.into_iter().map(|count| self.create(sub_device(count))).collect())
    }

    /// For the calls that came with a later version than 1.2.
    pub fn check_version(&self, needed @ Version(major, minor, _): Version) -> Result {
        ensure!(self.description.version >= needed, CL_INVALID_OPERATION, "the call needs OpenCL {major}.{minor}");
        Ok(())
    }

    fn flag_if(&self, feature: &str, flag: cl_bitfield) -> cl_bitfield {
        if self.description.supports(feature) { flag } else { 0 }
    }
}

/// Owners of the listed devices, without repeats.
pub(crate) fn distinct(devices: &[&Device]) -> Vec<Arc<Device>> {
    let mut distinct: Vec<Arc<Device>> = Vec::new();
    for &device in devices {
        if distinct.iter().all(|known| **known != *device) {
            distinct.push(device.share());
        }
    }
    distinct
}
