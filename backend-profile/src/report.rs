//! One device's part of what `clinfo --json` prints.

use oxcl_frontend::backend::Version;
use oxcl_frontend::check::plain;
use serde_json::{Map, Value};

pub struct Report(Map<String, Value>);

pub type Result<T> = std::result::Result<T, String>;

impl Report {
    pub fn all_in(text: &str) -> Result<Vec<Self>> {
        let root: Value =
            serde_json::from_str(text).map_err(|error| format!("it is not the JSON of `clinfo --json`: {error}"))?;
        let platforms = root["devices"].as_array().into_iter().flatten();
        let devices = platforms.filter_map(|platform| platform["online"].as_array()).flatten();
        let reports: Vec<_> = devices.filter_map(|device| device.as_object().cloned().map(Self)).collect();
        if reports.is_empty() { Err("it lists no device where `clinfo --json` does".into()) } else { Ok(reports) }
    }

    /// In place of the answer to a query that has failed, clinfo puts the error between angle brackets.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).filter(|value| !value.as_str().is_some_and(|text| text.starts_with('<')))
    }

    /// `None` if the report lacks it.
    fn read<'a, T>(&'a self, key: &str, kind: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<Option<T>> {
        self.get(key).map(|value| read(value).ok_or_else(|| format!("{key} is not {kind}"))).transpose()
    }

    /// Also for truth values and sets of flags.
    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        self.read(key, "a whole number", |value| {
            value.get("raw").unwrap_or(value).as_u64().or(value.as_bool().map(u64::from))
        })
    }

    pub fn numbers(&self, key: &str) -> Result<Option<Vec<u64>>> {
        self.read(key, "a list of whole numbers", |value| value.as_array()?.iter().map(Value::as_u64).collect())
    }

    pub fn text(&self, key: &str) -> Result<Option<&str>> {
        self.read(key, "text", Value::as_str)
    }

    pub fn keys(&self, key: &str) -> Result<Vec<&str>> {
        let keys = self.read(key, "an object", |value| Some(value.as_object()?.keys().map(String::as_str).collect()));
        Ok(keys?.unwrap_or_default())
    }

    /// Of text such as "OpenCL C 1.2 and more".
    pub fn version(&self, key: &str) -> Result<Option<Version>> {
        self.read(key, "a version", |value| value.as_str()?.split_whitespace().find_map(parse_version))
    }

    pub fn name(&self) -> String {
        plain(self.text("CL_DEVICE_NAME").ok().flatten().unwrap_or("a device without a name").trim())
    }

    /// Only the built-in reports have one.
    pub fn source(&self) -> String {
        self.text("SOURCE").ok().flatten().unwrap_or_default().into()
    }
}

pub fn parse_version(text: &str) -> Option<Version> {
    let (major, minor) = text.split_once('.')?;
    Some(Version(major.parse().ok()?, minor.parse().ok()?, 0))
}

pub fn required<T>(key: &str, read: impl FnOnce(&str) -> Result<Option<T>>) -> Result<T> {
    read(key)?.ok_or_else(|| format!("the device has no {key}"))
}
