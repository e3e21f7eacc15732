//! The built-in function library: OpenCL C in `cl/`, compiled when this crate is built and decoded a name at a time.

use oxcl_ir::{Function, Symbols, Variable};
use oxcl_opencl_c::{Library, Overload};
use serde::Deserialize;
use std::sync::OnceLock;

/// Encoded values by name. It holds no pointer for each entry, so loading the driver relocates nothing.
struct Table {
    /// Sorted by key: where the key starts and ends, and where the value starts, as little-endian numbers.
    rows: &'static [[[u8; 4]; 3]],
    keys: &'static [u8],
    values: &'static [u8],
}

macro_rules! table {
    ($name:literal) => {
        Table {
            rows: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".rows")).as_chunks().0.as_chunks().0,
            keys: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".keys")),
            values: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".values")),
        }
    };
}

static OVERLOADS: Table = table!("overloads");
static FUNCTIONS: Table = table!("functions");
static VARIABLES: Table = table!("variables");

fn offset(bytes: [u8; 4]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

impl Table {
    fn key(&self, row: &[[u8; 4]; 3]) -> &'static [u8] {
        &self.keys[offset(row[0])..offset(row[1])]
    }

    fn find(&self, key: &str) -> Option<usize> {
        self.rows.binary_search_by_key(&key.as_bytes(), |row| self.key(row)).ok()
    }

    fn decode<T: Deserialize<'static>>(&self, row: usize) -> T {
        postcard::from_bytes(&self.values[offset(self.rows[row][2])..]).expect("the build script encoded this type")
    }

    /// Decodes a value once for the whole process; `decoded` has a place for each row.
    fn get<T: Deserialize<'static>>(&self, key: &str, decoded: &'static [OnceLock<Box<T>>]) -> Option<&'static T> {
        let row = self.find(key)?;
        Some(decoded[row].get_or_init(|| Box::new(self.decode(row))))
    }
}

/// Gives the compiler the built-ins' signatures, and the optimiser their code and constant tables.
#[derive(Clone, Copy, Debug)]
pub struct Builtins;

impl Builtins {
    /// The symbol of every function in the library.
    pub fn symbols() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.rows.iter().filter_map(|row| str::from_utf8(FUNCTIONS.key(row)).ok())
    }
}

impl Library for Builtins {
    fn overloads(&self, name: &str) -> Vec<Overload<'_>> {
        OVERLOADS.find(name).map_or(Vec::new(), |row| OVERLOADS.decode(row))
    }
}

impl Symbols for Builtins {
    fn function(&self, symbol: &str) -> Option<&Function> {
        static DECODED: [OnceLock<Box<Function>>; FUNCTIONS.rows.len()] = [const { OnceLock::new() }; _];
        FUNCTIONS.get(symbol, &DECODED)
    }

    fn variable(&self, symbol: &str) -> Option<&Variable> {
        static DECODED: [OnceLock<Box<Variable>>; VARIABLES.rows.len()] = [const { OnceLock::new() }; _];
        VARIABLES.get(symbol, &DECODED)
    }
}
