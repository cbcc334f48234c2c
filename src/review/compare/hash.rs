//! Holds a saved plan to its masked inputs, by hashes that are salted and slow to guess from.

use argon2::{Algorithm, Argon2, Params, Version};

pub type Salt = [u8; 16];

const SCHEME: &str = "argon2id";
/// Saved plans depend on these. Other costs need another name for the scheme.
const MEMORY_KIB: u32 = 19 * 1024;
const PASSES: u32 = 2;

/// A hash that cannot be read matches nothing.
pub fn matches(saved: &str, stack: &str, name: &str, real: &str) -> bool {
    let salt = saved.split(':').nth(1).and_then(|salt| hex::decode(salt).ok()?.try_into().ok());
    salt.is_some_and(|salt| hash(&salt, stack, name, real) == saved)
}

/// The stack and the name go in too, so that two equal secrets do not show as such.
pub fn hash(salt: &Salt, stack: &str, name: &str, real: &str) -> String {
    let mut hash = [0; 16];
    let input = format!("{stack}\0{name}\0{real}");
    Params::new(MEMORY_KIB, PASSES, 1, None)
        .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
        .and_then(|argon2| argon2.hash_password_into(input.as_bytes(), salt, &mut hash))
        .expect("the costs and the lengths are within Argon2's limits");
    format!("{SCHEME}:{}:{}", hex::encode(salt), hex::encode(hash))
}
