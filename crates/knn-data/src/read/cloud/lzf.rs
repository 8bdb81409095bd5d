//! LZF, the compression of PCD files: runs of literal bytes, and references to earlier output.

use std::io::Read;

use crate::error::Problem;
use crate::read::array::read_exact;
use crate::table::store::grow;

/// Reads a block that starts with its packed and its unpacked size. The latter must be `expected`.
pub(super) fn read(input: &mut impl Read, expected: usize) -> Result<Vec<u8>, Problem> {
    let mut sizes = [[0; 4]; 2];
    read_exact(input, sizes.as_flattened_mut())?;
    let [packed_size, size] = sizes.map(u32::from_le_bytes);
    let mut packed = Vec::new();
    input.take(packed_size.into()).read_to_end(&mut packed)?;
    if packed.len() < packed_size as usize {
        return Err(Problem::Truncated);
    }
    let mut bytes = Vec::new();
    if size as usize == expected {
        grow(&mut bytes, expected)?;
        if unpack(&packed, expected, &mut bytes).is_some() && bytes.len() == expected {
            return Ok(bytes);
        }
    }
    Err(Problem::damaged("its compressed points are not those that its header describes"))
}

/// Fails if `packed` is not valid, or stands for more than `most` bytes.
fn unpack(mut packed: &[u8], most: usize, bytes: &mut Vec<u8>) -> Option<()> {
    while let Some(&control) = packed.split_off_first() {
        // The top three bits give a reference's length, or are zero before a literal run.
        let (mut length, low) = (usize::from(control >> 5), usize::from(control & 31));
        if length == 0 {
            bytes.extend(packed.split_off(..=low).filter(|run| bytes.len() + run.len() <= most)?);
            continue;
        }
        if length == 7 {
            length += usize::from(*packed.split_off_first()?);
        }
        let distance = (low << 8 | usize::from(*packed.split_off_first()?)) + 1;
        let start =
            bytes.len().checked_sub(distance).filter(|_| bytes.len() + length + 2 <= most)?;
        // A reference may reach into its own output, so it is copied byte by byte.
        (start..start + length + 2).for_each(|at| bytes.push(bytes[at]));
    }
    Some(())
}
