//! Lists of property names and values.

use opencl_sys::cl_int;

use crate::error::{Error, Result};

/// The value of each of `names` in a client's list, which may still have its terminating zero.
/// An unknown or repeated name gets the error `code`.
pub fn parse<const N: usize>(list: &[u64], names: [u64; N], code: cl_int) -> Result<[Option<u64>; N]> {
    let mut values = [None; N];
    for &[name, value] in list.as_chunks().0 {
        let Some(index) = names.iter().position(|&known| known == name) else {
            return Err(Error::new(code, format_args!("properties holds the unsupported name {name:#x}")));
        };
        if values[index].replace(value).is_some() {
            return Err(Error::new(code, format_args!("properties holds the name {name:#x} twice")));
        }
    }
    Ok(values)
}
