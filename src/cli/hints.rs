//! The remedy for a library error, in terms of commands and flags.

use nqueens::Error::InvalidInput;
use nqueens::{AdapterError, Error, InputError};

/// The remedy after a semicolon, or an empty string.
pub fn get_hint(error: &Error) -> &'static str {
    match error {
        Error::NoAdapter(AdapterError::NoneFound) => {
            "; install your card's Vulkan driver, or Mesa's lavapipe for a software adapter (on \
             Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)"
        }
        Error::OutOfGpuMemory { .. } => "; use --backend cpu",
        InvalidInput(InputError::EmptyRows { .. }) => "; use `nqueens complete`",
        InvalidInput(InputError::GridTooLarge { .. }) => "; use txt or npy, or draw a picture",
        _ => "",
    }
}

/// Replaces the reader's names for its options with their flags.
pub fn name_flags(message: &str) -> String {
    let names = ["base", "notation", "board", "blocked_symbol"].into_iter();
    names.fold(message.replace("`n`", "-n"), |message, name| {
        message.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")))
    })
}
