//! Names that tell cdkx's change sets from everyone else's, and how old they are.

use crate::sys::clock::now;

const RANDOM_DIGITS: usize = 12;
/// No run lasts a day, so an older change set was left behind.
const ABANDONED_AFTER_SECONDS: u64 = 24 * 60 * 60;

/// `cdkx-<unix seconds>-<random>`, new each time.
pub fn change_set_name() -> String {
    let random: String = (0..RANDOM_DIGITS).map(|_| fastrand::digit(16)).collect();
    format!("cdkx-{}-{random}", now())
}

/// Whether cdkx made this name, too long ago for its run to be alive.
pub fn is_abandoned(name: &str, now: u64) -> bool {
    let ["cdkx", seconds, random] = name.split('-').collect::<Vec<_>>()[..] else { return false };
    // Ten digits, so that a name with somebody's date or build number in it is not taken for ours.
    seconds.len() == 10
        && random.len() == RANDOM_DIGITS
        && random.bytes().all(|byte| byte.is_ascii_hexdigit())
        && seconds.parse().is_ok_and(|made| now.saturating_sub(made) > ABANDONED_AFTER_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_name_is_abandoned_after_a_day() {
        let name = change_set_name();
        assert_ne!(name, change_set_name());
        assert!(!is_abandoned(&name, now() + 23 * 3600));
        assert!(is_abandoned(&name, now() + 25 * 3600));
        assert!(!is_abandoned(&name, 0));
    }

    #[test]
    fn other_names_never_are() {
        for name in [
            "cdk-deploy-change-set",
            "cdkx-1700000000-release",
            "cdkx-20240101-0123456789ab",
            "cdkx-1700000000-0123456789ab-keep",
            "my-cdkx-1700000000-0123456789ab",
        ] {
            assert!(!is_abandoned(name, u64::MAX), "{name}");
        }
    }
}
